"""Models. This package needs only torch, transformers, accelerate, numpy and pandas."""
