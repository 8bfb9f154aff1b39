"""The align step: each example gets the span of its target, or is rejected."""

from typing import NamedTuple

import pandas as pd

from wsd_core.align.combine import Alignment, Verdict, align
from wsd_core.align.matchers import Phrase
from wsd_core.datasets.rejects import Reason, find_conflicting_examples, partition_rejects
from wsd_core.hashing import compute_content_ids
from wsd_core.languages.language import Language
from wsd_core.languages.typography import is_case_significant
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.review.decisions import Decisions, compute_entry_keys
from wsd_core.shards import for_each_row
from wsd_core.tables import compute_membership_mask, compute_row_membership_mask

_SYNONYM_KEY_COLUMNS = ["gloss_key", "source_context", "pos"]
_REJECTED_ALIGNMENT = Alignment(Verdict.NOT_FOUND, methods=("review",))
_ALIGNMENT_COLUMN_TYPES = {
    "verdict": "str",
    "source_start": "Int32",
    "source_end": "Int32",
    "target_start": "Int32",
    "target_end": "Int32",
    "target_word": "Int32",
    "methods": "str",
    "confidence": "float64",
}
type _AlignmentRow = tuple[object, ...]


class TargetResult(NamedTuple):
    examples: pd.DataFrame
    rejects: pd.DataFrame


def find_targets(
    entries: pd.DataFrame,
    senses: pd.DataFrame,
    language: Language,
    progress: ProgressCallback = ignore_progress,
    *,
    method: str = "combined",
    decisions: Decisions | None = None,
) -> TargetResult:
    """Add the target's span to each of `entries` that has a context.

    A review decision takes precedence over a slot in the source, and that over the aligner.
    """
    rows, decisions = entries[entries["context"] != ""], decisions or {}
    keys = compute_entry_keys(rows) if decisions else ""
    columns = ["headword", "pos", "forms", "source_context", "context", "slot_start", "slot_end"]
    # A filled slot copies the headword's letter case, so its context is no evidence of an acronym.
    unfilled_contexts = rows["source_context"].where(rows["slot_end"] == 0, "")
    uses_case = is_case_significant(zip(rows["headword"].tolist(), unfilled_contexts.tolist(), strict=True))

    def locate_target(
        lemma: str, pos: str, forms: str, source_context: str, context: str, start: int, end: int, key: str
    ) -> _AlignmentRow:
        if decision := decisions.get(key):
            alignment = (
                _accept_span(decision.resolve_span(source_context), "review")
                if decision.accepted
                else _REJECTED_ALIGNMENT
            )
        elif end:
            alignment = _accept_span((start, end), "slot")
        else:
            alignment = align(
                lemma, source_context, language, pos=pos, forms=forms, method=method, is_case_significant=uses_case
            )
        return _build_alignment_row(alignment, source_context, context, language)

    rows = rows.join(
        for_each_row(
            rows[columns].assign(key=keys), locate_target, _ALIGNMENT_COLUMN_TYPES, progress, rows_per_shard=256
        )
    )
    is_reviewed, is_missing = rows["methods"] == "review", rows["verdict"] == Verdict.NOT_FOUND.value
    is_present = rows["verdict"].isin([Verdict.ACCEPTED.value, Verdict.SEVERAL.value])
    occurrences = rows.loc[is_present, [*_SYNONYM_KEY_COLUMNS, "source_start", "source_end"]]
    rows, unaligned = partition_rejects(
        rows,
        {
            Reason.REJECTED_IN_REVIEW: is_reviewed & is_missing,
            Reason.TARGET_IS_SYNONYM: _has_only_synonym(rows, occurrences),
            Reason.TARGET_NOT_FOUND: is_missing,
            Reason.DOUBTFUL_TARGET: rows["verdict"] == Verdict.DOUBTFUL.value,
            Reason.SEVERAL_TARGETS: rows["verdict"] == Verdict.SEVERAL.value,
            Reason.EXAMPLE_OF_SYNONYM: _has_competing_synonym(rows, occurrences) & ~is_reviewed,
        },
    )
    rows = rows.assign(context_id=compute_content_ids(rows[["lemma", "pos", "context_key", "target_word"]]))
    undecided = unaligned[unaligned["reason"] != Reason.REJECTED_IN_REVIEW.value]
    is_conflicting = _find_conflicts(rows, senses) | find_conflicting_examples(rows, undecided)
    rows, conflicting = partition_rejects(rows, {Reason.CONFLICTING_LABEL: is_conflicting})
    return TargetResult(rows, pd.concat([unaligned, conflicting]).sort_index())


