"""Cleaning, splitting, extension and audit of word-in-context datasets."""

from typing import Any

import pandas as pd

from wsd_core.datasets.lemmas import get_split_keys
from wsd_core.datasets.rejects import Reason, partition_rejects
from wsd_core.datasets.split import assign_splits
from wsd_core.errors import AuditError, InputError
from wsd_core.hashing import hash_to_unit_interval
from wsd_core.languages.language import Language
from wsd_core.settings import SPLITS, SplitSettings
from wsd_core.sources.cells import extract_headword
from wsd_core.tables import compute_membership_mask, map_unique_texts
from wsd_core.wic.pairs import compute_sentence_keys, find_misplaced_targets, get_language_pairs
from wsd_core.wic.uses import SIDES, concat_contexts

_NO_PAIRS_HINT = "A table needs rows, and a lexicon needs senses with two examples and lemmas with two senses."
type PairsAndRejects = tuple[pd.DataFrame, pd.DataFrame]


def clean_and_split_pairs(pairs: pd.DataFrame, language: Language, settings: SplitSettings) -> PairsAndRejects:
    """Clean a user's table. Its `split` column is kept, and without one the lemma's hash assigns the split."""
    read_rejects, pairs = pairs[pairs["reason"] != ""], pairs[pairs["reason"] == ""]
    split_keys = get_split_keys(map_unique_texts(pairs["lemma"], extract_headword), language)
    hashed_splits = assign_splits(
        hash_to_unit_interval(split_keys, settings.seed, "lemma"), settings.dev, settings.test
    )
    if (pairs["split"] == "").all():
        pairs = pairs.assign(split=hashed_splits)
    elif not (pairs["split"] == "dev").any():
        pairs = pairs.assign(split=pairs["split"].mask((pairs["split"] == "train") & (hashed_splits == "dev"), "dev"))
    pairs, unlabelled = partition_rejects(pairs, {Reason.NO_LABEL: pairs["label"].isna() & (pairs["split"] != "test")})
    pairs, duplicate_rejects = deduplicate_pairs(pairs)
    if len(duplicate_ids := pairs[pairs["pair_id"].duplicated()]):
        pair_id, row = duplicate_ids[["pair_id", "row"]].iloc[0]
        raise InputError(f"Row {row} repeats the id {pair_id!r}. Change it, or ignore the ids with --column pair_id=")
    return pairs, pd.concat([read_rejects, unlabelled, duplicate_rejects]).sort_index()


def deduplicate_pairs(pairs: pd.DataFrame) -> PairsAndRejects:
    """Reject the `pairs` that have conflicting labels, leak a sentence between splits, or are duplicates."""
    sentence_keys = compute_sentence_keys(pairs)
    pair_keys = _compute_pair_keys(pairs, sentence_keys)
    is_same_use = (pairs["context1"] == pairs["context2"]) & (pairs["start1"] == pairs["start2"])
    is_conflicting = _has_both_labels(pairs, pair_keys) | (is_same_use & ~pairs["label"].fillna(True).astype(bool))
    rules = {Reason.CONFLICTING_LABEL: is_conflicting, Reason.CONTEXT_IN_OTHER_SPLIT: _find_leaks(pairs, sentence_keys)}
    pairs, invalid_pairs = partition_rejects(pairs, rules)
    pairs, duplicates = partition_rejects(pairs, {Reason.DUPLICATE: pair_keys.loc[pairs.index].duplicated()})
    return pairs, pd.concat([invalid_pairs, duplicates])


def _has_both_labels(pairs: pd.DataFrame, pair_keys: pd.Series) -> pd.Series:
    return (pairs["label"].groupby(pair_keys).transform("nunique") > 1).astype(bool)


