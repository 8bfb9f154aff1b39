"""The workspace: a directory `steps/<step>/<key>/<attempt>/` for each output, and a pointer that publishes it."""

import hashlib
import json
import os
import platform
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fsspec.implementations.local import LocalFileSystem

from storage.error_classification import describe_error, get_disk_full_message, is_storage_error, is_transient_error
from storage.files import MANIFEST, compute_digest, compute_sha256, get_filesystem, replace_atomically, resolve_location
from storage.manifest import FORMAT_VERSION, FileRecord, Manifest, OutputMetadata, StepSpec
from storage.output import Output, create_output, open_output
from wsd_core.errors import GlossflowError, InputError

POINTER = "published.json"
UNFINISHED_MARKER = ".glossflow-unfinished.json"
"""A copy of the manifest, present while an attempt's files are written. It tells gc which of them are glossflow's."""


class DirectoryEntry(NamedTuple):
    path: str
    """Relative to the workspace root."""
    size: int
    is_directory: bool
    """Also True for a symbolic link to a directory."""
    is_link: bool
    is_broken_link: bool

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_regular_file(self) -> bool:
        return not (self.is_directory or self.is_link)


def get_configured_workspace(location: str | Path | None) -> str | None:
    """Return `location`, or else GLOSSFLOW_WORKSPACE, as an absolute location. Return None if neither is set."""
    location = location or os.environ.get("GLOSSFLOW_WORKSPACE")
    return (resolve_location(location).rstrip("/") or "/") if location else None


