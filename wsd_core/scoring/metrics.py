"""Pair and sense metrics over a table of pairs."""

from typing import TypedDict

import numpy as np
import pandas as pd


class ClassMetrics(TypedDict):
    precision: float
    recall: float
    f1: float


class PairMetrics(TypedDict):
    pair_accuracy: float
    true: ClassMetrics
    false: ClassMetrics


def compute_pair_metrics(labels: pd.Series, predictions: pd.Series) -> PairMetrics:
    """Return accuracy and per-class metrics, in percent. A prediction is a boolean or the probability of true."""
    gold, predicted = labels.to_numpy(dtype=float), predictions.to_numpy(dtype=float)
    return PairMetrics(
        pair_accuracy=_compute_percentage((gold * predicted + (1 - gold) * (1 - predicted)).sum(), len(gold)),
        true=_compute_class_metrics(gold, predicted),
        false=_compute_class_metrics(1 - gold, 1 - predicted),
    )


def _compute_class_metrics(gold: np.ndarray, predicted: np.ndarray) -> ClassMetrics:
    true_positives = (gold * predicted).sum()
    return ClassMetrics(
        precision=_compute_percentage(true_positives, predicted.sum()),
        recall=_compute_percentage(true_positives, gold.sum()),
        f1=_compute_percentage(2 * true_positives, predicted.sum() + gold.sum()),
    )


def _compute_percentage(count: float, total: float) -> float:
    return float(100 * count / total) if total else 0.0


def is_top_scored(pairs: pd.DataFrame, scores: pd.Series) -> pd.Series:
    """Return whether each of `pairs` has the highest of `scores` in its context."""
    return scores == scores.groupby(pairs["context_id"]).transform("max")


def compute_sense_credits(pairs: pd.DataFrame, scores: pd.Series) -> pd.Series:
    """Return, for each context, the fraction of its top-scored senses that are true: 1 or 0 unless there is a tie."""
    return pairs.loc[is_top_scored(pairs, scores), ["context_id", "label"]].groupby("context_id")["label"].mean()


def compute_sense_accuracy(pairs: pd.DataFrame, scores: pd.Series) -> float:
    return float(100 * compute_sense_credits(pairs, scores).mean())


def is_ambiguous(pairs: pd.DataFrame) -> pd.Series:
    """Return whether each pair's context has two or more candidate senses."""
    return pairs.groupby("context_id")["label"].transform("size") > 1


def find_best_threshold(labels: pd.Series, scores: pd.Series) -> float:
    """Return the threshold that maximises the accuracy of `scores > threshold` against `labels`."""
    gains = (1 - 2 * labels.astype(int)).groupby(scores.to_numpy(dtype=float)).sum()
    unique_scores = gains.index.to_numpy()
    thresholds = np.concatenate(
        [[unique_scores[0] - 1], (unique_scores[:-1] + unique_scores[1:]) / 2, [unique_scores[-1]]]
    )
    return float(thresholds[np.concatenate([[0], gains.cumsum()]).argmax()])
