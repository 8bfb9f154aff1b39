import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wsd_core.scoring.all_words import score_keys
from wsd_core.scoring.outcomes import compute_intervals, run_paired_test

ONES = pd.Series(1, index=range(1000))


def test_interval_matches_binomial_and_widens_for_clustered_outcomes():
    is_correct = pd.Series(np.arange(1000) < 700)
    assert compute_intervals(pd.Series(range(1000)), [is_correct], [ONES])[0] == pytest.approx([67.2, 72.8], abs=0.4)
    assert compute_intervals(pd.Series(np.arange(1000) // 10), [is_correct], [ONES])[0] == pytest.approx(
        [61, 79], abs=1.1
    )


@pytest.mark.parametrize(("wins", "losses"), [(30, 18), (18, 30), (10, 10), (60, 5)])
def test_the_paired_test_agrees_with_the_exact_sign_test(wins, losses):
    gains = pd.Series([1] * wins + [-1] * losses + [0] * (1000 - wins - losses))
    difference = run_paired_test(pd.Series(range(1000)), gains, ONES)
    assert difference["p"] == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=0.01)
    assert difference["interval"][0] < difference["points"] == (wins - losses) / 10 < difference["interval"][1]


def test_a_system_does_not_differ_from_itself():
    assert run_paired_test(pd.Series(range(1000)), 0 * ONES, ONES) == {"points": 0, "interval": [0, 0], "p": 1}


def test_multiple_answers_share_a_point_and_a_missing_answer_lowers_only_recall():
    gold = {"a": ("x%1", "y%1"), "b": ("x%1",), "c": ("x%2",), "d": ("x%2",)}
    answers = {"a": ("y%1",), "b": ("x%1", "z%1"), "c": ("z%2",), "other": ("x%1",)}
    parts = score_keys(gold, {"system": answers})
    assert parts["all"]["systems"]["system"] == pytest.approx(
        {"answered": 3, "precision": 50, "recall": 37.5, "f1": 300 / 7}
    )
    assert [parts[pos]["systems"]["system"]["f1"] for pos in ("NOUN", "VERB")] == [75, 0]
