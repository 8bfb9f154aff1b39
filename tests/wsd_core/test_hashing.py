"""Stored datasets and reviews contain these ids, so the vectorised functions must equal the scalar one."""

import pandas as pd

from wsd_core.datasets.dictionary_encoding import encode_column
from wsd_core.hashing import compute_content_id, compute_content_ids, hash_to_unit_interval

TEXTS = pd.Series(["bank", "عين", "", "bank"], dtype="str")


def test_row_ids_equal_scalar_ids_for_every_dtype():
    columns = {
        "text": TEXTS,
        "encoded": encode_column(TEXTS, TEXTS.index.to_numpy()),
        "missing": TEXTS.mask(TEXTS == ""),
        "integer": [1, -2, 3, 4],
        "optional": pd.array([1, None, 3, 4], "Int32"),
        "boolean": [True, False, True, True],
        "float": 1.0,
    }
    table = pd.DataFrame(columns)
    assert compute_content_ids(table).tolist() == [compute_content_id(*row) for row in table.itertuples(index=False)]
    assert compute_content_ids(table[:0]).empty


def test_unit_interval_hash_is_a_prefix_of_the_id():
    assert hash_to_unit_interval(TEXTS, 3, "x").tolist() == [
        int(compute_content_id(3, "x", text)[:13], 16) / 16**13 for text in TEXTS
    ]
