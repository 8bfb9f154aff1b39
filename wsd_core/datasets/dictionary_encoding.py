"""Dictionary-encoded text columns, which save memory because a context is repeated for each sense of its lemma."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from wsd_core.tables import map_rows

type IndexArray = NDArray[np.integer]


def encode_column(texts: pd.Series, indices: IndexArray) -> pd.Series:
    """Return `texts.take(indices)` as a dictionary-encoded column, without a copy of the text for each row."""
    codes, values = factorize_column(texts)
    column = pa.DictionaryArray.from_arrays(codes[indices], _combine_chunks(pa.array(values, pa.large_string())))
    return pd.Series(pd.arrays.ArrowExtensionArray(column))


def _combine_chunks(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def factorize_column(column: pd.Series) -> tuple[IndexArray, pd.Series]:
    """Return an integer code for each row, and the value of each code. `column` may be encoded or plain."""
    if is_encoded(column):
        array = _combine_chunks(pa.array(column))
        return array.indices.to_numpy(), pd.Series(pd.array(array.dictionary, dtype="str"))
    codes, values = pd.factorize(column.array, use_na_sentinel=False)
    return codes.astype("int32"), pd.Series(values)


def get_codes(column: pd.Series) -> pd.Series:
    """Return integer codes that are equal where the cells of `column` are, and are faster to group and join by."""
    return pd.Series(factorize_column(column)[0], index=column.index, copy=False)


def convert_to_codes(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with each column replaced by its integer codes."""
    return pd.DataFrame({name: get_codes(column) for name, column in table.items()}, copy=False)


def map_encoded_column(texts: pd.Series, transform: Callable[[str], str]) -> pd.Series:
    """Return `transform` of each of `texts` as an encoded column. It is called once for each distinct text."""
    codes, values = factorize_column(texts)
    return encode_column(map_rows(values.to_frame(), transform), codes).set_axis(texts.index)


def decode_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with each dictionary-encoded column converted to plain strings."""
    texts = {name: pa.array(column).cast(pa.large_string()) for name, column in table.items() if is_encoded(column)}
    return table.assign(**{str(name): pd.array(column, dtype="str") for name, column in texts.items()})


def is_encoded(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype) and bool(pa.types.is_dictionary(column.dtype.pyarrow_dtype))
