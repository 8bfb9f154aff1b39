"""Checks that a dataset must pass before it is published. Each check returns a mask of the pairs that fail it."""

import operator
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from wsd_core.datasets.dictionary_encoding import (
    convert_to_codes,
    decode_columns,
    encode_column,
    factorize_column,
    get_codes,
    map_encoded_column,
)
from wsd_core.datasets.lemmas import get_split_keys
from wsd_core.datasets.split import remove_spaces
from wsd_core.errors import AuditError
from wsd_core.languages.language import Language
from wsd_core.settings import CleanSettings, SplitSettings
from wsd_core.tables import compute_membership_mask, compute_row_membership_mask, map_rows

_LEMMA_CHECK = "no lemma in two splits"
_INSIDE_WORD = re.compile(r"(?<=\w)\w")


def audit(
    pairs: pd.DataFrame,
    senses: pd.DataFrame,
    language: Language,
    split: SplitSettings | None = None,
    cleaning: CleanSettings | None = None,
) -> list[str]:
    """Return the names of all checks. Raise AuditError if `pairs` fail any of them."""
    return _require_no_failures(run_checks(pairs, senses, language, split, cleaning))


def audit_given_split(
    pairs: pd.DataFrame, senses: pd.DataFrame, language: Language, clean_settings: CleanSettings | None = None
) -> tuple[list[str], list[str]]:
    """Audit a dataset whose source assigns the splits. Return the names of the passed checks, and the findings.

    A lemma in two splits is a finding and not a failure, because the source may hold out contexts of seen lemmas.
    """
    failures = run_checks(pairs, senses, language, SplitSettings(method="unseen-lemmas"), clean_settings)
    if not failures[_LEMMA_CHECK]:
        return _require_no_failures(failures), []
    finding = f"In the table's own split, {failures.pop(_LEMMA_CHECK)} Scores on it are not scores on unseen words."
    return _require_no_failures(failures), [finding]


def rerun_audit(pairs: pd.DataFrame, senses: pd.DataFrame, language: Language, check_names: list[str]) -> None:
    """Raise AuditError unless `pairs`, which have gained rows, still pass the checks in `check_names`."""
    split_settings = SplitSettings(method="unseen-lemmas" if _LEMMA_CHECK in check_names else "seen-senses")
    failures = run_checks(pairs, senses, language, split_settings)
    _require_no_failures({name: failure for name, failure in failures.items() if name in check_names})


def _require_no_failures(failures: dict[str, str]) -> list[str]:
    """Return the check names that key `failures`. Raise AuditError if any has a message."""
    if messages := [message for message in failures.values() if message]:
        raise AuditError("The dataset failed its audit and was not published. " + " ".join(messages))
    return list(failures)


def run_checks(
    pairs: pd.DataFrame,
    senses: pd.DataFrame,
    language: Language,
    split_settings: SplitSettings | None = None,
    clean_settings: CleanSettings | None = None,
) -> dict[str, str]:
    """Return the failure message of each check by its name, or "" for a check that passes."""
    # Recompute the keys from the texts, so that wrong keys from an earlier step cannot hide a leak.
    rows = _add_encoded_key_columns(pairs, language)
    # Manifests store the check names, and `rerun_audit` reads them back.
    checks: dict[str, Callable[[], pd.Series]] = {
        "no context in two splits": lambda: _is_in_several_splits(rows, "context_key"),
        "no template in two splits": lambda: _has_template(rows) & _is_in_several_splits(rows, "template_key"),
        "no pair both true and false": lambda: find_contradictions(rows),
        "no pair twice": lambda: (
            rows.duplicated("pair_id") | convert_to_codes(rows[["context_id", "gloss_key"]]).duplicated()
        ),
        "every context has a true sense": lambda: (
            ~rows["label"].groupby(get_codes(rows["context_id"])).transform("any")
        ),
        "every span on a whole word": lambda: _find_invalid_spans(rows, language),
        "held-out contexts meet all their senses": lambda: _find_incomplete_contexts(rows, senses),
    }
    if (clean_settings or CleanSettings()).context_in_gloss:
        checks["no true context inside its own gloss"] = lambda: find_contexts_in_gloss(rows)
    if (split_settings or SplitSettings()).method == "unseen-lemmas":
        checks[_LEMMA_CHECK] = lambda: _has_lemma_in_several_splits(rows, language)
    else:
        checks["held-out senses are in training"] = lambda: _find_untrained_senses(rows)

    return {name: _format_failure(name, rows, check()) for name, check in checks.items()}


