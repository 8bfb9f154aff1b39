"""Device selection, and host-to-device copies that do not synchronise."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from wsd_core.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    has_gpu = torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        cause = "this build of torch has no CUDA support" if torch.version.cuda is None else "torch finds no GPU"
        raise InputError(f'device="cuda" is not available: {cause}. Use device="auto" to fall back to the CPU.')
    return torch.device("cuda" if has_gpu and name != "cpu" else "cpu")


def copy_to_device(values: ArrayLike, device: torch.device) -> torch.Tensor:
    """Return `values` as a tensor on `device`. The copy to a GPU is asynchronous, so the CPU can prepare ahead."""
    tensor = torch.from_numpy(np.array(values, order="C"))
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def select_rows(tensor: torch.Tensor, indices: np.ndarray) -> torch.Tensor:
    """Return `tensor[indices]` without synchronising with the device."""
    return tensor[copy_to_device(indices, tensor.device)]


def has_bf16(device: torch.device) -> bool:
    """Return whether `device` supports bf16 in hardware. Emulated bf16 is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
