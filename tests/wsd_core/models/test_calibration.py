import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from wsd_core.models.wic_task import fit_threshold_and_scale

INITIAL_SCALE = 10.0
SCALE_GRID = np.geomspace(1, 300, 41)


def solve_threshold(scores, labels, scale):
    """At the maximum likelihood, the mean probability equals the fraction of true labels."""
    return brentq(lambda threshold: expit(scale * (scores - threshold)).mean() - labels.mean(), -10, 10)


def compute_objective(scores, labels, threshold, scale):
    losses = np.logaddexp(0, -scale * (scores - threshold) * np.where(labels, 1, -1))
    return (losses.sum() + 2 * np.log(scale / INITIAL_SCALE) ** 2) / len(scores)


@pytest.mark.parametrize("pair_count", [2, 30, 3_000])
@pytest.mark.parametrize("true_fraction", [0.5, 0.15])
@pytest.mark.parametrize(
    ("separation", "deviation"),
    [(0.2, 0.2), (0.8, 0.02), (0.01, 0.002), (0, 0.2), (-0.3, 0.2), (0, 0)],
    ids=["overlapping", "separable", "narrow", "uninformative", "inverted", "constant"],
)
def test_logistic_fit_matches_a_grid_search(pair_count, true_fraction, separation, deviation):
    labels = np.arange(pair_count) < true_fraction * pair_count
    scores = np.random.default_rng(0).normal(0.1 + separation * labels, deviation).clip(-1, 1)
    candidates = [(solve_threshold(scores, labels, scale), scale) for scale in SCALE_GRID]
    expected = min(candidates, key=lambda candidate: compute_objective(scores, labels, *candidate))

    threshold, scale = fit_threshold_and_scale(scores, labels, INITIAL_SCALE)

    assert abs(np.log(scale / expected[1])) < np.log(SCALE_GRID[1] / SCALE_GRID[0])
    assert threshold == pytest.approx(solve_threshold(scores, labels, scale), abs=1e-3)
    assert compute_objective(scores, labels, threshold, scale) <= compute_objective(scores, labels, *expected) + 1e-7


@pytest.mark.parametrize("label", [True, False])
def test_dev_set_with_one_label_gives_a_finite_fit_that_predicts_it(label):
    scores = np.linspace(-0.2, 0.9, 20)
    threshold, scale = fit_threshold_and_scale(scores, np.full(20, label), INITIAL_SCALE)
    assert np.isfinite([threshold, scale]).all()
    assert set(scores > threshold) == {label}
