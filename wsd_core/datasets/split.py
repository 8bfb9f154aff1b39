"""The split step. It uses seeded hashes of the content, so that an edit to the lexicon moves few other rows.

The salts "lemma", "context", "anchor" and "home" are part of those hashes: changing one changes every split.
"""

from functools import partial
from typing import NamedTuple

import pandas as pd

from wsd_core.datasets.rejects import Reason, partition_rejects
from wsd_core.hashing import hash_to_unit_interval
from wsd_core.languages.language import Language
from wsd_core.settings import SPLITS, SplitSettings
from wsd_core.tables import compute_membership_mask, map_unique_texts

_SPLIT_INDEX = {name: index for index, name in enumerate(SPLITS)}


class SplitResult(NamedTuple):
    examples: pd.DataFrame
    """Has the column `split`."""
    rejects: pd.DataFrame


def split(examples: pd.DataFrame, settings: SplitSettings | None = None) -> SplitResult:
    """Assign each of `examples` to a split, and reject those whose context or template is in another split."""
    settings = settings or SplitSettings()
    assign_split = _split_by_lemma if settings.method == "unseen-lemmas" else _split_within_senses
    rows = pd.DataFrame({name: remove_spaces(examples[name]) for name in ("split_key", "context_key", "template_key")})
    rows["template_key"] = rows["template_key"].where(rows["template_key"] != "", rows["context_key"])
    rows["split"] = assign_split(rows.assign(sense_id=examples["sense_id"]), settings)
    if has_given_split(examples):
        rows["split"] = _apply_given_split(rows.assign(given_split=examples["given_split"]))
        find_leaks = _find_given_split_leaks
    else:
        find_leaks = partial(_find_leaks, seed=settings.seed)
    is_leak = find_leaks(rows, "template_key")
    is_leak |= find_leaks(rows[~is_leak], "context_key").reindex(rows.index, fill_value=False)
    return SplitResult(
        *partition_rejects(examples.assign(split=rows["split"]), {Reason.CONTEXT_IN_OTHER_SPLIT: is_leak})
    )


def has_given_split(examples: pd.DataFrame) -> bool:
    """Return True if a source assigns any of `examples` to a split."""
    return bool((examples["given_split"] != "").any())


def _apply_given_split(rows: pd.DataFrame) -> pd.Series:
    """Return `given_split`. A blank follows its lemma, or else is training.

    If no row is given as dev, the training rows whose hashed `split` is dev become dev, since training needs some.
    """
    given_index = rows["given_split"].map(_SPLIT_INDEX)
    split_index = given_index.fillna(given_index.groupby(rows["split_key"]).transform("max")).fillna(0)
    names = split_index.map(dict(enumerate(SPLITS))).astype("str")
    return names if (names == "dev").any() else names.mask((names == "train") & (rows["split"] == "dev"), "dev")


def _find_given_split_leaks(rows: pd.DataFrame, column: str) -> pd.Series:
    """Mark the rows whose value in `column` also occurs in a later split. Test is the last, and loses no row."""
    split_index = rows["split"].map(_SPLIT_INDEX)
    return split_index < split_index.groupby(rows[column]).transform("max")


def _find_leaks(rows: pd.DataFrame, column: str, seed: int) -> pd.Series:
    """Mark the rows whose value in `column` belongs to another split: that of its lemma with the lowest hash."""
    priority = hash_to_unit_interval(rows[column] + "\t" + rows["split_key"], seed, "home")
    owner_split = rows.loc[priority.sort_values(kind="stable").index].groupby(column)["split"].transform("first")
    return rows["split"] != owner_split.reindex(rows.index)


def remove_spaces(keys: pd.Series) -> pd.Series:
    """Return `keys` without spaces, since "flat-bottomed" in training would leak "flatbottomed" in test."""
    return keys.str.replace(" ", "")


def split_by_text(contexts: pd.Series, language: Language, seed: int, *, dev: float, test: float = 0) -> pd.Series:
    """Return a split for each of `contexts`, by its hash. Changing `test` does not change the dev set."""
    hashes = hash_to_unit_interval(remove_spaces(map_unique_texts(contexts, language.compute_source_key)), seed)
    return (
        pd.Series("train", index=hashes.index, dtype="str").mask(hashes < dev, "dev").mask(hashes >= 1 - test, "test")
    )


def assign_splits(hashes: pd.Series, dev: float, test: float) -> pd.Series:
    """Return a split for each of `hashes`, which are in [0, 1). `dev` and `test` are the shares of those splits."""
    # Dev and test take opposite ends of the interval, so that changing one share does not change the other set.
    return (
        pd.Series("train", index=hashes.index, dtype="str").mask(hashes < test, "test").mask(hashes >= 1 - dev, "dev")
    )


def _split_by_lemma(examples: pd.DataFrame, settings: SplitSettings) -> pd.Series:
    return assign_splits(
        hash_to_unit_interval(examples["split_key"], settings.seed, "lemma"), settings.dev, settings.test
    )


def _split_within_senses(examples: pd.DataFrame, settings: SplitSettings) -> pd.Series:
    """Return splits that keep one context of each sense in training, and sample dev and test from the others."""
    contexts = examples["template_key"]
    by_priority = examples.loc[
        hash_to_unit_interval(contexts, settings.seed, "anchor").sort_values(kind="stable").index
    ]
    is_eligible = ~compute_membership_mask(contexts, by_priority.drop_duplicates("sense_id")["template_key"])
    held_out_share = settings.dev + settings.test
    scale = min(1 / is_eligible.mean(), 1 / held_out_share) if is_eligible.any() and held_out_share else 0.0
    splits = assign_splits(
        hash_to_unit_interval(contexts, settings.seed, "context"), settings.dev * scale, settings.test * scale
    )
    return splits.where(is_eligible, "train")
