import json
import re
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from flows.summary_tables import build_score_tables
from wsd_core.languages import language_of
from wsd_core.scoring import report, tables
from wsd_core.scoring.baselines import SystemPredictions
from wsd_core.scoring.comparison import ScoredRun, compare_runs
from wsd_core.scoring.evaluate import evaluate_gloss_predictions, hash_training_texts
from wsd_core.scoring.language_check import find_language_mismatch
from wsd_core.scoring.metrics import compute_pair_metrics, find_best_threshold
from wsd_core.scoring.outcomes import compute_outcomes
from wsd_core.task_types import GLOSS

ENGLISH = language_of("en")
TEST = pd.DataFrame(
    [
        ("c1", "bank of the river", "shore", "river side", 1, True, 0.9),
        ("c1", "bank of the river", "lender", "a lender", 2, False, 0.6),
        ("c2", "bank on Monday", "shore", "river side", 1, False, 0.2),
        ("c2", "bank on Monday", "lender", "a lender", 2, True, 0.2),
        ("c3", "kiwi for lunch", "kiwi", "a fruit", 1, True, 0.1),
    ],
    columns=["context_id", "context", "sense_id", "gloss", "sense_rank", "label", "score"],
).assign(target_start=0, target_end=4, lemma=["bank"] * 4 + ["kiwi"], pos=["NOUN"] * 2 + ["VERB"] * 2 + ["NOUN"])
TRAIN = pd.DataFrame(
    {"context": ["Kiwi, for-lunch"], "gloss": ["River side."], "sense_id": ["lender"], "label": [True]}
)


@pytest.fixture(scope="module")
def metrics():
    answers = {"model": SystemPredictions(TEST["score"], TEST["score"] > 0.5)}
    return evaluate_gloss_predictions(
        TEST, answers, train=TRAIN, training_hashes=hash_training_texts(TRAIN, ENGLISH), language=ENGLISH
    )


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_pair_metrics_agree_with_scikit_learn(rows):
    labels, answers = map(pd.Series, zip(*rows, strict=True))
    actual = compute_pair_metrics(labels, answers)
    expected = precision_recall_fscore_support(labels, answers, labels=[True, False], zero_division=0)
    assert actual["pair_accuracy"] == pytest.approx(100 * accuracy_score(labels, answers))
    for name, values in zip(("precision", "recall", "f1"), expected, strict=False):
        assert [actual["true"][name], actual["false"][name]] == pytest.approx(100 * values)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=1, max_size=30))
def test_best_threshold_maximises_accuracy(rows):
    labels, scores = map(pd.Series, zip(*rows, strict=True))
    max_correct_count = max(((scores > threshold) == labels).sum() for threshold in range(-1, 7))
    assert ((scores > find_best_threshold(labels, scores)) == labels).sum() == max_correct_count


def test_sense_accuracy_by_subset_gives_fractional_credit_for_ties(metrics):
    accuracy = {name: subset["systems"]["model"]["sense_accuracy"] for name, subset in metrics["subsets"].items()}
    assert accuracy == pytest.approx({"all": 250 / 3, "ambiguous": 75, "unseen_glosses": 50, "no_overlap": 50})


def test_baseline_accuracies(metrics):
    systems = metrics["subsets"]["unseen_glosses"]["systems"]
    assert {name: system["sense_accuracy"] for name, system in systems.items()} == {
        "model": 50,
        "model_choice": 50,
        "lesk": 0,
        "first_sense": 0,
        "most_frequent_sense": 100,
        "chance": 50,
        "always_false": None,
    }
    assert metrics["subsets"]["all"]["systems"]["always_false"]["pair_accuracy"] == 40


def test_lesk_predicts_the_overlapping_gloss():
    rows = TEST.iloc[:2].assign(sense_rank=[2, 1])
    answers = {"model": SystemPredictions(rows["score"], rows["label"])}
    metrics = evaluate_gloss_predictions(
        rows, answers, train=TRAIN, training_hashes=hash_training_texts(TRAIN, ENGLISH), language=ENGLISH
    )
    systems = metrics["subsets"]["all"]["systems"]
    assert (systems["lesk"]["sense_accuracy"], systems["first_sense"]["sense_accuracy"]) == (100, 0)


