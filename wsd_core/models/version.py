"""The version of the training code, which is part of every model's cache key."""

TRAINING_VERSION = 2
"""Increment it with any change after which the same data and settings give another model.

`tests/storage/test_fingerprint.py` fails when the training code changes, until this decision has been made.
"""