def add_key_columns(pairs: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Return `pairs` with `lemma_key`, `context_key`, `gloss_key` and `template_key`, and all texts decoded."""
    return decode_columns(_add_encoded_key_columns(pairs, language))


def _add_encoded_key_columns(pairs: pd.DataFrame, language: Language) -> pd.DataFrame:
    columns = ("lemma", "context", "gloss", "template")
    return pairs.assign(
        **{f"{name}_key": map_encoded_column(pairs[name], language.compute_source_key) for name in columns}
    )


def audit_entry_ids(entry_ids: pd.Series, *output_ids: pd.Series) -> list[str]:
    """Return the check's name. Raise AuditError unless each of `entry_ids` occurs exactly once in `output_ids`."""
    all_output_ids = pd.concat(output_ids)
    codes, unique_ids = pd.factorize(pd.concat([entry_ids, all_output_ids]))
    input_counts, output_counts = (
        np.bincount(part, minlength=len(unique_ids)) for part in np.split(codes, [len(entry_ids)])
    )
    missing_count = input_counts[output_counts == 0].sum()
    unknown_count = output_counts[input_counts == 0].sum()
    duplicate_count = (output_counts[output_counts > 1] - 1).sum()
    if missing_count or unknown_count or duplicate_count:
        raise AuditError(
            f"The dataset failed its audit and was not published. Of {len(entry_ids):,} entries, {missing_count:,} are "
            f"neither kept nor rejected and {duplicate_count:,} are counted twice; {unknown_count:,} rows have an "
            "unknown entry_id."
        )
    return ["every entry is kept or rejected"]


def _format_failure(check_name: str, rows: pd.DataFrame, is_failing: pd.Series) -> str:
    if not is_failing.any():
        return ""
    lemma, context = (rows[column].iloc[int(is_failing.argmax())] for column in ("lemma", "context"))
    return f'{is_failing.sum():,} pairs break "{check_name}", such as {lemma!r} in {context!r}.'


def _has_template(rows: pd.DataFrame) -> pd.Series:
    codes, templates = factorize_column(rows["template"])
    return pd.Series((templates != "").to_numpy()[codes], index=rows.index)


def _is_in_several_splits(rows: pd.DataFrame, column: str) -> pd.Series:
    codes, keys = factorize_column(rows[column])
    split_codes = get_codes(rows["split"]).groupby(factorize_column(remove_spaces(keys))[0][codes], sort=False)
    return split_codes.transform("min") != split_codes.transform("max")


def _has_lemma_in_several_splits(rows: pd.DataFrame, language: Language) -> pd.Series:
    codes, lemmas = factorize_column(rows["lemma"])
    split_keys = encode_column(get_split_keys(lemmas, language), codes).set_axis(rows.index)
    return _is_in_several_splits(rows[["split"]].assign(split_key=split_keys), "split_key")


def find_contradictions(rows: pd.DataFrame) -> pd.Series:
    """Return a mask of the false pairs whose context and gloss also form a true pair.

    Two targets of one lemma in one context are exempt, because they may differ in sense.
    """
    text_columns, target_columns = ["context_key", "gloss_key"], ["lemma", "pos", "target_start"]
    rows = convert_to_codes(rows[[*text_columns, *target_columns]]).assign(label=rows["label"])
    true_rows = rows.loc[rows["label"], [*text_columns, *target_columns]]
    false_rows = rows.loc[
        ~rows["label"] & compute_row_membership_mask(rows, true_rows, text_columns), [*text_columns, *target_columns]
    ]
    matches = false_rows.reset_index(names="row").merge(true_rows, on=text_columns, suffixes=("", "_true"))
    is_same_word = (matches["lemma"] == matches["lemma_true"]) & (matches["pos"] == matches["pos_true"])
    conflict_indices = matches["row"][~is_same_word | (matches["target_start"] == matches["target_start_true"])]
    return pd.Series(rows.index.isin(conflict_indices), index=rows.index)


def find_contexts_in_gloss(rows: pd.DataFrame) -> pd.Series:
    """Return a mask of the true pairs whose gloss contains their context."""
    true_rows = rows.loc[rows["label"], ["gloss_key", "context_key"]]
    return map_rows(decode_columns(true_rows), operator.contains, "bool").reindex(rows.index, fill_value=False)


def _find_invalid_spans(rows: pd.DataFrame, language: Language) -> pd.Series:
    """Return a mask of the pairs whose span is off word boundaries, or selects another word than in the source."""

    def is_on_word_boundaries(text: str, start: int, end: int) -> bool:
        is_in_range = 0 <= start < end <= len(text) and text[start:end] == text[start:end].strip()
        return is_in_range and not (_INSIDE_WORD.match(text, start) or _INSIDE_WORD.match(text, end))

    def is_valid_span(text: str, start: int, end: int, source_text: str, source_start: int, source_end: int) -> bool:
        target, source_target = text[start:end], source_text[source_start:source_end]
        is_same_word = target == source_target or language.compute_source_key(target) == language.compute_source_key(
            source_target
        )
        return is_same_word and is_on_word_boundaries(text, start, end)

    columns = ["context", "target_start", "target_end", "source_context", "source_start", "source_end"]
    spans = decode_columns(rows.loc[~convert_to_codes(rows[columns]).duplicated(), columns])
    return ~map_rows(spans, is_valid_span, "bool").reindex(rows.index, fill_value=True)


def _find_incomplete_contexts(rows: pd.DataFrame, senses: pd.DataFrame) -> pd.Series:
    """Return a mask of the dev and test pairs whose context is not paired with every sense of its word."""
    word_columns = ["lemma", "pos"]
    held_out = decode_columns(rows.loc[rows["split"] != "train", [*word_columns, "context_id"]])
    sense_counts = (
        senses.loc[compute_membership_mask(senses["lemma"], held_out["lemma"]), word_columns]
        .groupby(word_columns, as_index=False)
        .size()
    )
    expected_counts = held_out[word_columns].merge(sense_counts, on=word_columns, how="left")["size"].to_numpy()
    is_incomplete = held_out.groupby("context_id", sort=False)["lemma"].transform("size") != expected_counts
    return is_incomplete.reindex(rows.index, fill_value=False)


def _find_untrained_senses(rows: pd.DataFrame) -> pd.Series:
    sense_codes = get_codes(rows["sense_id"])
    return rows["label"] & ~sense_codes.isin(sense_codes[rows["label"] & (rows["split"] == "train")])
