"""Per-context outcomes of a system, with confidence intervals and significance tests.

The contexts of a lemma share its senses and have correlated errors, so the resampling unit is the lemma.
"""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from wsd_core.scoring.metrics import compute_sense_credits

MIN_INTERVAL_LEMMAS = 10
"""With fewer clusters than this, a bootstrap interval is far too narrow, so none is given."""
_BOOTSTRAP_SAMPLE_COUNT = 1_000
_PERMUTATION_COUNT = 10_000
_MAX_BATCH_ELEMENTS = 2_000_000


class Difference(TypedDict):
    points: float
    interval: list[float] | None
    p: float


def compute_outcomes(pairs: pd.DataFrame, scores: pd.Series, decisions: pd.Series) -> pd.DataFrame:
    """Return one row for each context of `pairs`. A decision is a boolean or the probability of true."""
    predicted, label = decisions.astype(float), pairs["label"]
    contexts = pairs.assign(correct=predicted.where(label, 1 - predicted)).groupby("context_id")
    counts = contexts.agg(lemma=("lemma", "first"), pairs=("label", "size"), pairs_right=("correct", "sum"))
    return counts.assign(sense_right=np.nan if scores.empty else compute_sense_credits(pairs, scores)).reset_index()


def compute_intervals(
    lemmas: pd.Series, numerators: Sequence[pd.Series], denominators: Sequence[pd.Series]
) -> list[list[float] | None]:
    """Return the 95% interval of each `numerator / denominator` in percent, or None if there are too few lemmas."""
    bounds = _compute_bootstrap_intervals(lemmas, numerators, denominators)
    # At 0% or 100% accuracy the bootstrap is degenerate, so use the Clopper-Pearson bound over lemmas.
    exact_bound = 100 * 0.025 ** (1 / max(1, lemmas.nunique()))
    replacements = {(100.0, 100.0): [exact_bound, 100.0], (0.0, 0.0): [0.0, 100 - exact_bound]}
    return [interval and replacements.get((interval[0], interval[1]), interval) for interval in bounds]


def _compute_bootstrap_intervals(
    lemmas: pd.Series, numerators: Sequence[pd.Series], denominators: Sequence[pd.Series]
) -> list[list[float] | None]:
    sums = pd.DataFrame(dict(enumerate([*numerators, *denominators]))).groupby(lemmas).sum().to_numpy(dtype=float)
    rng, lemma_count = np.random.default_rng(0), len(sums)
    if lemma_count < MIN_INTERVAL_LEMMAS:
        return [None] * len(numerators)
    samples = (rng.integers(lemma_count, size=lemma_count) for _ in range(_BOOTSTRAP_SAMPLE_COUNT))
    totals = np.array([np.bincount(sample, None, lemma_count) @ sums for sample in samples])
    percentages = 100 * totals[:, : len(numerators)] / totals[:, len(numerators) :]
    bounds: list[list[float] | None] = np.percentile(percentages, [2.5, 97.5], axis=0).T.tolist()
    return bounds


def run_paired_test(lemmas: pd.Series, gains: pd.Series, denominators: pd.Series) -> Difference:
    """Run a two-sided permutation test, paired by lemma, on `gains`: two systems' differences in correct answers."""
    lemma_gains = gains.groupby(lemmas).sum().to_numpy(dtype=float)
    nonzero_gains = lemma_gains[lemma_gains != 0]
    rng, batch_size = np.random.default_rng(0), max(1, _MAX_BATCH_ELEMENTS // max(1, len(nonzero_gains)))
    extreme_count = 0
    for start in range(0, _PERMUTATION_COUNT, batch_size):
        signs = 2.0 * rng.integers(2, size=(min(batch_size, _PERMUTATION_COUNT - start), len(nonzero_gains))) - 1
        extreme_count += int((np.abs(signs @ nonzero_gains) >= abs(nonzero_gains.sum()) - 1e-9).sum())
    return Difference(
        points=float(100 * gains.sum() / denominators.sum()),
        interval=_compute_bootstrap_intervals(lemmas, [gains], [denominators])[0],
        p=(extreme_count + 1) / (_PERMUTATION_COUNT + 1),
    )


def compute_differences(system: pd.DataFrame, baseline: pd.DataFrame) -> dict[str, Difference]:
    """Return the gain of `system` over `baseline` in pair accuracy, and in sense accuracy on ambiguous words."""
    gains = system[["sense_right", "pairs_right"]] - baseline[["sense_right", "pairs_right"]]
    ambiguous_mask = system["pairs"] > 1
    differences = {"pair_accuracy": run_paired_test(system["lemma"], gains["pairs_right"], system["pairs"])}
    if ambiguous_mask.any():
        differences["sense_accuracy"] = run_paired_test(
            system["lemma"][ambiguous_mask], gains["sense_right"][ambiguous_mask], ambiguous_mask[ambiguous_mask]
        )
    return differences
