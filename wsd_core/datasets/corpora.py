"""Datasets from sense-tagged corpora: each tagged word is paired with the glosses of its WordNet senses."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from wsd_core.datasets.pairs import make_encoded_pairs
from wsd_core.datasets.rejects import Reason, partition_rejects
from wsd_core.datasets.split import split_by_text
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_ids
from wsd_core.languages.language import Language
from wsd_core.settings import PairSettings, SplitSettings
from wsd_core.sources.corpus import Corpus
from wsd_core.tables import build_table_from_rows, compute_row_membership_mask, map_unique_texts

SKIPPED_CHECKS = ("held-out senses are in training", "no pair both true and false", "no pair twice")
"""Audit checks that do not apply: a corpus tags many words of one sentence, and WordNet repeats some glosses."""
_WORD_COLUMNS = ["lemma", "pos"]
_COLUMN_TYPES = {
    **dict.fromkeys(("source", "split", "source_ref", "lemma", "pos", "sense_id", "context"), "str"),
    **dict.fromkeys(("target_start", "target_end"), "int32"),
}


class CorpusDataset(NamedTuple):
    pairs: pd.DataFrame
    """The text columns are dictionary-encoded."""
    rejects: pd.DataFrame


def build_sense_inventory(wordnet: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Return all senses of `wordnet`, uncleaned, as the benchmarks assume. `sense_id` is the WordNet sense key."""
    senses = wordnet.drop(columns="source_context").drop_duplicates("source_ref", ignore_index=True)
    senses = senses.assign(
        source="wordnet",
        sense_id=senses["source_ref"],
        lemma=senses["source_lemma"].str.lower(),
        gloss=senses["source_gloss"],
        gloss_key=map_unique_texts(senses["source_gloss"], language.compute_source_key),
    )
    return senses.assign(sense_rank=senses.groupby(_WORD_COLUMNS).cumcount() + 1)


def build_corpus_dataset(
    corpora: Sequence[Corpus],
    senses: pd.DataFrame,
    language: Language,
    split_settings: SplitSettings,
    pair_settings: PairSettings,
) -> CorpusDataset:
    """Pair the tagged words of `corpora` with `senses`. A split that has no corpus is sampled from training."""
    rows = build_table_from_rows((row for corpus in corpora for row in _iterate_rows(corpus)), _COLUMN_TYPES)
    rows = rows.assign(
        context_id=rows["source"] + ":" + rows["source_ref"],
        entry_id=compute_content_ids(rows[["source", "source_ref", "sense_id"]]),
        source_lemma=rows["lemma"],
        source_gloss=rows["sense_id"],
        source_context=rows["context"],
        source_start=rows["target_start"],
        source_end=rows["target_end"],
        methods="given",
        confidence=1.0,
        template="",
    )
    examples, rejects = partition_rejects(
        rows, {Reason.UNKNOWN_SENSE: ~compute_row_membership_mask(rows, senses, [*_WORD_COLUMNS, "sense_id"])}
    )
    if len(held_out_rejects := rejects[rejects["split"] != "train"]):
        first_reject = held_out_rejects.iloc[0]
        raise InputError(
            f"{len(held_out_rejects):,} gold keys of {first_reject['source']} are no senses of their words in "
            f"WordNet 3.0, such as {first_reject['sense_id']} for the {first_reject['pos']} {first_reject['lemma']!r} "
            f"in {first_reject['source_ref']}."
        )
    given_splits = {corpus.split for corpus in corpora}
    shares = {name: 0.0 if name in given_splits else getattr(split_settings, name) for name in ("dev", "test")}
    hashed_splits = split_by_text(examples["context"], language, split_settings.seed, **shares)
    examples = examples.assign(split=examples["split"].mask(examples["split"] == "train", hashed_splits))
    return CorpusDataset(make_encoded_pairs(examples, senses, pair_settings), rejects)


def _iterate_rows(corpus: Corpus) -> Iterator[tuple[object, ...]]:
    name, is_empty = corpus.credit.name, True
    for tag, *context_and_span in corpus.uses:
        is_empty = False
        for key in dict.fromkeys(tag.keys):
            yield name, corpus.split, tag.instance, tag.lemma.replace("_", " "), tag.pos, key, *context_and_span
    if is_empty:
        raise InputError(f"{name} has no tagged word. Check that it is the right file.")
