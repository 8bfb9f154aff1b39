"""Context-gloss pairs: true for the senses that list the context, and false for the lemma's other senses."""

from collections.abc import Hashable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wsd_core.datasets.dictionary_encoding import IndexArray, decode_columns, encode_column
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_ids
from wsd_core.settings import PairSettings
from wsd_core.tables import compute_membership_mask

MAX_SENSES = 1_000
MAX_PAIRS = 20_000_000
MAX_CHARACTERS = 5_000_000_000

_WORD_COLUMNS = ["lemma", "pos"]
_CONTEXT_COLUMNS = [
    *_WORD_COLUMNS,
    *("context_id", "context", "target_start", "target_end", "split", "source"),
    *("source_lemma", "source_context", "source_start", "source_end", "methods", "confidence", "template"),
]
_GLOSS_COLUMNS = ["sense_id", "sense_rank", "gloss", "gloss_key", "source_gloss"]
_ENCODED_COLUMNS = (
    *("context", "source_context", "template", "gloss", "gloss_key", "source_gloss"),
    *("lemma", "source_lemma", "pos", "methods", "context_id", "sense_id"),
)
DISPLAY_COLUMNS = ["pair_id", "lemma", "pos", "gloss", "context", "target_start", "target_end", "label"]
"""The columns that a reviewer needs to judge a pair."""
SENSE_COLUMNS = [*_WORD_COLUMNS, *_GLOSS_COLUMNS]
"""The columns of the sense inventory that pairing and the audit read."""


def make_pairs(examples: pd.DataFrame, senses: pd.DataFrame, settings: PairSettings | None = None) -> pd.DataFrame:
    """Return the pairs of all splits. A true pair has the `entry_id` of its example."""
    return decode_columns(make_encoded_pairs(examples, senses, settings or PairSettings()))


def make_encoded_pairs(examples: pd.DataFrame, senses: pd.DataFrame, settings: PairSettings) -> pd.DataFrame:
    """Return the result of `make_pairs` with dictionary-encoded texts, so that each text is in memory once."""
    examples = examples.reset_index(drop=True)
    senses = senses[compute_membership_mask(senses["lemma"], examples["lemma"])].reset_index(drop=True)
    contexts = examples.loc[~examples["context_id"].duplicated(), _CONTEXT_COLUMNS]
    check_size_limits(contexts, senses)
    contexts = contexts.sort_values([*_WORD_COLUMNS, "context_id"], ignore_index=True)
    # Join row indices, and look up the texts last.
    word_codes = (
        pd.concat([contexts[_WORD_COLUMNS], senses[_WORD_COLUMNS]])
        .groupby(_WORD_COLUMNS, sort=False)
        .ngroup()
        .to_numpy()
    )
    indices = pd.DataFrame({"word": word_codes[: len(contexts)]}).reset_index(names="context")
    indices = indices.merge(
        senses[["sense_rank"]].assign(word=word_codes[len(contexts) :]).reset_index(names="sense"), on="word"
    )
    if settings.negatives == "with-example":
        # A model can classify a gloss that is always false without reading the context.
        is_in_training = compute_membership_mask(
            senses["sense_id"], examples["sense_id"][examples["split"] == "train"]
        ).to_numpy()
        indices = indices[
            is_in_training[indices["sense"]] | (contexts["split"] != "train").to_numpy()[indices["context"]]
        ]
    # A dictionary may list one example under two senses; then it is true for both.
    true_indices = {
        "context": _get_row_indices(contexts, examples["context_id"]),
        "sense": _get_row_indices(senses, examples["sense_id"]),
    }
    indices = indices.merge(pd.DataFrame(true_indices).reset_index(names="example"), on=list(true_indices), how="left")
    indices = indices.sort_values(["context", "sense_rank"], ignore_index=True)
    context_indices, sense_indices = indices["context"].to_numpy(), indices["sense"].to_numpy()
    pairs = pd.DataFrame(_take_rows(contexts, context_indices) | _take_rows(senses[_GLOSS_COLUMNS], sense_indices))
    entry_ids = examples["entry_id"].array.take(indices["example"].fillna(-1).to_numpy("int64"), allow_fill=True)
    return pairs.assign(
        entry_id=entry_ids,
        label=indices["example"].notna(),
        pair_id=compute_content_ids(pairs[["context_id", "sense_id"]]),
    )


def _get_row_indices(table: pd.DataFrame, ids: pd.Series) -> IndexArray:
    """Return the row index of each of `ids` in the column of `table` with the same name, or -1."""
    indices: IndexArray = pc.index_in(pa.array(ids), pa.array(table[ids.name])).fill_null(-1).to_numpy()
    return indices


def _take_rows(table: pd.DataFrame, indices: IndexArray) -> dict[Hashable, pd.Series]:
    return {
        name: encode_column(column, indices)
        if name in _ENCODED_COLUMNS
        else column.take(indices).reset_index(drop=True)
        for name, column in table.items()
    }


def require_examples(examples: pd.DataFrame, rejects: pd.DataFrame) -> None:
    """Raise InputError, with the counts of the reasons in `rejects`, if `examples` is empty."""
    if examples.empty:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in rejects["reason"].value_counts().items())
        cause = (
            f"Rejected: {reasons}. Check the language and the columns." if reasons else "Its examples are all empty."
        )
        raise InputError(f"The lexicon has no usable example, so there is nothing to pair. {cause}")


def check_size_limits(contexts: pd.DataFrame, senses: pd.DataFrame) -> None:
    """Raise InputError if pairing would exceed MAX_SENSES, MAX_PAIRS or MAX_CHARACTERS. It can run before alignment."""
    context_sizes, gloss_sizes = _measure_texts(contexts, "context"), _measure_texts(senses, "gloss")
    if (gloss_sizes["size"] > MAX_SENSES).any():
        lemma, sense_count = gloss_sizes.nlargest(1, "size")[["lemma", "size"]].iloc[0]
        raise InputError(
            f"The lemma {lemma!r} has {sense_count:,} senses, and the limit is {MAX_SENSES:,}. Check the lemma column."
        )
    word_sizes = context_sizes.merge(gloss_sizes, on=_WORD_COLUMNS, suffixes=("", "_senses"))
    pair_counts = word_sizes["size"] * word_sizes["size_senses"]
    character_counts = word_sizes["sum"] * word_sizes["size_senses"] + word_sizes["sum_senses"] * word_sizes["size"]
    for counts, limit, unit in (
        (pair_counts, MAX_PAIRS, "pairs"),
        (character_counts, MAX_CHARACTERS, "characters of pairs"),
    ):
        if counts.sum() > limit:
            raise InputError(
                f"The lexicon could give {counts.sum():,} {unit}, and the limit is {limit:,}. "
                f"The largest lemma is {word_sizes['lemma'].iloc[int(counts.argmax())]!r}, with {counts.max():,}."
            )


def _measure_texts(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the number of texts (`size`) and their total length (`sum`) in `column`, by lemma and pos."""
    lengths = pa.table(table[_WORD_COLUMNS].assign(length=table[column].str.len().astype("int64")))
    sizes = lengths.group_by(_WORD_COLUMNS, use_threads=False).aggregate([("length", "count"), ("length", "sum")])
    word_sizes: pd.DataFrame = sizes.rename_columns({"length_count": "size", "length_sum": "sum"}).to_pandas()
    return word_sizes
