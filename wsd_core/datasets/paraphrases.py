"""Augmentation of the training pairs with paraphrased contexts and glosses. Each unused paraphrase gets a reason."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import pandas as pd

from wsd_core.align.combine import Verdict, align
from wsd_core.datasets.audit import add_key_columns, find_contexts_in_gloss, find_contradictions
from wsd_core.datasets.rejects import Reason, partition_rejects
from wsd_core.datasets.split import remove_spaces
from wsd_core.datasets.targets import map_span
from wsd_core.hashing import compute_content_ids
from wsd_core.languages.language import Language
from wsd_core.settings import ParaphraseSettings
from wsd_core.sources.cells import extract_headword
from wsd_core.tables import (
    build_table_from_rows,
    compute_membership_mask,
    compute_row_membership_mask,
    iterate_rows,
    map_rows,
    map_unique_texts,
)
from wsd_core.translate.round_trip import Paraphrase

type ParaphrasesByPivot = Mapping[str, Mapping[str, Paraphrase]]
"""The result of each round trip, by pivot and then by text."""
_WORD_COLUMNS = ["lemma", "pos"]
_ID_COLUMNS = {"context": "context_id", "gloss": "sense_id"}
_TARGET_COLUMN_TYPES = {
    **dict.fromkeys(("target_start", "target_end", "source_start", "source_end"), "int32"),
    "methods": "str",
    "confidence": "float64",
}


class AugmentationResult(NamedTuple):
    added_pairs: pd.DataFrame
    rejects: pd.DataFrame
    attempt_count: int
    """The number of candidate paraphrases: one for each pivot and each `context_id` or `sense_id`."""


def collect_texts(train: pd.DataFrame, settings: ParaphraseSettings) -> set[str]:
    return {text for kind in _get_enabled_kinds(settings) for text in train[kind].unique()}


def augment_training_pairs(
    pairs: pd.DataFrame,
    senses: pd.DataFrame,
    paraphrases: ParaphrasesByPivot,
    language: Language,
    settings: ParaphraseSettings,
) -> AugmentationResult:
    """Return the training pairs that `paraphrases` add. `pairs` must contain all splits, to detect leaks."""
    pairs = add_key_columns(pairs, language)
    train, held_out = pairs[pairs["split"] == "train"], pairs[pairs["split"] != "train"]
    unseen_glosses = held_out["gloss_key"][~compute_membership_mask(held_out["gloss_key"], train["gloss_key"])]
    held_out_keys = remove_spaces(
        pd.concat([held_out["context_key"], held_out["template_key"], unseen_glosses]).drop_duplicates()
    )
    added_tables, reject_tables, attempt_count = list[pd.DataFrame](), list[pd.DataFrame](), 0
    for kind in _get_enabled_kinds(settings):
        candidates = _build_candidates(train, kind, paraphrases, language)
        attempt_count += len(candidates)
        if kind == "context":
            candidates = candidates.join(_align_targets(candidates, senses, language))
        existing_rows = (
            pairs
            if kind == "context"
            else senses.assign(gloss_key=map_unique_texts(senses["gloss"], language.compute_source_key))
        )
        kept, invalid = partition_rejects(
            candidates, _evaluate_rules(candidates, kind, existing_rows, held_out_keys[held_out_keys != ""], language)
        )
        rows = _build_pairs(train, kept, kind)
        conflicting_ids = rows["candidate"][_find_conflicts(pd.concat([pairs, *added_tables], ignore_index=True), rows)]
        rows = rows[~compute_membership_mask(rows["candidate"], conflicting_ids)]
        rows = rows[rows.groupby("context_id")["label"].transform("any")]
        rules = {
            Reason.PARAPHRASE_CONFLICTS: compute_membership_mask(kept["candidate"], conflicting_ids),
            Reason.PARAPHRASE_UNUSED: ~compute_membership_mask(kept["candidate"], rows["candidate"]),
        }
        added_tables.append(rows)
        reject_tables += [_format_rejects(table, kind) for table in (invalid, partition_rejects(kept, rules)[1])]
    return AugmentationResult(
        pd.concat(added_tables, ignore_index=True), pd.concat(reject_tables, ignore_index=True), attempt_count
    )


def _get_enabled_kinds(settings: ParaphraseSettings) -> list[str]:
    return [kind for kind, is_enabled in (("context", settings.contexts), ("gloss", settings.glosses)) if is_enabled]


def _build_candidates(
    train: pd.DataFrame, kind: str, paraphrases: ParaphrasesByPivot, language: Language
) -> pd.DataFrame:
    """Return one row for each pivot and each distinct context or gloss, with its paraphrase as `raw` and `text`."""
    origins = train.sort_values("label", ascending=False, kind="stable").drop_duplicates(_ID_COLUMNS[kind]).sort_index()
    tables = []
    for pivot, by_text in paraphrases.items():
        results = [by_text[text] for text in origins[kind]]
        texts = pd.array([result.text or "" for result in results], dtype="str")
        reasons = pd.array([result.failure.reason.value if result.failure else "" for result in results], dtype="str")
        tables.append(origins.assign(via=pivot, raw=texts, failure_reason=reasons))
    rows = pd.concat(tables, ignore_index=True)
    normalised_texts = map_unique_texts(rows["raw"], language.normalise)
    return rows.assign(
        text=normalised_texts,
        key=map_unique_texts(normalised_texts, language.compute_key),
        candidate=compute_content_ids(rows[[_ID_COLUMNS[kind], "via"]]),
    )


def _align_targets(candidates: pd.DataFrame, senses: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Return the span columns of each paraphrased context, prefixed with `new_`. The span is 0:0 without a target."""
    forms_by_sense = dict(iterate_rows(senses[["sense_id", "forms"]]))

    def align_target(
        lemma: str, pos: str, sense_id: str, origin: str, start: int, raw_text: str, text: str
    ) -> tuple[object, ...]:
        align_lemma = partial(
            align, extract_headword(lemma), language=language, pos=pos, forms=forms_by_sense.get(sense_id, "")
        )
        alignment = align_lemma(raw_text)
        span = alignment.start or 0, alignment.end or 0
        mapped_span = alignment.accepted and map_span(span, raw_text, text, language)
        if not mapped_span:
            return 0, 0, 0, 0, "", 0.0
        # If the origin has the lemma twice, the paraphrase may have kept the occurrence with another sense.
        origin_alignment = align_lemma(origin)
        if origin_alignment.verdict is Verdict.SEVERAL or (
            origin_alignment.accepted and not (origin_alignment.start or 0) <= start < (origin_alignment.end or 0)
        ):
            return 0, 0, 0, 0, "", 0.0
        return *mapped_span.stored, *mapped_span.source, "+".join(alignment.methods), alignment.confidence

    columns = ["source_lemma", "pos", "sense_id", "source_context", "source_start", "raw", "text"]
    return build_table_from_rows(
        (align_target(*row) for row in iterate_rows(candidates[columns])), _TARGET_COLUMN_TYPES
    ).add_prefix("new_")


