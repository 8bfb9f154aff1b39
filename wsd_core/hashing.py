"""Ids and seeded random numbers that depend only on content, never on row order or Python's hash seed."""

from hashlib import blake2b, file_digest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SEPARATOR, _DIGEST_SIZE = "\x1f", 10
_CHUNK_SIZE = 8192


def compute_content_id(*parts: object) -> str:
    return blake2b(_SEPARATOR.join(map(str, parts)).encode(), digest_size=_DIGEST_SIZE).hexdigest()


def compute_file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def compute_file_hashes(directory: Path) -> dict[str, str]:
    """Return the SHA-256 of each file directly in `directory`, sorted by file name."""
    return {path.name: compute_file_hash(path) for path in sorted(directory.iterdir()) if path.is_file()}


def compute_content_ids(table: pd.DataFrame) -> pd.Series:
    """Return `compute_content_id(*row)` for each row of `table`."""
    hex_digits = _compute_row_digests(table).hex().encode()
    ids = pa.Array.from_buffers(pa.binary(2 * _DIGEST_SIZE), len(table), [None, pa.py_buffer(hex_digits)])
    return pd.Series(pd.array(ids.cast(pa.large_string()), dtype="str"), index=table.index)


def hash_to_unit_interval(values: pd.Series, *seed: object) -> pd.Series:
    """Return a number in [0, 1) for each of `values`: equal for equal values, and independent between seeds."""
    codes, unique_values = pd.factorize(values)
    digests = _compute_row_digests(pd.DataFrame(dict(enumerate([*map(str, seed), unique_values]))))
    # The first 52 bits of each digest, which a float represents exactly.
    numbers = np.ndarray(len(unique_values), ">u8", digests, strides=[_DIGEST_SIZE]) >> 12
    return pd.Series(numbers[codes] / 2**52, index=values.index)


def _compute_row_digests(table: pd.DataFrame) -> bytes:
    """Return the concatenated digests of the rows. Arrow joins the cells, because in Python that is the slow part."""
    empty_hasher, chunks = blake2b(digest_size=_DIGEST_SIZE), []
    for offset in range(0, len(table), _CHUNK_SIZE):
        columns = (_cast_to_string(column) for _, column in table.iloc[offset : offset + _CHUNK_SIZE].items())
        joined = pc.binary_join_element_wise(*columns, pa.scalar(_SEPARATOR, pa.large_string()))
        digests = []
        for row in joined.cast(pa.large_binary()).to_numpy(zero_copy_only=False):
            (hasher := empty_hasher.copy()).update(row)
            digests.append(hasher.digest())
        chunks.append(b"".join(digests))
    return b"".join(chunks)


def _cast_to_string(column: pd.Series) -> pa.Array:
    """Return `str(cell)` for each cell of `column`."""
    if not column.hasnans and column.dtype != object:
        array = pa.array(column)
        if pa.types.is_integer(array.type) or pa.types.is_large_string(getattr(array.type, "value_type", array.type)):
            return array.cast(pa.large_string())
    return pa.array(map(str, column.to_numpy(dtype=object)), pa.large_string())
