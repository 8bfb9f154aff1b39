"""Datasets from published pairs, which keep every row, text, label and test assignment."""

from functools import partial
from typing import NamedTuple

import pandas as pd

from wsd_core.align.combine import Verdict, align
from wsd_core.align.matchers import Phrase
from wsd_core.datasets.split import split_by_text
from wsd_core.hashing import compute_content_ids
from wsd_core.languages.language import Language
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.settings import SplitSettings
from wsd_core.shards import for_each_row
from wsd_core.tables import map_unique_texts

_USE_COLUMNS = ["source_lemma", "pos", "target", "context"]
_SPAN_COLUMN_TYPES = {"target_start": "int64", "target_end": "int64", "methods": "str", "confidence": "float64"}


class PublishedDataset(NamedTuple):
    pairs: pd.DataFrame
    senses: pd.DataFrame


def build_published_dataset(
    rows: pd.DataFrame,
    source: str,
    language: Language,
    settings: SplitSettings,
    progress: ProgressCallback = ignore_progress,
) -> PublishedDataset:
    """Add spans, ids and a dev split to `rows`, which have a lemma, gloss, context, target, label and is_training."""
    # A false pair repeats a true pair's use, possibly under another `source_lemma`. Both must get the same span.
    use_columns = ["lemma", "target", "context"]
    uses = rows.sort_values("label", ascending=False, kind="stable").drop_duplicates(use_columns)
    spans = for_each_row(uses[_USE_COLUMNS], partial(_locate_target, language), _SPAN_COLUMN_TYPES, progress)
    pairs = rows.merge(uses[use_columns].join(spans), on=use_columns, how="left")
    hashed_splits = split_by_text(pairs["context"], language, settings.seed, dev=settings.dev)
    pairs = pairs.assign(
        source=source,
        source_gloss=pairs["gloss"],
        source_context=pairs["context"],
        source_start=pairs["target_start"],
        source_end=pairs["target_end"],
        gloss_key=map_unique_texts(pairs["gloss"], language.compute_source_key),
        sense_id=compute_content_ids(pairs[["lemma", "pos", "gloss"]]),
        context_id=compute_content_ids(pairs[["lemma", "context", "target_start"]]),
        split=hashed_splits.where(pairs["is_training"], "test"),
        template="",
        forms="",
    )
    senses = pairs.drop_duplicates("sense_id")
    senses = senses.assign(sense_rank=senses.groupby(["lemma", "pos"]).cumcount() + 1)
    ids = pairs[["context_id", "sense_id"]]
    pair_ids = compute_content_ids(ids.assign(repeat=ids.groupby(["context_id", "sense_id"]).cumcount()))
    ranks = pairs["sense_id"].map(senses.set_index("sense_id")["sense_rank"])
    return PublishedDataset(
        pairs.assign(pair_id=pair_ids, entry_id=pair_ids.where(pairs["label"]), sense_rank=ranks), senses
    )


def _locate_target(language: Language, lemma: str, pos: str, target: str, context: str) -> tuple[int, int, str, float]:
    """Return the span, methods and confidence of `target` as complete words, or else of the best alignment.

    A substring search could match inside another word.
    """
    sentence = Phrase(context, language)
    if word_ranges := sentence.find_phrase(Phrase(target, language)):
        # Prefer the occurrence whose diacritics match too.
        first, end = min(word_ranges, key=lambda word_range: sentence.words[word_range[0]] not in target.split())
        return *sentence.get_span(first, end), "given", 1 / len(word_ranges)
    alignments = [align(word, context, language, pos=pos) for word in (target, lemma)]
    alignment = max(alignments, key=lambda alignment: (alignment.verdict is Verdict.ACCEPTED, alignment.confidence))
    return alignment.start or 0, alignment.end or 0, "+".join(alignment.methods), alignment.confidence
