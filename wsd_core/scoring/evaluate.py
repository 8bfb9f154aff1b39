"""Evaluate a gloss model and its baselines: on the test set, on its harder subsets, and by type of word."""

from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd

from wsd_core.datasets.split import remove_spaces
from wsd_core.hashing import compute_content_id
from wsd_core.languages.language import Language
from wsd_core.scoring.all_words import AllWordsMetrics
from wsd_core.scoring.baselines import SystemPredictions, compute_word_overlap, predict_baselines, predict_top_sense
from wsd_core.scoring.language_check import LanguageMismatch
from wsd_core.scoring.metrics import PairMetrics, compute_pair_metrics, is_ambiguous
from wsd_core.scoring.outcomes import Difference, compute_differences, compute_intervals, compute_outcomes
from wsd_core.tables import compute_membership_mask, map_unique_texts

_SENSE_COUNT_BINS = {"2": 2, "3": 3, "4-5": 5, "6-10": 10, "11 or more": np.inf}
_CONTEXT_LENGTH_BINS = {"1-2": 2, "3-4": 4, "5-8": 8, "9-16": 16, "17-32": 32, "33 or more": np.inf}


class SystemMetrics(PairMetrics):
    sense_accuracy: float | None
    sense_interval: list[float] | None
    pair_interval: list[float] | None


class SubsetMetrics(TypedDict):
    contexts: int
    pairs: int
    systems: dict[str, SystemMetrics]


class GroupMetrics(TypedDict):
    contexts: int
    sense_accuracy: dict[str, float]


class Metrics(TypedDict):
    contexts_seen_in_training: int
    subsets: dict[str, SubsetMetrics]
    breakdowns: dict[str, dict[str, GroupMetrics]]
    confusion: dict[str, dict[str, int]]
    """The model's pair counts, by gold label and then by predicted label."""
    gains: dict[str, dict[str, Difference]]
    """The model's difference from each baseline."""
    language_mismatch: NotRequired[LanguageMismatch | None]
    all_words: NotRequired[dict[str, AllWordsMetrics]]
    task: NotRequired[str]
    accuracy: NotRequired[float]
    rejected: NotRequired[int]
    """`task`, `accuracy` and `rejected` are present only for the word-in-context task."""


