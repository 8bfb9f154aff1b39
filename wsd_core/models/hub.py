"""The settings under which transformers and the hub client load and save models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wsd_core.errors import DownloadError, GlossflowError, InputError

# The hub client passes its timeouts to poll(), which raises OverflowError above 2**31 milliseconds.
_MAX_TIMEOUT_SECONDS = 2_000_000


@contextmanager
def wrap_load_errors(name: str, setting: str = "train.backbone") -> Iterator[None]:
    """Configure the hub client, and turn any failure to load the model `name` into an error that names `setting`."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    # Otherwise .bin weights make transformers download a second copy, or post the model's name to a conversion service.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        yield
    except GlossflowError:
        raise
    except Exception as error:  # The hub client, its HTTP library and transformers share no base class.
        if Path(name).is_dir():
            raise InputError(f"Cannot load a model from the directory {name}: {describe_error(error)}") from error
        raise DownloadError(
            f"Could not download the model {name}: {describe_error(error)}\n"
            f"Check its name and the connection to huggingface.co, or set {setting} to a model's directory."
        ) from error


@contextmanager
def silence_transformers() -> Iterator[None]:
    """Hide the progress bars and the load report of transformers, and restore the caller's settings on exit."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda create_bar, args, kwargs: create_bar(*args, **kwargs | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def describe_error(error: Exception) -> str:
    """Return the first line of a library's error message, or the error's class name if it has no message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
