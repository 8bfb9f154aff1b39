"""List this machine's GPUs, and reserve one for a worker."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wsd_core.errors import GlossflowError, InputError

_DEVICES_VARIABLE = "CUDA_VISIBLE_DEVICES"
# All workers must share it, and a cluster's scheduler may set TMPDIR for each job.
_LOCK_DIRECTORY = Path("/tmp")


def list_gpus() -> list[str]:
    """Return the GPUs' ids in the form of CUDA_VISIBLE_DEVICES. A subprocess keeps torch out of this process."""
    if os.environ.get(_DEVICES_VARIABLE) == "":
        return []
    code = "import torch; print(torch.cuda.device_count() * torch.cuda.is_available())"
    process = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=False)
    if process.returncode:
        raise GlossflowError(f"Cannot import torch: {process.stderr.strip().rpartition('\n')[2]}")
    gpu_count = int(process.stdout.split()[-1])
    return (
        os.environ[_DEVICES_VARIABLE].split(",")[:gpu_count]
        if _DEVICES_VARIABLE in os.environ
        else list(map(str, range(gpu_count)))
    )


@contextmanager
def acquire_gpu(gpu_ids: list[str]) -> Iterator[str]:
    """Lock and yield the first free id in `gpu_ids`, and set CUDA_VISIBLE_DEVICES to it for child processes."""
    for gpu_id in gpu_ids:
        lock = FileLock(
            _LOCK_DIRECTORY / f"glossflow-gpu-{gpu_id.strip().replace('/', '-')}.lock", timeout=0, mode=0o666
        )
        with suppress(Timeout, PermissionError):
            lock.acquire()
        if lock.is_locked:
            os.environ[_DEVICES_VARIABLE] = gpu_id
            try:
                yield gpu_id
            finally:
                lock.release()
            return
    raise InputError(f"Each GPU of this machine ({', '.join(gpu_ids)}) has a worker already.")
