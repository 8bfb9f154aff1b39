"""Word-in-context pairs from a gloss dataset: two contexts of one lemma, true if they share a sense."""

import pandas as pd

from wsd_core.hashing import compute_content_ids, hash_to_unit_interval
from wsd_core.tables import compute_row_membership_mask
from wsd_core.wic.uses import SIDES

INPUT_COLUMNS = ["lemma", "pos", "context_id", "context", "target_start", "target_end", "sense_id", "label", "source"]
_GROUP_COLUMNS = ["split", "lemma", "pos"]
_SIDE_COLUMN_NAMES = {"context_id": "origin", "context": "context", "target_start": "start", "target_end": "end"}
# A context is paired with this many of the following ones, so the work is linear in a lemma's context count.
_NEIGHBOUR_COUNT = 3


def make_wic_pairs(
    pairs: pd.DataFrame, language: str, *, pairs_per_lemma: int, max_train_pairs: int = 0, seed: int = 0
) -> pd.DataFrame:
    """Return equally many true and false pairs in each split, from the gloss dataset `pairs`.

    A lemma has at most `pairs_per_lemma` in each split. Training has at most `max_train_pairs`, unless that is 0.
    """
    true_pairs = pairs[pairs["label"] & (pairs["target_end"] > pairs["target_start"])]
    uses = true_pairs.sort_values("sense_id").drop_duplicates("context_id")
    uses = uses.loc[hash_to_unit_interval(uses["context_id"], seed).sort_values(kind="stable").index].reset_index(
        drop=True
    )
    rank_in_sense = uses.groupby([*_GROUP_COLUMNS, "sense_id"]).cumcount()
    # Sorting by `rank_in_sense` interleaves the senses, so that even rare ones occur in false pairs.
    groups = (
        uses.groupby([*_GROUP_COLUMNS, "sense_id"]),
        uses.loc[rank_in_sense.sort_values(kind="stable").index].groupby(_GROUP_COLUMNS),
    )
    partner_ids = [
        group["context_id"].shift(-distance).dropna() for group in groups for distance in range(1, _NEIGHBOUR_COUNT + 1)
    ]
    second_ids = pd.concat(partner_ids)
    ids = pd.DataFrame({"a": uses["context_id"].loc[second_ids.index].array, "b": second_ids.array})
    is_sorted = ids["a"] < ids["b"]
    sorted_ids = {"low": ids["a"].where(is_sorted, ids["b"]), "high": ids["b"].where(is_sorted, ids["a"])}
    ids = ids[~pd.DataFrame(sorted_ids).duplicated()]

    uses_by_id = uses.set_index("context_id", drop=False)
    sides = [
        uses_by_id.loc[ids[column], list(_SIDE_COLUMN_NAMES)].set_axis(
            [f"{name}{side}" for name in _SIDE_COLUMN_NAMES.values()], axis="columns"
        )
        for side, column in zip(SIDES, "ab", strict=True)
    ]
    tables = [uses_by_id.loc[ids["a"], [*_GROUP_COLUMNS, "source"]], *sides]
    candidates = pd.concat([table.reset_index(drop=True) for table in tables], axis="columns")
    candidates = candidates[candidates["context1"] != candidates["context2"]]
    candidates = candidates.assign(
        label=_have_shared_sense(candidates, true_pairs),
        pair_id=compute_content_ids(candidates[["origin1", "origin2"]]),
    )
    return _sample_balanced_pairs(candidates, pairs_per_lemma, max_train_pairs, seed).assign(
        language1=language, language2=language, ranges1="", ranges2=""
    )


def _have_shared_sense(candidates: pd.DataFrame, true_pairs: pd.DataFrame) -> pd.Series:
    senses = true_pairs[["context_id", "sense_id"]]
    origins = candidates[["origin1", "origin2"]].reset_index(names="row")
    first_senses = origins.merge(senses, left_on="origin1", right_on="context_id")
    is_shared = compute_row_membership_mask(
        first_senses.assign(context_id=first_senses["origin2"]), senses, ["context_id", "sense_id"]
    )
    return pd.Series(candidates.index.isin(first_senses["row"][is_shared]), index=candidates.index)


def _sample_balanced_pairs(pairs: pd.DataFrame, pairs_per_lemma: int, max_train_pairs: int, seed: int) -> pd.DataFrame:
    pairs = pairs.assign(
        rank=pairs.groupby([*_GROUP_COLUMNS, "label"]).cumcount(), hash=hash_to_unit_interval(pairs["pair_id"], seed)
    )
    pairs = pairs[2 * pairs["rank"] < pairs_per_lemma]
    # Prefer lemmas with both labels, because a model can classify the others by the lemma alone.
    pairs = pairs.assign(has_one_label=pairs.groupby([*_GROUP_COLUMNS, "rank"])["label"].transform("size") == 1)
    pairs = pairs.sort_values(["has_one_label", "rank", "hash"])
    true_counts = pairs.groupby("split")["label"].transform("sum")
    max_per_label = true_counts.clip(upper=pairs.groupby("split")["label"].transform("size") - true_counts)
    if max_train_pairs:
        max_per_label = max_per_label.mask(pairs["split"] == "train", max_per_label.clip(upper=max_train_pairs // 2))
    kept = pairs[pairs.groupby(["split", "label"]).cumcount() < max_per_label]
    kept = kept.drop(columns=["rank", "hash", "has_one_label"])
    return kept.sort_values(["lemma", "pos", "pair_id"], ignore_index=True)
