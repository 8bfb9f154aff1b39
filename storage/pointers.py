"""Stable names: `datasets/<recipe>/latest`, and likewise for models and scores, are pointer files to outputs."""

import json
from typing import NamedTuple

from storage.files import POINTER_KINDS, read_pointer_fields
from storage.manifest import FORMAT_VERSION
from storage.workspace import Workspace


class PointerRecord(NamedTuple):
    """The content of a pointer file. The field names are stored."""

    folder: str
    counts: dict[str, int]
    """A copy of the output's counts, which stays readable if its directory is damaged."""
    recipe: str
    began: float
    """The start time of the run that wrote the pointer, in Unix seconds."""


def get_pointer_path(kind: str, name: str) -> str:
    return f"{kind}/{name}/latest"


def read_pointer(workspace: Workspace, path: str) -> PointerRecord | None:
    fields = read_pointer_fields(f"{workspace.location}/{path}")
    return PointerRecord(**fields)._replace(folder=f"{workspace.location}/{fields['folder']}") if fields else None


def write_pointer(workspace: Workspace, path: str, pointer: PointerRecord) -> None:
    fields = {
        "format_version": FORMAT_VERSION,
        **pointer._asdict(),
        "folder": workspace.get_relative_path(pointer.folder),
    }
    workspace.write_file(path, json.dumps(fields, indent=2).encode())


def list_pointers(workspace: Workspace) -> dict[str, PointerRecord]:
    paths = (get_pointer_path(kind, name) for kind in POINTER_KINDS for name in workspace.list_names(kind))
    return {path: pointer for path in paths if (pointer := read_pointer(workspace, path))}
