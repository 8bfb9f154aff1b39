"""The argument types with which the Python API accepts files, datasets and models."""

from pathlib import Path

from storage.files import resolve_location
from storage.output import Output
from wsd_core.errors import InputError

type Location = str | Path
"""A local path or an fsspec URL."""
type OutputLocation = Location | Output
"""A location, a result's output, or the return value of `load_dataset` or `load_model`."""


def get_location(location: OutputLocation | None) -> Location:
    """Return the directory of an output, and any other `location` unchanged."""
    if location is None:
        raise InputError("Expected a path or an output; got None. A result has only the outputs that its run produced.")
    if not isinstance(location, str | Output) and not hasattr(location, "__fspath__"):
        raise InputError(f"Expected a path or an output, such as result.model; got {type(location).__name__}.")
    return location.folder if isinstance(location, Output) else location


def resolve_output_location(location: OutputLocation) -> str:
    """Return the absolute path or URL of `location`, following a stable name."""
    return resolve_location(get_location(location))
