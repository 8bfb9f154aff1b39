"""Read a `pytorch_model.bin` saved before torch 1.6, as those of many BERTs were.

torch refuses that format under `weights_only`. The file is five pickles (magic number, version, platform, state dict,
storage keys), followed by each storage's element count and bytes. Here the pickles can create plain containers only.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import torch

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_DTYPES = {
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class _TensorUnpickler(pickle.Unpickler):
    """Loads a tensor as the tuple (storage key, offset, shape, stride), and records each storage's dtype."""

    def __init__(self, file: BinaryIO, dtypes: dict[str, torch.dtype]) -> None:
        super().__init__(file, encoding="utf-8")
        self._dtypes = dtypes

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *fields: fields[:4]
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _DTYPES:
                return name
        raise pickle.UnpicklingError(f"{module}.{name} is not part of a tensor")

    def persistent_load(self, persistent_id: Any) -> str:
        _, storage_type, key, _, _, view = persistent_id
        if view is not None:
            raise pickle.UnpicklingError("storage views are not supported")
        self._dtypes[key] = _DTYPES[storage_type]
        return str(key)


def read_legacy_weights(path: Path) -> dict[str, torch.Tensor]:
    """Return the state dict in `path`. Raise UnpicklingError if the file has another format or other objects."""
    dtypes: dict[str, torch.dtype] = {}
    storages = {}
    with path.open("rb") as file:
        if _TensorUnpickler(file, dtypes).load() != _MAGIC_NUMBER:
            raise pickle.UnpicklingError("the magic number is not torch's")
        _, _, layouts, keys = (_TensorUnpickler(file, dtypes).load() for _ in range(4))
        for key in keys:
            byte_count = int.from_bytes(file.read(8), "little") * dtypes[key].itemsize
            if not 0 < byte_count <= path.stat().st_size - file.tell():
                raise pickle.UnpicklingError("the file is truncated")
            storages[key] = torch.frombuffer(bytearray(file.read(byte_count)), dtype=dtypes[key])
    return {
        name: storages[key].as_strided(shape, stride, offset).contiguous()
        for name, (key, offset, shape, stride) in layouts.items()
    }