def test_breakdowns_and_the_confusion_matrix(metrics):
    breakdowns = {
        kind: {name: (group["contexts"], group["sense_accuracy"]["model"]) for name, group in groups.items()}
        for kind, groups in metrics["breakdowns"].items()
    }
    assert breakdowns == {
        "pos": {"NOUN": (1, 100), "VERB": (1, 50)},
        "senses": {"2": (2, 75)},
        "context_length": {"3-4": (2, 75)},
    }
    assert metrics["confusion"] == {"true": {"true": 1, "false": 2}, "false": {"true": 1, "false": 1}}


def test_the_report_warns_of_training_contexts_marks_targets_and_escapes_users_text(metrics):
    pairs = TEST.assign(context=TEST["context"] + " <img>")
    errors = report.find_worst_errors(pairs, pd.Series([0.2, 0.8, 0.6, 0.4, 1]))
    assert [(error["context_id"], error["gloss"], error["gloss_true"]) for error in errors] == [
        ("c1", "a lender", "river side")
    ]
    curves = report.build_learning_curves({"losses": [3, 2, 1], "dev_sense_accuracy": {"before": 40, "after": 60}})
    facts = {"Lexicon": "<script>x</script>\x1b[31m"}
    page = report.render_gloss_report(metrics, facts, ["a & b"], curves=curves, errors=errors, right_to_left=True)
    assert "trained on 1 of the 3 test contexts" in page
    assert "<mark>bank</mark> of the river &lt;img&gt;" in page
    assert 'dir="rtl"' in page
    assert page.count("<polyline") == 2
    assert "<script>" not in page
    assert "a &amp; b" in page
    assert "<td>83.3</td>" in page
    assert "needs at least 10 test lemmas" in page
    assert "\x1b" not in page


def score_lemmas(lemma_count):
    """Return the metrics and outcomes of a model that is right on each of `lemma_count` ambiguous lemmas."""
    pairs = pd.concat(
        [TEST.iloc[:2].assign(lemma=f"word{index}", context_id=f"c{index}") for index in range(lemma_count)],
        ignore_index=True,
    )
    answers = SystemPredictions(pairs["score"], pairs["label"])
    metrics = evaluate_gloss_predictions(
        pairs, {"model": answers}, train=TRAIN, training_hashes=hash_training_texts(TRAIN, ENGLISH), language=ENGLISH
    )
    return metrics, compute_outcomes(pairs, *answers)


@pytest.mark.parametrize("lemma_count", [1, 9])
def test_too_few_lemmas_give_no_interval_anywhere(lemma_count):
    metrics, results = score_lemmas(lemma_count)
    systems = compare_runs([ScoredRun({"name": name}, metrics, results) for name in "AB"])
    assert set(re.findall(r'interval": (.)', json.dumps([metrics, systems]))) == {"n"}
    scores = SimpleNamespace(task_type=GLOSS, details=SimpleNamespace(metrics=metrics))
    assert build_score_tables(scores)[1:] == [f"Warning: {tables.TOO_FEW_LEMMAS_WARNING}"]
    wic_systems = [system | {"task": "wic"} for system in systems]
    for page in (report.render_comparison_report(comparison, {}, []) for comparison in (systems, wic_systems)):
        assert tables.TOO_FEW_LEMMAS_WARNING in page
        assert not re.search(r"\[-?\d", page)


def test_a_perfect_score_has_the_exact_binomial_interval():
    metrics, _ = score_lemmas(10)
    expected = [100 * bound for bound in binomtest(10, 10).proportion_ci()]
    assert metrics["subsets"]["all"]["systems"]["model"]["sense_interval"] == pytest.approx(expected)
    assert tables.get_warnings(metrics) == []


@pytest.mark.parametrize(
    ("model_language", "data_languages", "lemma", "expected"),
    [
        ("en", ["ar"], "عين", ["ar"]),
        ("en", ["en", "fr"], "bank", ["fr"]),
        ("en", ["en"], "عين", ["und"]),
        ("en", ["en-GB"], "Bank", None),
        ("ar", ["ar"], "", None),
    ],
)
def test_data_in_another_language_is_flagged(model_language, data_languages, lemma, expected):
    mismatch = find_language_mismatch(model_language, data_languages, pd.Series([lemma]))
    assert (mismatch and mismatch["data"]) == expected
    metrics, results = score_lemmas(10)
    metrics["language_mismatch"] = mismatch
    warnings = tables.get_warnings(metrics) + tables.get_comparison_warnings(
        compare_runs([ScoredRun({}, metrics, results)])
    )
    assert ["another language" in warning for warning in warnings] == ([True, True] if expected else [])