def hash_training_texts(train: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Return hashes of the contexts and glosses in `train`, for detecting leakage into any test set."""

    def hash_column(kind: str) -> pd.DataFrame:
        keys = map_unique_texts(train[kind].drop_duplicates(), language.compute_source_key)
        return pd.DataFrame({"kind": kind, "text_id": map_unique_texts(remove_spaces(keys), compute_content_id)})

    return pd.concat(map(hash_column, ("context", "gloss"))).drop_duplicates()


def evaluate_gloss_predictions(
    test: pd.DataFrame,
    predictions: dict[str, SystemPredictions],
    *,
    train: pd.DataFrame,
    training_hashes: pd.DataFrame,
    language: Language,
) -> Metrics:
    """Evaluate `predictions` on `test`, with sense frequencies from `train`.

    `training_hashes` is the model's result of `hash_training_texts`.
    """

    def is_seen_in_training(kind: str) -> pd.Series:
        keys, seen_ids = (
            map_unique_texts(test[kind], language.compute_source_key),
            training_hashes["text_id"][training_hashes["kind"] == kind],
        )
        # A stored model may have hashed its texts with their spaces.
        return compute_membership_mask(
            map_unique_texts(remove_spaces(keys), compute_content_id), seen_ids
        ) | compute_membership_mask(map_unique_texts(keys, compute_content_id), seen_ids)

    def is_any_in_context(flags: pd.Series) -> pd.Series:
        return flags.groupby(test["context_id"]).transform("any")

    ambiguous_mask, overlap, model = is_ambiguous(test), compute_word_overlap(test, language), predictions["model"]
    subsets = {
        "all": pd.Series(True, index=test.index),
        "ambiguous": ambiguous_mask,
        "unseen_glosses": ambiguous_mask & ~is_any_in_context(test["label"] & is_seen_in_training("gloss")),
        "no_overlap": ambiguous_mask & ~is_any_in_context(overlap > 0),
    }
    baselines = {name: system for name, system in predictions.items() if name != "model"}
    baselines |= predict_baselines(test, train, overlap)
    systems = {"model": model, "model_choice": predict_top_sense(test, model.scores), **baselines}
    results = {name: compute_outcomes(test, *system) for name, system in systems.items()}
    ranking_baselines = {name: results[name] for name, system in baselines.items() if not system.scores.empty}
    ranking_results = {"model": results["model"], **ranking_baselines}
    label_values = {"true": True, "false": False}
    return Metrics(
        contexts_seen_in_training=test.loc[is_seen_in_training("context"), "context_id"].nunique(),
        subsets={
            name: _compute_subset_metrics(test[rows], systems, results) for name, rows in subsets.items() if rows.any()
        },
        breakdowns=_compute_breakdowns(test[ambiguous_mask], ranking_results, language) if ambiguous_mask.any() else {},
        confusion={
            label: {
                prediction: int(((test["label"] == label_value) & (model.decisions == predicted_value)).sum())
                for prediction, predicted_value in label_values.items()
            }
            for label, label_value in label_values.items()
        },
        gains={name: compute_differences(results["model"], baseline) for name, baseline in ranking_baselines.items()},
    )


def _compute_subset_metrics(
    pairs: pd.DataFrame, systems: dict[str, SystemPredictions], results: dict[str, pd.DataFrame]
) -> SubsetMetrics:
    in_subset = compute_membership_mask(results["model"]["context_id"], pairs["context_id"])
    subset_outcomes, contexts = [table[in_subset] for table in results.values()], results["model"][in_subset]
    correct_counts = [table[column] for column in ("sense_right", "pairs_right") for table in subset_outcomes]
    totals = [total for total in (in_subset[in_subset], contexts["pairs"]) for _ in subset_outcomes]
    intervals = compute_intervals(contexts["lemma"], correct_counts, totals)
    return SubsetMetrics(
        contexts=len(contexts),
        pairs=len(pairs),
        systems={
            name: SystemMetrics(
                sense_accuracy=None if scores.empty else float(100 * subset_outcomes[index]["sense_right"].mean()),
                sense_interval=None if scores.empty else intervals[index],
                pair_interval=intervals[len(subset_outcomes) + index],
                **compute_pair_metrics(pairs["label"], decisions.loc[pairs.index]),
            )
            for index, (name, (scores, decisions)) in enumerate(systems.items())
        },
    )


def _compute_breakdowns(
    pairs: pd.DataFrame, results: dict[str, pd.DataFrame], language: Language
) -> dict[str, dict[str, GroupMetrics]]:
    contexts = pairs.groupby("context_id").agg(pos=("pos", "first"), text=("context", "first"), senses=("pos", "size"))
    credits = pd.DataFrame({name: table.set_index("context_id")["sense_right"] for name, table in results.items()})
    lengths = map_unique_texts(contexts["text"], lambda text: len(language.word.findall(text)), "int64")

    def assign_bins(values: pd.Series, bins: dict[str, float]) -> pd.Series:
        return pd.cut(values, [-1, *bins.values()], labels=list(bins))

    groupings = {
        "pos": contexts["pos"].replace("", "none"),
        "senses": assign_bins(contexts["senses"], _SENSE_COUNT_BINS),
        "context_length": assign_bins(lengths, _CONTEXT_LENGTH_BINS),
    }
    return {
        kind: {
            str(name): GroupMetrics(
                contexts=len(rows),
                sense_accuracy={system: float(100 * rows[system].mean()) for system in results},
            )
            for name, rows in credits.loc[contexts.index].groupby(values, observed=True)
        }
        for kind, values in groupings.items()
    }
