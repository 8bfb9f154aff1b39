"""Storage of step outputs: schemas, manifests and atomic publishing, on any fsspec file system."""
