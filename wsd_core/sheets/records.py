"""The interface of a table before its columns are selected, and its implementations for JSON and Parquet."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from wsd_core.errors import InputError
from wsd_core.sheets.layout import normalise_name

MAX_BYTES = 1_000_000_000
MAX_CELLS = 50_000_000
_RECORD_SEPARATOR = re.compile(r"(?:[\s,\x1a\x1e\ufeff]|(?:#|//|```).*)*+")

type Rows = Iterator[tuple[int, Sequence[Any]]]
"""Each row's number and its values."""


class RawTable(NamedTuple):
    header: list[str]
    read_columns: Callable[[Sequence[int]], Rows]
    """Yields each row with only the values at the given column indices, in that order."""
    keeps_empty_rows: bool = False
    """True for JSON and Parquet, where an empty record is a row and not a blank line."""


def select_columns(rows: Iterable[tuple[int, Sequence[Any]]], indices: Sequence[int]) -> Rows:
    """Yield each row's values at `indices`, with None for an index past the row's end."""
    for number, values in rows:
        yield number, [values[index] if index < len(values) else None for index in indices]


def format_scalar(value: Any) -> str:
    """Return a typed cell as text. Raises `TypeError` for a container."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | dict | tuple):
        raise TypeError
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # A spreadsheet turns the word "true" into a boolean.
    return str(value).lower() if isinstance(value, bool) else str(value)


def open_json(text: str, filename: str) -> RawTable:
    """Parse JSON objects, concatenated or in a list. Keys with the same normalised name are one column."""
    records = _parse_records(text, filename)
    key_by_name: dict[str, str] = {}
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise InputError(f'{filename}, record {number} is not an object, such as {{"lemma": "bank", ...}}.')
        for key in record:
            key_by_name.setdefault(normalise_name(key), key)
    names = list(key_by_name)

    def read_columns(indices: Sequence[int]) -> Rows:
        for number, record in enumerate(records, start=1):
            values = {normalise_name(key): value for key, value in record.items()}
            yield number, [values.get(names[index]) for index in indices]

    return RawTable(list(key_by_name.values()), read_columns, keeps_empty_rows=True)


def _parse_records(text: str, filename: str) -> list[Any]:
    decoder, records = json.JSONDecoder(strict=False), []
    offset = _skip_separators(text, 0)
    try:
        while offset < len(text):
            value, end = decoder.raw_decode(text, offset)
            records += value if isinstance(value, list) else [value]
            offset = _skip_separators(text, end)
    except json.JSONDecodeError as error:
        raise InputError(f"{filename}, line {error.lineno} is not JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"{filename}, record {len(records) + 1} is nested too deeply, or has too long a number."
        ) from error
    return records


def _skip_separators(text: str, offset: int) -> int:
    match = _RECORD_SEPARATOR.match(text, offset)
    return match.end() if match else offset


def open_parquet(path: Path) -> RawTable:
    """Read the schema of a Parquet file. Only the columns that are requested later are decompressed."""
    with _translate_parquet_errors(path), pq.ParquetFile(path) as file:
        header = file.schema_arrow.names
    return RawTable(header, partial(_read_parquet_columns, path, header), keeps_empty_rows=True)


def _read_parquet_columns(path: Path, header: list[str], indices: Sequence[int]) -> Rows:
    names = [header[index] for index in indices]
    prefixes = tuple(f"{name}." for name in names)
    with _translate_parquet_errors(path):
        metadata = pq.read_metadata(path)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        chunks = [chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(prefixes)]
        byte_count = sum(chunk.total_uncompressed_size for chunk in chunks)
        if byte_count > MAX_BYTES or sum(chunk.num_values for chunk in chunks) > MAX_CELLS:
            raise InputError(
                f"The columns {', '.join(names)} of {path.name} exceed the limit of {MAX_BYTES:,} uncompressed bytes "
                f"or {MAX_CELLS:,} cells."
            )
        # Dictionary-encoded text stays encoded, so that a long value in many rows is in memory once.
        leaves = {chunk.path_in_schema for chunk in chunks}
        encoded_leaves = leaves - {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page}
        first_number = 1
        with pq.ParquetFile(path, read_dictionary=sorted(encoded_leaves)) as file:
            for group_index in range(metadata.num_row_groups):
                table = file.read_row_group(group_index, columns=list(dict.fromkeys(names)))
                columns = [
                    [value for array in table[name].chunks for value in _convert_to_list(array)] for name in names
                ]
                yield from enumerate(zip(*columns, strict=True), start=first_number)
                first_number += table.num_rows


def _convert_to_list(array: Any) -> list[Any]:
    """Like `to_pylist`, but rows with the same dictionary value share one object, and a struct or map becomes {}."""
    if pa.types.is_dictionary(array.type):
        values = array.dictionary.to_pylist()
        return [None if index is None else values[index] for index in array.indices.to_pylist()]
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        values = _convert_to_list(array.values)
        return [values[start:end] for start, end in pairwise(array.offsets.to_pylist())]
    if pa.types.is_struct(array.type) or pa.types.is_map(array.type):
        return [{} if is_valid else None for is_valid in array.is_valid().to_pylist()]
    return list(array.to_pylist())


@contextmanager
def _translate_parquet_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} cannot be read as a Parquet table: {error}") from error
