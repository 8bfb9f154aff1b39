"""Evaluate word-in-context predictions, with the same result types as the gloss task."""

from typing import Any

import pandas as pd

from wsd_core.hashing import compute_content_id
from wsd_core.scoring.evaluate import Metrics, SubsetMetrics, SystemMetrics
from wsd_core.scoring.metrics import compute_pair_metrics
from wsd_core.scoring.outcomes import compute_differences, compute_intervals
from wsd_core.tables import compute_membership_mask, map_unique_texts
from wsd_core.wic.pairs import compute_sentence_keys, get_language_pairs
from wsd_core.wic.uses import SIDES

_MAX_ERROR_COUNT = 25


def hash_training_texts(train: pd.DataFrame) -> pd.DataFrame:
    keys = compute_sentence_keys(train)
    unique_texts = pd.concat([keys[side] for side in SIDES]).drop_duplicates()
    return pd.DataFrame({"kind": "context", "text_id": map_unique_texts(unique_texts, compute_content_id)})


def compute_outcomes(pairs: pd.DataFrame, predictions: pd.Series) -> pd.DataFrame:
    """Return one row for each of `pairs`, in the schema of gloss outcomes. `context_id` is the pair's id."""
    credits = predictions.astype(float).where(pairs["label"].astype(bool), 1 - predictions.astype(float))
    columns = {"context_id": pairs["pair_id"], "lemma": pairs["lemma"], "pairs": 1}
    return pd.DataFrame(columns | {"sense_right": credits, "pairs_right": credits})


def evaluate_wic_predictions(
    test: pd.DataFrame, predictions: dict[str, pd.Series], training_hashes: pd.DataFrame
) -> Metrics:
    """Evaluate `predictions` on the labelled pairs of `test`. `training_hashes` is from `hash_training_texts`."""
    keys = compute_sentence_keys(test)
    texts = pd.concat([keys[side] for side in SIDES]).drop_duplicates()
    leaked_count = int(
        compute_membership_mask(map_unique_texts(texts, compute_content_id), training_hashes["text_id"]).sum()
    )
    pairs = test[test["label"].notna()].astype({"label": bool})
    if pairs.empty:
        return Metrics(
            task="wic", contexts_seen_in_training=leaked_count, subsets={}, breakdowns={}, confusion={}, gains={}
        )
    predictions = predictions | {
        "chance": pd.Series(0.5, index=test.index),
        "always_false": pd.Series(False, index=test.index),
    }
    subsets = {"all": pairs}
    for groups in (get_language_pairs(pairs), pairs["pos"]):
        subsets |= {str(name): rows for name, rows in pairs.groupby(groups) if name and len(rows) < len(pairs)}
    outcomes_by_system = {
        name: compute_outcomes(pairs, predicted.loc[pairs.index]) for name, predicted in predictions.items()
    }
    predicted = predictions["model"].loc[pairs.index]
    return Metrics(
        task="wic",
        accuracy=float(100 * outcomes_by_system["model"]["pairs_right"].mean()),
        contexts_seen_in_training=leaked_count,
        subsets={
            name: _compute_subset_metrics(rows, predictions, outcomes_by_system) for name, rows in subsets.items()
        },
        breakdowns={},
        confusion={
            str(label).lower(): {
                str(prediction).lower(): int(((pairs["label"] == label) & (predicted == prediction)).sum())
                for prediction in (True, False)
            }
            for label in (True, False)
        },
        gains={
            name: compute_differences(outcomes_by_system["model"], system_outcomes)
            for name, system_outcomes in outcomes_by_system.items()
            if name != "model"
        },
    )


def _compute_subset_metrics(
    pairs: pd.DataFrame, predictions: dict[str, pd.Series], outcomes_by_system: dict[str, pd.DataFrame]
) -> SubsetMetrics:
    subset_outcomes = [system_outcomes.loc[pairs.index] for system_outcomes in outcomes_by_system.values()]
    intervals = compute_intervals(
        pairs["lemma"],
        [table["pairs_right"] for table in subset_outcomes],
        [table["pairs"] for table in subset_outcomes],
    )
    systems = {
        name: SystemMetrics(
            **compute_pair_metrics(pairs["label"], predicted.loc[pairs.index]),
            sense_accuracy=None,
            sense_interval=None,
            pair_interval=interval,
        )
        for (name, predicted), interval in zip(predictions.items(), intervals, strict=True)
    }
    return SubsetMetrics(
        contexts=pd.concat([pairs["context1"], pairs["context2"]]).nunique(), pairs=len(pairs), systems=systems
    )


def find_worst_errors(pairs: pd.DataFrame, probabilities: pd.Series) -> list[dict[str, Any]]:
    """Return the most confident wrong predictions, at most one for each lemma."""
    rows = pairs.assign(probability=probabilities)[pairs["label"].notna()].astype({"label": bool})
    rows = rows.assign(gold_probability=rows["probability"].where(rows["label"], 1 - rows["probability"]))
    errors = rows[rows["gold_probability"] < 0.5].sort_values("gold_probability", kind="stable")
    worst = errors.drop_duplicates("lemma").head(_MAX_ERROR_COUNT)
    return [{str(name): value for name, value in row.items()} for row in worst.to_dict("records")]
