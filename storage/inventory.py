"""The attempts and checkpoints in a workspace, and the evidence that glossflow wrote their files."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from storage.checkpoints import CHECKPOINT_FILE
from storage.files import DRAFT_PREFIX, MANIFEST
from storage.manifest import FORMAT_VERSION, Manifest
from storage.workspace import POINTER, UNFINISHED_MARKER, DirectoryEntry, Workspace
from wsd_core.errors import InputError

_ATTEMPT_PATH = re.compile(r"steps/\w+/[0-9a-f]{20}/[0-9a-f]{8}")
_KEY = re.compile(r"[0-9a-f]{20}")
_DRAFT_DIRECTORY = re.compile(rf"{re.escape(DRAFT_PREFIX)}\w{{8}}")


@dataclass(frozen=True)
class Attempt:
    """A directory `steps/<step>/<key>/<attempt>`."""

    path: str
    file_sizes: dict[str, int]
    manifest: Manifest | None
    """None if the attempt is unfinished, or its manifest is damaged or has a later format version."""
    is_published: bool
    is_removable: bool
    """True if glossflow's own record lists every entry, and no symbolic link leads to the directory."""

    @property
    def step(self) -> str:
        return self.path.split("/")[1]

    @property
    def key_directory(self) -> str:
        return self.path.rpartition("/")[0]


def list_attempts(workspace: Workspace) -> Iterator[Attempt]:
    """Yield the attempts of all steps, including those behind symbolic links."""
    for step in _list_subdirectories(workspace, "steps"):
        for key in _list_subdirectories(workspace, step.path):
            published_path = read_published_path(workspace, key.path)
            for directory in _list_subdirectories(workspace, key.path):
                # The target of a link may belong to another workspace too, whose stable names are not visible here.
                is_linked = step.is_link or key.is_link or directory.is_link
                yield _read_attempt(workspace, directory, directory.path == published_path, is_linked)


def has_edited_file(workspace: Workspace, attempt: Attempt) -> bool:
    """Return True if the size or SHA-256 of a file of a finished attempt differs from its manifest."""
    for name, record in attempt.manifest.files.items() if attempt.manifest else ():
        with suppress(FileNotFoundError):
            if name in attempt.file_sizes and (
                attempt.file_sizes[name] != record.size
                or workspace.compute_sha256(f"{attempt.path}/{name}") != record.sha256
            ):
                return True
    return False


def list_checkpoints(workspace: Workspace) -> Iterator[tuple[str, dict[str, int]]]:
    """Yield each `checkpoints/<key>` directory with the sizes of glossflow's files in it, by relative path."""
    for directory in workspace.list_entries("checkpoints"):
        if not (_KEY.fullmatch(directory.name) and directory.is_directory and not directory.is_link):
            continue
        entries = workspace.list_entries(directory.path)
        for draft in [entry for entry in entries if _DRAFT_DIRECTORY.fullmatch(entry.name) and not entry.is_link]:
            entries += workspace.list_entries(draft.path)
        files = [entry for entry in entries if entry.name == CHECKPOINT_FILE and entry.is_regular_file]
        if files:
            yield directory.path, {file.path.removeprefix(f"{directory.path}/"): file.size for file in files}


def read_published_path(workspace: Workspace, key_directory: str) -> str | None:
    """Return the path of the attempt that the pointer in `key_directory` publishes, or None."""
    with suppress(FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError):
        return f"{key_directory}/{json.loads(workspace.read_file(f'{key_directory}/{POINTER}'))['attempt']}"
    return None


def _list_subdirectories(workspace: Workspace, directory: str) -> Iterator[DirectoryEntry]:
    for entry in workspace.list_entries(directory):
        if entry.is_broken_link and f"{entry.path}/".startswith("steps/train/"):
            raise InputError(
                f"{workspace.location}/{entry.path} is a broken symbolic link, so gc cannot tell which datasets its "
                "models use. Mount its target, or delete the link."
            )
        if entry.is_directory:
            yield entry


def _read_attempt(workspace: Workspace, directory: DirectoryEntry, is_published: bool, is_linked: bool) -> Attempt:
    entries = workspace.list_entries(directory.path)
    file_sizes = {entry.name: entry.size for entry in entries if not entry.is_directory}
    manifest, recorded_names = None, set[str]()
    if _DRAFT_DIRECTORY.fullmatch(directory.name):
        recorded_names = {POINTER}
    elif UNFINISHED_MARKER in file_sizes:
        recorded_names = {UNFINISHED_MARKER}
        if planned := _read_manifest(workspace, f"{directory.path}/{UNFINISHED_MARKER}"):
            recorded_names |= {MANIFEST, *planned.files}
    elif MANIFEST in file_sizes:
        manifest = _read_manifest(workspace, f"{directory.path}/{MANIFEST}")
        if manifest and _ATTEMPT_PATH.fullmatch(directory.path) and manifest.step == directory.path.split("/")[1]:
            recorded_names = {MANIFEST, *manifest.files}
    is_recorded = bool(entries) and all(entry.is_regular_file and entry.name in recorded_names for entry in entries)
    return Attempt(directory.path, file_sizes, manifest, is_published, is_recorded and not is_linked)


def _read_manifest(workspace: Workspace, path: str) -> Manifest | None:
    with suppress(FileNotFoundError, ValueError):
        manifest = Manifest.model_validate_json(workspace.read_file(path))
        return manifest if manifest.format_version <= FORMAT_VERSION else None
    return None
