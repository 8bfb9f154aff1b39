"""Resolve, read, hash and atomically write files and directories, local or at an fsspec URL."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile

import fsspec
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from storage.credentials import has_placeholder, hide_credentials, restore_credentials
from storage.error_classification import describe_error, get_http_status, is_storage_error, is_transient_error
from wsd_core.errors import GlossflowError, InputError
lazy from storage.authenticated_http import select_authenticated_protocol
lazy from wsd_core.hashing import compute_content_id, compute_file_hash, compute_file_hashes

DRAFT_PREFIX = ".glossflow-"
MANIFEST = "manifest.json"
MODEL_CARD = "README.md"
POINTER_KINDS = ("datasets", "models", "scores")
_STABLE_NAME = re.compile(rf"(.*)/(?:{'|'.join(POINTER_KINDS)})/[^/]+/latest/?")


def resolve_location(location: str | Path, base: str | None = None) -> str:
    """Resolve a path against `base` or the working directory, and a stable name to its current target.

    In a URL, credentials are replaced with a placeholder, which `get_filesystem` accepts.
    """
    absolute_location = _join_location(location, base)
    if (match := _STABLE_NAME.fullmatch(absolute_location)) and (pointer := read_pointer_fields(absolute_location)):
        return f"{match[1]}/{pointer['folder']}"
    return absolute_location


def read_pointer_fields(location: str) -> dict[str, Any] | None:
    fs, path = get_filesystem(location)
    try:
        pointer = json.loads(fs.cat_file(path))
        field_types = {"folder": str, "counts": dict, "recipe": str, "began": float}
        return {name: field_type(pointer[name]) for name, field_type in field_types.items()}
    except FileNotFoundError, IsADirectoryError, NotADirectoryError:
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The pointer file {location} is damaged. Delete it, and run its recipe again.") from error


def _join_location(location: str | Path, base: str | None) -> str:
    if "://" in str(location):
        return hide_credentials(str(location))
    path = Path(location).expanduser()
    if base and "://" in base and not path.is_absolute():
        return hide_credentials(f"{base}/{path.as_posix()}")
    return str(Path(base or ".", path).resolve())


def get_filesystem(location: str) -> tuple[AbstractFileSystem, str]:
    """Return the fsspec file system of `location`, and the path within it."""
    location = hide_credentials(location)
    try:
        # Other machines write there too, so listings must not be cached.
        with wrap_read_errors(location):  # FTP connects at once, and an archive is read at once.
            fs, path = fsspec.url_to_fs(_get_fsspec_url(location), use_listings_cache=False)
    except (ImportError, ValueError, BadZipFile) as error:
        advice = "Install glossflow with its extra s3." if location.startswith("s3://") else error
        raise InputError(f"Cannot open {location}: {advice}") from error
    return fs, path


def _get_fsspec_url(location: str) -> str:
    if not has_placeholder(location):
        return location
    restored = restore_credentials(location)
    if not re.search(r"\bhttps?://redacted-", location):
        return restored  # FTP, SFTP and SMB keep the login out of their paths.

    return select_authenticated_protocol(location)


@contextmanager
def wrap_read_errors(location: str) -> Iterator[None]:
    """Convert a failed read of `location` to an InputError, or to a GlossflowError if the failure is transient."""
    try:
        yield
    except Exception as error:
        if not is_storage_error(error):
            raise
        status, cause = get_http_status(error), describe_error(error.__cause__ or error)
        reason = f"the server answered with HTTP status {status}" if status and "http" in location else cause
        raise (GlossflowError if is_transient_error(error) else InputError)(
            f"Cannot read {location}: {reason}."
        ) from error


def exists(location: str) -> bool:
    fs, path = get_filesystem(location)
    return bool(fs.exists(path))


def is_file(fs: AbstractFileSystem, path: str) -> bool:
    """Like `fs.isfile`, but an error of the store is raised instead of being reported as a missing file."""
    try:
        return bool(fs.info(path)["type"] == "file")
    except FileNotFoundError, NotADirectoryError:
        return False


def require_content(location: str) -> None:
    fs, path = get_filesystem(location)
    with wrap_read_errors(location):
        try:
            size = fs.info(path).get("size")
        except (FileNotFoundError, NotADirectoryError) as error:
            # fsspec reports every failed HTTP request as a missing file, with the failure as its cause.
            if error.__cause__ and get_http_status(error) != HTTPStatus.NOT_FOUND:
                raise
            raise InputError(f"{location} does not exist.") from None
        if not fs.ls(path) if fs.isdir(path) else size == 0:
            raise InputError(f"{location} is empty.")


def compute_sha256(fs: AbstractFileSystem, path: str) -> str:
    with fs.open(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_digest(location: Path) -> str:
    """Return the hash of a local file, or of the names and contents of a directory's files."""
    if location.is_file():
        return compute_file_hash(location)
    hashes = compute_file_hashes(location)
    # A model that serves as a backbone keeps its digest when its card is edited or deleted.
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        if (manifest := json.loads((location / MANIFEST).read_bytes()))["step"] == "train":
            hashes[MODEL_CARD] = manifest["files"][MODEL_CARD]["sha256"]
    return compute_content_id(*(f"{name}:{hashes[name]}" for name in sorted(hashes)))


@contextmanager
def open_snapshot(location: str) -> Iterator[Path]:
    """Yield a temporary copy of a file or of a directory's files, which cannot change between hashing and reading."""
    require_content(location)
    fs, path = get_filesystem(location)
    with TemporaryDirectory(prefix="glossflow-") as temporary_directory:
        copy = Path(temporary_directory, Path(path).name)
        with wrap_read_errors(location):
            if fs.isdir(path):
                copy.mkdir()
                for name in fs.find(path, maxdepth=1):
                    fs.get_file(name, str(copy / Path(name).name))
            else:
                fs.get_file(path, str(copy))
        yield copy


@contextmanager
def open_local_copy(location: str) -> Iterator[Path]:
    """Yield a local path for `location`: its own if it is local, or else that of a temporary copy."""
    require_content(location)
    fs, path = get_filesystem(location)
    if isinstance(fs, LocalFileSystem):
        yield Path(path)
    else:
        with open_snapshot(location) as copy:
            yield copy


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a local file or directory, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=path.parent) as temporary_directory:
        yield Path(temporary_directory, path.name)
        Path(temporary_directory, path.name).replace(path)


def require_local_path(location: str | Path) -> Path:
    if "://" in str(location):
        raise InputError(f"{hide_credentials(str(location))} is a URL. Give a local path.")
    return Path(location).expanduser()


@contextmanager
def create_new_path(path: Path) -> Iterator[Path]:
    """Like `replace_atomically`, but raise InputError if `path` is a file or a non-empty directory."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} exists already, and is never overwritten. Delete it, or choose another name.")
    try:
        with replace_atomically(path.resolve()) as temporary_path:
            yield temporary_path
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
