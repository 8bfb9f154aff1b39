"""The reasons for rejecting an entry, and the partitioning of rows by them."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
import pandas as pd

from wsd_core.tables import compute_membership_mask, compute_row_membership_mask


class Reason(StrEnum):
    UNREADABLE = "unreadable"
    NOT_LEXICALIZED = "not_lexicalized"
    EMPTY_LEMMA = "empty_lemma"
    GLOSS_CUT_OFF = "gloss_cut_off"
    EMPTY_GLOSS = "empty_gloss"
    PLACEHOLDER = "placeholder"
    SEVERAL_SENSES = "several_senses"
    GLOSS_REPEATS_LEMMA = "gloss_repeats_lemma"
    CROSS_REFERENCE = "cross_reference"
    AMBIGUOUS_POS = "ambiguous_pos"
    GLOSS_OF_OTHER_LEMMA = "gloss_of_other_lemma"
    LEMMA_IN_OTHER_SOURCE = "lemma_in_other_source"
    LABELLED_FALSE = "labelled_false"
    CONTEXT_CUT_OFF = "context_cut_off"
    AMBIGUOUS_SLOT = "ambiguous_slot"
    EMPTY_CONTEXT = "empty_context"
    NOT_AN_EXAMPLE = "not_an_example"
    ONE_WORD_CONTEXT = "one_word_context"
    CONTEXT_IN_GLOSS = "context_in_gloss"
    DUPLICATE = "duplicate"
    REJECTED_IN_REVIEW = "rejected_in_review"
    TARGET_IS_SYNONYM = "target_is_synonym"
    TARGET_NOT_FOUND = "target_not_found"
    DOUBTFUL_TARGET = "doubtful_target"
    SEVERAL_TARGETS = "several_targets"
    EXAMPLE_OF_SYNONYM = "example_of_synonym"
    CONFLICTING_LABEL = "conflicting_label"
    CONTEXT_IN_OTHER_SPLIT = "context_in_other_split"
    UNKNOWN_SENSE = "unknown_sense"
    NO_LABEL = "no_label"
    SPAN_OFF_LEMMA = "span_off_lemma"
    UNTRANSLATABLE = "untranslatable"
    TRANSLATION_ERROR_TEXT = "translation_error_text"
    TRANSLATION_UNCHANGED = "translation_unchanged"
    TRANSLATION_WRONG_LANGUAGE = "translation_wrong_language"
    TRANSLATION_REPETITION = "translation_repetition"
    TRANSLATION_INCOMPLETE = "translation_incomplete"
    TRANSLATION_TOO_LONG = "translation_too_long"
    TRANSLATION_MARKUP = "translation_markup"
    PARAPHRASE_UNCHANGED = "paraphrase_unchanged"
    PARAPHRASE_HELD_OUT = "paraphrase_held_out"
    PARAPHRASE_LOST_TARGET = "paraphrase_lost_target"
    PARAPHRASE_REPEATS = "paraphrase_repeats"
    PARAPHRASE_CONFLICTS = "paraphrase_conflicts"
    PARAPHRASE_UNUSED = "paraphrase_unused"


def match_any_rule(rules: Mapping[Reason, pd.Series]) -> pd.Series:
    """Return the union of the masks in `rules`."""
    return pd.DataFrame(dict(rules)).any(axis="columns")


def partition_rejects(rows: pd.DataFrame, rules: Mapping[Reason, pd.Series]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the `rows` that match no mask in `rules`, and the others with their first match as `reason`."""
    rule_indices = np.full(len(rows), len(rules))
    for rule_index, mask in reversed(list(enumerate(rules.values()))):
        rule_indices[mask.reindex(rows.index, fill_value=False).to_numpy(bool)] = rule_index
    is_kept = rule_indices == len(rules)
    reasons = pd.array([reason.value for reason in rules], dtype="str").take(rule_indices[~is_kept])
    return rows[is_kept], rows[~is_kept].assign(reason=reasons)


def find_conflicting_examples(kept_rows: pd.DataFrame, rejected_rows: pd.DataFrame) -> pd.Series:
    """Return a mask of the `kept_rows` whose context is rejected under another sense, and would be false for it."""
    use_columns = ["lemma", "pos", "context_key"]
    kept, rejected = (rows[[*use_columns, "sense_id"]] for rows in (kept_rows, rejected_rows))
    kept = kept[(kept["context_key"] != "") & compute_membership_mask(kept["context_key"], rejected["context_key"])]
    only_rejected = rejected[~compute_row_membership_mask(rejected, kept, [*use_columns, "sense_id"])]
    return compute_row_membership_mask(kept, only_rejected, use_columns).reindex(kept_rows.index, fill_value=False)