def _accept_span(span: tuple[int, int], method: str) -> Alignment:
    return Alignment(Verdict.ACCEPTED, *span, (method,), 1.0)


class MappedSpan(NamedTuple):
    source: tuple[int, int]
    """In the source's context, widened to word boundaries."""
    stored: tuple[int, int]
    """In the normalised context."""
    word_index: int


def map_span(span: tuple[int, int], source_context: str, context: str, language: Language) -> MappedSpan | None:
    """Map `span` from `source_context` to its normalised form `context`, or return None if the words differ.

    Normalisation changes marks and spaces, but not the index of any word.
    """
    source_phrase, stored_phrase = Phrase.from_text(source_context, language), Phrase.from_text(context, language)
    first, end = source_phrase.get_word_range(*span)
    words, source_words = stored_phrase.words[first:end], source_phrase.words[first:end]
    if not words or (
        words != source_words and [*map(language.normalise, words)] != [*map(language.normalise, source_words)]
    ):
        return None
    return MappedSpan(source_phrase.get_span(first, end), stored_phrase.get_span(first, end), first)


def _build_alignment_row(alignment: Alignment, source_context: str, context: str, language: Language) -> _AlignmentRow:
    """Return the values of _ALIGNMENT_COLUMN_TYPES. A span that cannot be mapped to `context` becomes doubtful."""
    verdict, spans = alignment.verdict, (alignment.start, alignment.end, None, None, None)
    evidence = "+".join(alignment.methods), alignment.confidence
    if alignment.accepted and alignment.start is not None and alignment.end is not None:
        if mapped_span := map_span((alignment.start, alignment.end), source_context, context, language):
            return (verdict.value, *mapped_span.source, *mapped_span.stored, mapped_span.word_index, *evidence)
        verdict = Verdict.DOUBTFUL
    return (verdict.value, *spans, *evidence)


def _has_only_synonym(rows: pd.DataFrame, occurrences: pd.DataFrame) -> pd.Series:
    """Return a mask of the rows whose example, shared by several synonyms, contains only another of them."""
    is_unaligned = rows["verdict"].isin([Verdict.NOT_FOUND.value, Verdict.DOUBTFUL.value])
    return is_unaligned & compute_row_membership_mask(rows, occurrences, _SYNONYM_KEY_COLUMNS)


def _has_competing_synonym(rows: pd.DataFrame, occurrences: pd.DataFrame) -> pd.Series:
    """Return a mask of the rows whose example contains another synonym too, so that their lemma may be incidental.

    An example is "is" in "what is the cost", for the synonyms "be" and "cost". Of two nested spans, such as "take" and
    "take up", the longer one is the target.
    """
    spans = occurrences.groupby(_SYNONYM_KEY_COLUMNS, sort=False)
    min_start, max_end = spans["source_start"].transform("min"), spans["source_end"].transform("max")
    covers_all = (occurrences["source_start"] == min_start) & (occurrences["source_end"] == max_end)
    return ~covers_all.astype("bool").reindex(rows.index, fill_value=True)


def _find_conflicts(rows: pd.DataFrame, senses: pd.DataFrame) -> pd.Series:
    """Return a mask of the `rows` that would be false for a gloss that is true of their context for another lemma."""
    text_columns = ["context_key", "gloss_key"]
    uses = rows[["context_id", "lemma", "pos", *text_columns]]
    uses = uses[uses["context_key"].duplicated(keep=False)]
    shared = uses[uses.groupby("context_key", sort=False)["context_id"].transform("nunique") > 1]
    contexts = shared[["context_id", "context_key", "lemma", "pos"]].drop_duplicates()
    candidates = senses.loc[
        compute_membership_mask(senses["gloss_key"], shared["gloss_key"]), ["lemma", "pos", "gloss_key"]
    ]
    pairs = contexts.merge(candidates, on=["lemma", "pos"])
    false_pairs = pairs[~compute_row_membership_mask(pairs, shared, ["context_id", "gloss_key"])]
    matches = false_pairs.merge(shared[[*text_columns, "lemma", "pos"]], on=text_columns, suffixes=("", "_true"))
    # One lemma may have different senses at two targets of one context.
    is_other_word = (matches["lemma"] != matches["lemma_true"]) | (matches["pos"] != matches["pos_true"])
    return compute_membership_mask(rows["context_id"], matches["context_id"][is_other_word])