def extend_training_pairs(pairs: pd.DataFrame, extra_pairs: pd.DataFrame) -> PairsAndRejects:
    """Add `extra_pairs` to the training split of `pairs`, rejecting duplicates and those with a held-out sentence."""
    columns = [name for name in pairs.columns if not name.startswith("paraphrase")]
    all_pairs = pd.concat([pairs[columns], extra_pairs.assign(split="train")[columns]], ignore_index=True)
    all_pairs = all_pairs.astype({"label": "boolean"})
    is_new, sentence_keys = pd.Series(all_pairs.index >= len(pairs)), compute_sentence_keys(all_pairs)
    is_duplicate = all_pairs["pair_id"].duplicated() | _compute_pair_keys(all_pairs, sentence_keys).duplicated()
    rules = {
        Reason.CONTEXT_IN_OTHER_SPLIT: is_new & _find_leaks(all_pairs, sentence_keys),
        Reason.DUPLICATE: is_new & is_duplicate,
    }
    return partition_rejects(all_pairs, rules)


def _find_leaks(pairs: pd.DataFrame, sentence_keys: pd.DataFrame) -> pd.Series:
    """Return a mask of the `pairs` with a sentence in a later split. Test is the last, and loses no pair."""
    is_leak = pd.Series(False, index=pairs.index)
    for split_index, split in enumerate(SPLITS[:-1]):
        later_rows = sentence_keys[pairs["split"].isin(SPLITS[split_index + 1 :])]
        later_keys = pd.concat([later_rows[side] for side in SIDES])
        for side in SIDES:
            is_leak |= (pairs["split"] == split) & compute_membership_mask(sentence_keys[side], later_keys)
    return is_leak


def _compute_pair_keys(pairs: pd.DataFrame, sentence_keys: pd.DataFrame) -> pd.Series:
    """Return keys that are equal for pairs with the same two uses, in either order."""
    first, second = (sentence_keys[side] + "\t" + pairs[f"start{side}"].astype("str") for side in SIDES)
    return (first + "\t" + second).where(first < second, second + "\t" + first)


def describe_dataset(pairs: pd.DataFrame, reject_counts: dict[Any, int], *, published: bool) -> dict[str, Any]:
    """Return the manifest details of `pairs`: statistics and audit results.

    A failed check raises AuditError, unless the dataset is a `published` benchmark: then it is listed in `findings`.
    """
    if pairs.empty:
        cause = "Rejected: " + ", ".join(f"{count:,} {reason}" for reason, count in reject_counts.items()) + "."
        raise InputError(f"There is no usable word-in-context pair. {cause if reject_counts else _NO_PAIRS_HINT}")
    sentence_keys = compute_sentence_keys(pairs)
    pair_keys = _compute_pair_keys(pairs, sentence_keys)
    failure_masks = {
        "no sentence in two splits": _find_leaks(pairs, sentence_keys),
        "no pair both true and false": _has_both_labels(pairs, pair_keys),
        "no pair twice": pair_keys.duplicated() | pairs["pair_id"].duplicated(),
    }
    if published:  # In other datasets, a pair with such offsets has been corrected or rejected.
        failure_masks["every target's offsets on its lemma"] = find_misplaced_targets(pairs)
    findings = [
        f'{int(mask.sum()):,} pairs break "{name}", such as {pairs["pair_id"][mask].iloc[0]}.'
        for name, mask in failure_masks.items()
        if mask.any()
    ]
    if findings and not published:
        raise AuditError("The dataset failed its audit and was not published. " + " ".join(findings))
    splits = {
        name: {
            "true_pairs": int(rows["label"].sum()),
            "false_pairs": int((~rows["label"]).sum()),
            "languages": sorted(get_language_pairs(rows).unique()),
        }
        for name in SPLITS
        for rows in [pairs[pairs["split"] == name]]
    }
    return {
        "task": "wic",
        "rejects": reject_counts,
        "statistics": {
            "lemmas": pairs["lemma"].nunique(),
            "contexts": concat_contexts(pairs).nunique(),
            "pairs": len(pairs),
            "splits": splits,
        },
        "pairs_by_source": pairs["source"].value_counts().to_dict(),
        "audit": [name for name, mask in failure_masks.items() if not mask.any()],
        **({"findings": findings} if published else {}),
    }
