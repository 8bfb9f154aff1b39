"""Streams of the XML documents in a WN-LMF file, compressed file, tar archive or directory."""

import gzip
import io
import lzma
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from wsd_core.errors import InputError

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_TAR_MEMBERS = 10_000
DOCUMENT_SUFFIXES = tuple(f".{name}{compression}" for name in ("xml", "lmf") for compression in ("", ".gz", ".xz"))
TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz")
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}


def open_documents(path: Path) -> Iterator[IO[bytes]]:
    """Yield a decompressed stream for each XML document at `path`. Nothing is written to disk.

    Raises InputError before a document is yielded if the total size would exceed MAX_UNPACKED_BYTES.
    """
    remaining_bytes = MAX_UNPACKED_BYTES

    def unpack(file: IO[bytes]) -> IO[bytes]:
        nonlocal remaining_bytes
        decompressor = _DECOMPRESSORS.get(file.read(2))
        file.seek(0)
        stream: IO[bytes] = decompressor(file) if decompressor else file
        # Seeking in a compressed stream discards the output, and is much faster than parsing it.
        stream.seek(remaining_bytes)
        if stream.read(1):
            raise _create_size_error(path.name)
        remaining_bytes -= stream.seek(0, io.SEEK_END)
        stream.seek(0)
        return stream

    for file_path in filter(_is_document, sorted(path.iterdir())) if path.is_dir() else [path]:
        with file_path.open("rb") as file:
            stream = unpack(file)
            if not file_path.name.lower().endswith(TAR_SUFFIXES):
                yield stream
                continue
            remaining_bytes = MAX_UNPACKED_BYTES  # The members are counted instead, since they may be compressed too.
            yield from map(unpack, _open_members(stream, path.name))


def _open_members(stream: IO[bytes], archive_name: str) -> Iterator[IO[bytes]]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member_count, member in enumerate(archive, start=1):
            if member_count > MAX_TAR_MEMBERS:
                raise InputError(f"{archive_name} has more than {MAX_TAR_MEMBERS:,} files, which is the limit.")
            if member.isfile() and _is_document(Path(member.name)) and (file := archive.extractfile(member)):
                if member.size > MAX_UNPACKED_BYTES:  # A sparse file can be larger than its archive.
                    raise _create_size_error(archive_name)
                # Rewinding the member itself would decompress the archive again from its start.
                yield io.BytesIO(file.read())


def _create_size_error(filename: str) -> InputError:
    return InputError(f"{filename} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes, which is the limit.")


def _is_document(path: Path) -> bool:
    """macOS's tar adds a hidden `._NAME` file of metadata for each file."""
    return path.name.lower().endswith(DOCUMENT_SUFFIXES) and not path.name.startswith(".")
