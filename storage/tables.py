"""Read and write Parquet tables with a declared schema."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from storage.files import get_filesystem
from storage.output import Output
from wsd_core.datasets.dictionary_encoding import factorize_column, is_encoded

_ROWS_PER_GROUP = 32_768
_MAX_CHARACTERS_PER_GROUP = 2**25


def write_table(
    table: pd.DataFrame, schema: pa.Schema, directory: Path, name: str, where: pd.Series | None = None
) -> None:
    """Write the rows that the mask `where` selects. Without pandas' metadata, equal rows give equal bytes."""
    null_columns = {field.name: None for field in schema if field.nullable and field.name not in table}
    # Ids and sentences seldom repeat, so Parquet's dictionaries cost time and save nothing.
    with pq.ParquetWriter(directory / f"{name}.parquet", schema, compression="zstd", use_dictionary=False) as writer:
        row_indices = np.arange(len(table)) if where is None else np.flatnonzero(where)
        for group_indices in _split_row_groups(table, row_indices):
            table_slice = table.iloc[group_indices[0] : group_indices[-1] + 1].assign(**null_columns)[schema.names]
            rows = pa.Table.from_pandas(table_slice, preserve_index=False, nthreads=1)
            writer.write_table((rows if where is None else rows.take(group_indices - group_indices[0])).cast(schema))


def _split_row_groups(table: pd.DataFrame, row_indices: np.ndarray) -> Iterator[np.ndarray]:
    """Yield `row_indices` in groups that depend only on those rows, with a limit on a group's decoded text size."""
    encoded_columns = (factorize_column(column) for _, column in table.items() if is_encoded(column))
    cumulative_lengths = np.cumsum(
        sum(
            (values.str.len().to_numpy()[codes[row_indices]] for codes, values in encoded_columns),
            np.zeros(len(row_indices), "int64"),
        )
    )
    start = 0
    while start < len(row_indices):
        end = min(
            start + _ROWS_PER_GROUP,
            int(cumulative_lengths.searchsorted(cumulative_lengths[start] + _MAX_CHARACTERS_PER_GROUP, "right")),
        )
        yield row_indices[start:end]
        start = end


@contextmanager
def write_in_background() -> Iterator[Callable[..., None]]:
    """Yield a function that runs a write in a thread, since Arrow releases the GIL. On exit, wait for all writes."""
    with ThreadPoolExecutor(2) as executor:
        futures: list[Future[object]] = []
        yield lambda write, *arguments: futures.append(executor.submit(write, *arguments))
    for future in futures:
        future.result()


def read_table(
    output: Output, name: str, columns: list[str] | None = None, where: tuple[str, str, object] | None = None
) -> pd.DataFrame:
    """Return the table `name` of `output`. `where` filters rows by a comparison, such as `("context", "!=", "")`."""
    fs, directory = get_filesystem(output.folder)
    with fs.open(f"{directory}/{name}.parquet") as file:
        arrow_table = pq.read_table(file, columns=columns, filters=[where] if where else None)
    table: pd.DataFrame = arrow_table.to_pandas(use_threads=False)
    return table


def copy_table(output: Output, name: str, destination_directory: Path) -> None:
    fs, source_directory = get_filesystem(output.folder)
    fs.get_file(f"{source_directory}/{name}.parquet", str(destination_directory / f"{name}.parquet"))
