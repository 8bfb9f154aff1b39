"""The review sheet of a random sample of pairs, and the error rates estimated from a completed sheet."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
lazy from scipy.stats import binomtest

from wsd_core.errors import InputError
from wsd_core.hashing import hash_to_unit_interval
from wsd_core.review.forms import (
    create_layout,
    create_row_id,
    is_unmodified,
    mark_target,
    parse_answer,
    parse_row_id,
    process_rows,
)
from wsd_core.sheets.reading import Row
from wsd_core.sheets.writing import Form
from wsd_core.tables import map_rows

LAYOUT = create_layout("context", "label", "check")
FORM = Form(
    column_widths={"context": 60, "gloss": 50, "id": 30, "pos": 8},
    answer_column="check",
    choices=("right", "wrong"),
    instructions=(
        "The label true says that the word between [[ and ]] has the sense of the gloss; false says that it has not.",
        "Under check, write right if the word is the lemma and the label holds, and wrong if either fails.",
        "The order is random. Work from the top and skip no row: then you can stop anywhere, and the rate is unbiased.",
    ),
)
_MAX_SKIPPED_RATIO = 0.1
# "yes" and "no" are not accepted: for a false pair, "no" could refer to the gloss or to the label.
_ANSWERS = {True: "right correct ok صحيح صح صواب", False: "wrong incorrect error خطأ"}


class ErrorRate(NamedTuple):
    wrong: int
    checked: int
    low: float
    high: float
    """The bounds of the 95% Wilson score interval, as proportions."""

    @property
    def rate(self) -> float:
        return self.wrong / self.checked


def build_sample_rows(pairs: pd.DataFrame, size: int, seed: int, language: str) -> pd.DataFrame:
    """Return the sheet rows of `size` random `pairs`, stratified by label in the dataset's proportions."""
    if size < 1:
        raise InputError(f"sample must be at least 1 pair; got {size}.")
    random_keys = hash_to_unit_interval(pairs["pair_id"], seed, "sample")
    by_label = random_keys.groupby(pairs["label"])
    # Sorting by within-label quantile gives every prefix of the sample the same label proportions.
    quantiles = (by_label.rank() - 0.5) / by_label.transform("size")
    rows = pairs.loc[quantiles.nsmallest(size).index]
    rows = rows.assign(marked_context=map_rows(rows[["context", "target_start", "target_end"]], mark_target, "object"))
    return pd.DataFrame(
        {
            "lemma": rows["lemma"],
            "context": rows["marked_context"],
            "gloss": rows["gloss"],
            "label": rows["label"].map({True: "true", False: "false"}),
            "check": "",
            "pos": rows["pos"],
            "id": map_rows(rows[["pair_id", "marked_context", "label"]], partial(create_row_id, language)),
        }
    )


def compute_error_rates(rows: Sequence[Row]) -> dict[str, ErrorRate]:
    """Return the error rates of the answered `rows`, for the groups `all`, `true` and `false` (by label)."""
    answers: dict[tuple[str, str], tuple[bool, bool]] = {}

    def add_answer(row: Row) -> None:
        if (is_correct := parse_answer(row, "check", _ANSWERS)) is not None:
            pair_key, answer = parse_row_id(row), (row.parse_boolean("label"), is_correct)
            if not is_unmodified(row, row.get_text("context"), answer[0]):
                raise InputError(
                    f"{row} has a changed context or label. Undo that; if the pair was wrong, write wrong."
                )
            if answers.setdefault(pair_key, answer) != answer:
                raise InputError(f"{row} repeats an earlier row, with another answer.")

    process_rows(rows, add_answer)
    _check_skipped_rows(rows)
    groups = {"all": (True, False), "true": (True,), "false": (False,)}
    verdicts_by_group = {
        name: [is_correct for label, is_correct in answers.values() if label in labels]
        for name, labels in groups.items()
    }
    return {name: _estimate_error_rate(verdicts) for name, verdicts in verdicts_by_group.items() if verdicts}


def _check_skipped_rows(rows: Sequence[Row]) -> None:
    """Raise `InputError` if many rows before the last answer are blank: marking only errors gives a rate of 100%."""
    answered_indices = [index for index, row in enumerate(rows) if row.get_text("check").strip()]
    skipped_count = answered_indices[-1] + 1 - len(answered_indices) if answered_indices else 0
    if skipped_count > _MAX_SKIPPED_RATIO * len(answered_indices):
        raise InputError(
            f"{rows[0].filename} has {skipped_count:,} blank rows among its {len(answered_indices):,} answers, "
            "which would bias the rate. "
            "Write right for each pair that is right, and delete the rows that you did not check."
        )


def _estimate_error_rate(verdicts: list[bool]) -> ErrorRate:
    error_count = verdicts.count(False)
    interval = binomtest(error_count, len(verdicts)).proportion_ci(confidence_level=0.95, method="wilson")
    return ErrorRate(error_count, len(verdicts), float(interval.low), float(interval.high))