def _evaluate_rules(
    candidates: pd.DataFrame, kind: str, existing_rows: pd.DataFrame, held_out_keys: pd.Series, language: Language
) -> dict[Reason, pd.Series]:
    """Return the mask of each reason for rejecting one of `candidates`, in order of precedence."""
    rows = candidates.assign(key=remove_spaces(candidates["key"]))
    is_held_out, lacks_target = compute_membership_mask(rows["key"], held_out_keys), pd.Series(False, index=rows.index)
    if kind == "context":
        lacks_target = rows["new_target_end"] == 0
        spans = rows[["text", "new_target_start", "new_target_end"]]
        templates = map_rows(spans, lambda text, start, end: language.compute_key(f"{text[:start]}_{text[end:]}"))
        is_held_out |= ~lacks_target & compute_membership_mask(remove_spaces(templates), held_out_keys)
    # Two origins with the same paraphrase may differ in sense, so both are rejected.
    is_shared = rows.groupby([*_WORD_COLUMNS, "key"])[_ID_COLUMNS[kind]].transform("nunique") > 1
    is_existing = compute_row_membership_mask(
        rows, existing_rows.assign(key=remove_spaces(existing_rows[f"{kind}_key"])), [*_WORD_COLUMNS, "key"]
    )
    failure_reasons = set(rows["failure_reason"].unique()) - {"", Reason.UNTRANSLATABLE}
    return {
        **{Reason(reason): rows["failure_reason"] == reason for reason in sorted(failure_reasons)},
        Reason.UNTRANSLATABLE: rows["key"] == "",
        Reason.PARAPHRASE_UNCHANGED: rows["key"] == remove_spaces(rows[f"{kind}_key"]),
        Reason.PARAPHRASE_HELD_OUT: is_held_out,
        Reason.PARAPHRASE_LOST_TARGET: lacks_target,
        Reason.PARAPHRASE_REPEATS: is_existing | is_shared | rows.duplicated([*_WORD_COLUMNS, "key"]),
    }


def _build_pairs(train: pd.DataFrame, candidates: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Return copies of the pairs in `train` with their text replaced by its paraphrase, and with new ids."""
    column_names = {"text": kind, "raw": f"source_{kind}", "key": f"{kind}_key"}
    column_names |= {f"new_{name}": name for name in _TARGET_COLUMN_TYPES if kind == "context"}
    replacements = candidates[[_ID_COLUMNS[kind], "via", "candidate", *column_names]].rename(columns=column_names)
    rows = train.drop(columns=[*column_names.values(), "via"], errors="ignore").merge(
        replacements, on=_ID_COLUMNS[kind]
    )
    rows = rows.assign(paraphrased=kind, origin_id=rows["pair_id"], entry_id=None)
    rows = rows.assign(context_id=compute_content_ids(rows[["context_id", "paraphrased", "via"]]))
    rows = rows.assign(pair_id=compute_content_ids(rows[["context_id", "sense_id"]]))
    rows = rows.assign(template="", template_key="") if kind == "context" else rows
    return rows.sort_values([*_WORD_COLUMNS, "context_id", "sense_rank"], ignore_index=True)


def _find_conflicts(pairs: pd.DataFrame, new_pairs: pd.DataFrame) -> pd.Series:
    """Return a mask of the `new_pairs` whose gloss contains the context, or whose texts occur with the other label."""
    all_pairs = pd.concat([new_pairs, pairs], ignore_index=True)
    is_contradicted = find_contradictions(all_pairs) | find_contradictions(all_pairs.assign(label=~all_pairs["label"]))
    return is_contradicted.iloc[: len(new_pairs)] | find_contexts_in_gloss(new_pairs)


def _format_rejects(candidates: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Return reject rows with the paraphrase as the source text, and the id of its origin as `entry_id`."""
    display_texts = candidates["raw"].where(candidates["raw"] != "", candidates[f"source_{kind}"])
    rows = candidates.assign(entry_id=candidates[_ID_COLUMNS[kind]], source_ref=f"{kind} via " + candidates["via"])
    columns = ["reason", "entry_id", "source", "source_ref", "source_lemma", "pos", "source_gloss", "source_context"]
    return rows.assign(**{f"source_{kind}": display_texts})[columns]
