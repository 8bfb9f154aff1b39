"""Stand-in weights for stored models, computed from a safetensors file's header, so that no weights are committed."""

import json

import numpy as np


def get_header(content):
    return content[: 8 + int.from_bytes(content[:8], "little")]


def fill_weights(path):
    """Replace everything after the header of the file `path` by fixed float32 values from -0.5 to 0.5."""
    header = get_header(path.read_bytes())
    tensors = [tensor for name, tensor in json.loads(header[8:]).items() if name != "__metadata__"]
    indices = np.arange(max(tensor["data_offsets"][1] for tensor in tensors) // 4, dtype=np.uint64)
    values = (indices * indices * np.uint64(2654435761) >> np.uint64(8)) % np.uint64(1024)
    path.write_bytes(header + (values / 1024 - 0.5).astype("<f4").tobytes())