class Workspace:
    def __init__(self, location: str | Path | None = None) -> None:
        self.location = get_configured_workspace(location) or resolve_location("workspace")
        if self.location.lower().startswith(("http://", "https://")):
            raise InputError(f"The workspace {self.location} is an HTTP URL. Use a directory or an s3:// URL.")
        self._fs, self._root = get_filesystem(self.location)
        self._is_local = isinstance(self._fs, LocalFileSystem)

    def require_writable(self) -> None:
        """Raise InputError unless a probe file can be written. Neither it nor a new directory is left behind."""
        probe = f".probe-{uuid.uuid4().hex}"
        try:
            with self.delete_if_unused():
                self.write_file(probe, b"probe")
                self.delete_file(probe)
        except GlossflowError as error:
            if is_transient_error(error) or get_disk_full_message(error):
                raise
            cause = "it is a file" if self._fs.isfile(self._root) else describe_error(error.__cause__ or error)
            raise InputError(
                f"Cannot write to the workspace {self.location}: {cause}. Choose another with --workspace."
            ) from error

    @contextmanager
    def delete_if_unused(self, *subdirectories: str) -> Iterator[None]:
        """On exit, delete a local workspace created inside this context, if it has only empty `subdirectories`."""
        is_new = self._is_local and not self._fs.exists(self._root)
        try:
            yield
        finally:
            if is_new and set(self.list_names("")) <= set(subdirectories):
                for directory in (*subdirectories, ""):
                    self.delete_empty_directory(directory)

    def get_relative_path(self, location: str) -> str | None:
        """Return the path of `location` relative to the workspace root, or None if it is outside."""
        prefixes = {f"{self.location}/": ""}
        if self._is_local:  # A user's path is resolved, and `steps` may be a symbolic link to a larger disk.
            prefixes[f"{Path(self._root, 'steps').resolve()}/"] = "steps/"
        matches = (path + location.removeprefix(root) for root, path in prefixes.items() if location.startswith(root))
        return next(matches, None)

    def find_output(self, spec: StepSpec) -> Output | None:
        """Return the published output of `spec`, or None if it is missing or damaged."""
        step_directory = get_step_directory(spec)
        try:
            pointer = json.loads(self._fs.cat_file(f"{self._root}/{step_directory}/{POINTER}"))
            manifest = self._fs.cat_file(f"{self._root}/{step_directory}/{pointer['attempt']}/{MANIFEST}")
            if hashlib.sha256(manifest).hexdigest() != pointer["manifest"]:
                return None
            return replace(open_output(f"{self.location}/{step_directory}/{pointer['attempt']}"), cached=True)
        except FileNotFoundError, ValueError, KeyError, TypeError, InputError:
            return None

    def publish_output(
        self, spec: StepSpec, write_output: Callable[[Path], OutputMetadata], *, refresh: bool = False
    ) -> Output:
        """Call `write_output` on a temporary directory, copy its files into the workspace, and then write the pointer.

        Without `refresh`, return the output of a concurrent identical run instead, if that was published first.
        """
        with TemporaryDirectory(prefix="glossflow-") as temporary_path:
            temporary_directory = Path(temporary_path)
            metadata = write_output(temporary_directory)
            if not refresh and (concurrent_output := self.find_output(spec)):
                return replace(concurrent_output, cached=False)
            manifest = _create_manifest(spec, metadata, temporary_directory)
            (temporary_directory / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
            attempt = uuid.uuid4().hex[:8]
            self._commit_attempt(temporary_directory, get_step_directory(spec), attempt, [*manifest.files, MANIFEST])
        return create_output(f"{self.location}/{get_step_directory(spec)}/{attempt}", manifest)

    def list_names(self, directory: str) -> list[str]:
        """Return the sorted names of the entries in `directory`. A missing directory has none."""
        try:
            paths = self._fs.ls(f"{self._root}/{directory}", detail=False, refresh=True)
        except FileNotFoundError, NotADirectoryError:
            return []
        return sorted(path.rpartition("/")[2] for path in paths)

    def list_entries(self, directory: str) -> list[DirectoryEntry]:
        """Return the direct children of `directory`, sorted by name. A missing directory or a file has none."""
        prefix = f"{self._root}/{directory}/"
        try:
            listing = self._fs.ls(prefix.removesuffix("/"), detail=True, refresh=True)
        except FileNotFoundError, NotADirectoryError:
            return []
        entries = []
        for details in listing:
            path, is_link = details["name"], bool(details.get("islink"))
            if path.startswith(prefix) and (name := path.removeprefix(prefix).rstrip("/")):
                is_directory = self._fs.isdir(path) if is_link else details["type"] == "directory"
                is_broken_link = is_link and not self._fs.exists(path)
                size = details.get("size") or 0
                entries.append(DirectoryEntry(f"{directory}/{name}", size, is_directory, is_link, is_broken_link))
        return sorted(entries)

    def get_modification_time(self, name: str) -> float:
        """Return the file's modification time in Unix seconds, or the current time if it has just been deleted."""
        with suppress(FileNotFoundError):
            return float(self._fs.modified(f"{self._root}/{name}").timestamp())
        return time.time()

    def compute_sha256(self, name: str) -> str:
        return compute_sha256(self._fs, f"{self._root}/{name}")

    def read_file(self, name: str) -> bytes:
        content: bytes = self._fs.cat_file(f"{self._root}/{name}")
        return content

    def write_file(self, name: str, content: bytes) -> None:
        """Write `content` atomically to `name`, a path relative to the workspace root."""
        path = f"{self._root}/{name}"
        with self._wrap_write_errors():
            if self._is_local:
                with replace_atomically(Path(path)) as temporary_file, temporary_file.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            else:  # An object store has no rename, and needs none: one PUT is atomic.
                self._create_directory(path.rpartition("/")[0])
                self._fs.pipe_file(path, content)

    def delete_file(self, name: str) -> None:
        """Delete one file, if it exists. Nothing is deleted recursively, since a directory may hold a user's files."""
        # S3 answers a bulk deletion with 200 even if keys fail, and `rm` expands glob characters in the path.
        with self._wrap_write_errors(f"delete {name} in"), suppress(FileNotFoundError):
            self._fs.rm_file(f"{self._root}/{name}")

    def try_delete_file(self, name: str) -> None:
        """Like `delete_file`, but ignore errors."""
        with suppress(GlossflowError):
            self.delete_file(name)

    def delete_empty_directory(self, directory: str) -> None:
        if self._is_local:
            with suppress(OSError):
                self._fs.rmdir(f"{self._root}/{directory}")

    def _create_directory(self, path: str) -> None:
        if "s3" not in self._fs.protocol:  # S3 has no directories, and makedirs would create a mistyped bucket.
            self._fs.makedirs(path, exist_ok=True)

    def _commit_attempt(self, temporary_directory: Path, step_directory: str, attempt: str, names: list[str]) -> None:
        pointer = json.dumps({"attempt": attempt, "manifest": compute_digest(temporary_directory / MANIFEST)}).encode()
        directory = f"{step_directory}/{attempt}"
        try:
            with self._wrap_write_errors():
                self._create_directory(f"{self._root}/{directory}")
                self._fs.put_file(str(temporary_directory / MANIFEST), f"{self._root}/{directory}/{UNFINISHED_MARKER}")
                for name in names:
                    self._fs.put_file(str(temporary_directory / name), f"{self._root}/{directory}/{name}")
            self.delete_file(f"{directory}/{UNFINISHED_MARKER}")
            self.write_file(f"{step_directory}/{POINTER}", pointer)
        except GlossflowError:
            with suppress(GlossflowError):  # The marker goes last, so gc can remove what is left.
                for name in [*names, UNFINISHED_MARKER]:
                    self.delete_file(f"{directory}/{name}")
            self.delete_empty_directory(directory)
            raise

    @contextmanager
    def _wrap_write_errors(self, action: str = "write to") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not is_storage_error(error):
                raise
            raise GlossflowError(f"Cannot {action} the workspace {self.location}: {describe_error(error)}.") from error


def get_step_directory(spec: StepSpec) -> str:
    return f"steps/{spec.step}/{spec.key}"


def _create_manifest(spec: StepSpec, metadata: OutputMetadata, directory: Path) -> Manifest:
    libraries = {name: version(name) for name in ("glossflow", "pandas", "pyarrow")}
    return Manifest(
        **dict(spec),
        **dict(metadata),
        format_version=FORMAT_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        libraries={"python": platform.python_version(), **libraries},
        files={
            file.name: FileRecord(size=file.stat().st_size, sha256=compute_digest(file))
            for file in sorted(directory.iterdir())
        },
    )
