"""Operations on tables that pandas lacks, or does slowly on Arrow text."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_CHUNK_SIZE = 8192


def iterate_rows(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Yield each row of `table` as a tuple, converting one chunk at a time to limit memory."""
    for offset in range(0, len(table), _CHUNK_SIZE):
        rows = table.iloc[offset : offset + _CHUNK_SIZE]
        yield from zip(*(rows[column].to_numpy(dtype=object) for column in rows.columns), strict=True)


def build_table_from_rows(rows: Iterable[tuple[Any, ...]], types: dict[str, str]) -> pd.DataFrame:
    """Return a table of `rows` with the columns and dtypes in `types`, built in chunks to limit memory."""
    row_iterator = iter(rows)
    chunks: list[pd.DataFrame] = []
    while not chunks or len(chunks[-1]):
        chunks.append(pd.DataFrame(list(islice(row_iterator, _CHUNK_SIZE)), columns=list(types)).astype(types))
    return pd.concat(chunks, ignore_index=True)


def map_rows(table: pd.DataFrame, function: Callable[..., object], dtype: str = "str") -> pd.Series:
    """Return `function(*row)` for each row of `table`."""
    chunks = [
        pd.Series([function(*row) for row in iterate_rows(table.iloc[offset : offset + _CHUNK_SIZE])], dtype=dtype)
        for offset in range(0, max(1, len(table)), _CHUNK_SIZE)
    ]
    results: pd.Series = pd.concat(chunks)
    return results.set_axis(table.index)


def map_unique_texts(texts: pd.Series, function: Callable[[str], object], dtype: str = "str") -> pd.Series:
    """Return `function(text)` for each of `texts`, calling it once for each unique text."""
    codes, unique_texts = pd.factorize(texts)
    return map_rows(pd.DataFrame({"text": unique_texts}), function, dtype).take(codes).set_axis(texts.index)


def compute_membership_mask(texts: pd.Series, others: pd.Series) -> pd.Series:
    """Return `texts.isin(others)`, computed by Arrow because pandas converts one value at a time."""
    mask = pc.is_in(pa.array(texts, pa.large_string()), pa.array(others, pa.large_string()))
    return pd.Series(mask.to_numpy(zero_copy_only=False), index=texts.index)


def compute_row_membership_mask(rows: pd.DataFrame, others: pd.DataFrame, on: list[str]) -> pd.Series:
    """Return a mask of the `rows` that equal some row of `others` in the columns `on`."""
    matched = rows[on].merge(others[on].drop_duplicates().assign(is_match=True), on=on, how="left")
    return pd.Series(matched["is_match"].notna().to_numpy(), index=rows.index)
