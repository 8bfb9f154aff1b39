"""Compare models on one test set: mean and standard deviation over seeds, and a paired test against the first."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import pandas as pd

from wsd_core.errors import InputError
from wsd_core.scoring.evaluate import Metrics
from wsd_core.scoring.language_check import LanguageMismatch
from wsd_core.scoring.outcomes import Difference, compute_differences, compute_intervals


class ScoredRun(NamedTuple):
    setting: dict[str, str]
    """The settings that identify the system. Runs with equal `setting` are seeds of one system."""
    metrics: Metrics
    outcomes: pd.DataFrame


class MeanAndDeviation(TypedDict):
    mean: float
    sd: float | None
    """The sample standard deviation, or None for a single run."""


class SystemComparison(TypedDict):
    setting: dict[str, str]
    task: str
    runs: int
    pair_accuracies: list[float]
    pair_interval: list[float] | None
    """The 95% confidence interval of the mean of `pair_accuracies`."""
    contexts_seen_in_training: int
    language_mismatch: LanguageMismatch | None
    figures: dict[str, MeanAndDeviation]
    gain: dict[str, Difference]
    """The difference from the first system, by metric."""


def compare_runs(runs: Sequence[ScoredRun]) -> list[SystemComparison]:
    key_columns = ["context_id", "pairs"]
    if not all(run.outcomes[key_columns].equals(runs[0].outcomes[key_columns]) for run in runs):
        raise InputError("These scores are from different test sets. Score the models on one dataset to compare them.")
    systems: dict[str, list[ScoredRun]] = {}
    for run in runs:
        systems.setdefault(str(run.setting), []).append(run)
    mean_outcomes = [_average_outcomes(seed_runs) for seed_runs in systems.values()]
    return [
        SystemComparison(
            setting=seed_runs[0].setting,
            task=seed_runs[0].metrics.get("task", "gloss"),
            runs=len(seed_runs),
            pair_accuracies=[_extract_summary_metrics(run.metrics)["pair_accuracy"] for run in seed_runs],
            pair_interval=compute_intervals(
                system_outcomes["lemma"], [system_outcomes["pairs_right"]], [system_outcomes["pairs"]]
            )[0],
            contexts_seen_in_training=max(run.metrics["contexts_seen_in_training"] for run in seed_runs),
            language_mismatch=seed_runs[0].metrics.get("language_mismatch"),
            figures=_aggregate_seeds([_extract_summary_metrics(run.metrics) for run in seed_runs]),
            gain={} if system_outcomes is mean_outcomes[0] else compute_differences(system_outcomes, mean_outcomes[0]),
        )
        for seed_runs, system_outcomes in zip(systems.values(), mean_outcomes, strict=True)
    ]


def _average_outcomes(seed_runs: list[ScoredRun]) -> pd.DataFrame:
    columns = ("sense_right", "pairs_right")
    return seed_runs[0].outcomes.assign(
        **{name: sum(run.outcomes[name] for run in seed_runs) / len(seed_runs) for name in columns}
    )


def _extract_summary_metrics(metrics: Metrics) -> dict[str, float]:
    model, ambiguous_subset = metrics["subsets"]["all"]["systems"]["model"], metrics["subsets"].get("ambiguous")
    summary = {"pair_accuracy": model["pair_accuracy"]}
    for label, class_metrics in (("true", model["true"]), ("false", model["false"])):
        summary |= {f"{label}_{name}": class_metrics[name] for name in ("precision", "recall", "f1")}
    if ambiguous_subset:
        summary["sense_accuracy"] = ambiguous_subset["systems"]["model"]["sense_accuracy"] or 0.0
    return summary


def _aggregate_seeds(summaries: list[dict[str, float]]) -> dict[str, MeanAndDeviation]:
    values_by_name = {name: [summary[name] for summary in summaries] for name in summaries[0]}
    return {
        name: MeanAndDeviation(mean=statistics.fmean(values), sd=statistics.stdev(values) if len(values) > 1 else None)
        for name, values in values_by_name.items()
    }
