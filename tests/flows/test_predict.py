import json
import shutil

import pandas as pd
import pytest

from flows.predict import predict, predict_file
from tests.flows.steps import run_all_steps
from tests.lexicons import build_lexicon, make_topic_rows, write_csv
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.prediction import Predictor, Use


@pytest.fixture(scope="module")
def run_result(tmp_path_factory, tiny_backbone):
    directory = tmp_path_factory.mktemp("predict")
    rows = [*make_topic_rows(), ("mouse", "a small rodent", "the mouse ran")]
    overrides = ["language=en", f"train.backbone={tiny_backbone}", "train.steps=60", "train.learning_rate=0.005"]
    return run_all_steps(write_csv(directory / "words.csv", rows), directory / "w", *overrides)


@pytest.fixture(scope="module")
def model(run_result, tmp_path_factory):
    return shutil.copytree(run_result.model.folder, tmp_path_factory.mktemp("copy") / "model")


def test_the_senses_of_a_target_are_ranked_by_probability(model):
    prediction = predict(model, "The  Barats near the coin", lemma="Barat")
    assert (prediction.verdict, prediction.target, prediction.target_start, prediction.target_end) == (
        "accepted",
        "Barats",
        5,
        11,
    )
    assert prediction.senses[0].gloss == "baratic thing of money"
    probabilities = [sense.probability for sense in prediction.senses]
    assert (len(probabilities), sum(probabilities)) == (3, pytest.approx(1))
    assert probabilities == sorted(probabilities, reverse=True)


@pytest.mark.parametrize(
    ("sentence", "options", "verdict", "message", "sense_count"),
    [
        ("the barot near the coin", {"lemma": "barrat"}, "unknown_lemma", "Did you mean 'barat'", 0),
        ("the coin", {"lemma": "barat"}, "not_found", "not in the sentence", 0),
        ("", {"lemma": "barat"}, "not_found", "not in the sentence", 0),
        ("the baratt", {"lemma": "barat"}, "doubtful", "4:10", 0),
        ("the baratt", {"lemma": "barat", "span": (4, 10)}, "accepted", "", 3),
        ("the barat", {"lemma": "barat", "span": (4, 40)}, "bad_span", "4:40", 0),
        ("the barat", {"lemma": "barat", "span": (2, 3)}, "unlike_lemma", "'the'", 3),
        ("the barat", {"lemma": "barat", "span": (4.0, 9.0), "pos": None}, "accepted", "", 3),
        ("the barat", {"lemma": "barat", "span": (float("nan"),) * 2, "pos": "NNP"}, "accepted", "", 3),
        ("the barats", {"lemma": "barats"}, "unknown_lemma", "Did you mean 'barat'?", 0),
        ("a barat and a barat", {"lemma": "barat"}, "several", "more than once", 3),
        ("two mice", {"lemma": "mouse"}, "accepted", "", 1),
        ("barat " * 20_000, {"lemma": "barat"}, "too_long", "100,000", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_verdict(model, sentence, options, verdict, message, sense_count):
    prediction = predict(model, sentence, **options)
    assert (prediction.verdict, len(prediction.senses)) == (verdict, sense_count)
    assert message in prediction.message


def test_a_file_gives_the_ranking_that_scoring_gave(run_result, model, tmp_path):
    test = pd.read_parquet(f"{run_result.dataset.folder}/test.parquet")
    test = test.merge(pd.read_parquet(f"{run_result.scores.folder}/predictions.parquet")).sample(frac=1, random_state=0)
    best = test.loc[test.groupby("context_id", sort=False)["score"].idxmax()]
    rows = [("nothing", "no such word"), *zip(best["lemma"], best["context"], strict=True)]
    unknown, *predictions = predict_file(model, write_csv(tmp_path / "uses.csv", rows, ("Lemma", "Sentence")))
    assert (unknown.verdict, unknown.row, predictions[0].row) == ("unknown_lemma", 2, 3)
    assert [prediction.senses[0].sense_id for prediction in predictions] == best["sense_id"].tolist()


def test_an_invalid_span_in_a_file_is_reported_with_its_row(model, tmp_path):
    file = write_csv(
        tmp_path / "uses.csv", [("barat", "a barat", 2, "")], ("lemma", "context", "target_start", "target_end")
    )
    with pytest.raises(InputError, match="row 2: a span"):
        predict_file(model, file)


def test_arabic_lookup_ignores_diacritics_and_hamza_and_filters_by_pos():
    senses = build_lexicon([("أَسَد", "حيوان مفترس", "زأر الأسد")], "ar").senses
    predictor = Predictor(senses, language_of("ar"), load=None)
    uses = [Use(lemma, "رأيتُ الأَسَدَ هناك", pos) for lemma, pos in [("اسد", ""), ("أَسَدٌ", "اسم"), ("أسد", "verb")]]
    folded, voweled, verb = predictor.predict(uses)
    assert (folded.target, voweled.target, folded.senses[0].probability) == ("الأَسَدَ", "الأَسَدَ", 1)
    assert "as NOUN, not as VERB" in verb.message


def test_the_diacritics_of_a_lemma_select_its_senses_and_its_target():
    senses = build_lexicon(
        [("عِلْم", "إدراك الشيء بحقيقته", "", "علم"), ("عَلَم", "راية الدولة", "رفع العلم")], "ar"
    ).senses
    uses = [Use("عِلْم", "رفع العَلَم وطلب العِلْم"), Use("عِلْم", "رفع الجندي العَلَمَ")]
    matching, mismatching = Predictor(senses, language_of("ar"), load=None).predict(uses)
    assert (matching.target, [sense.source_lemma for sense in matching.senses]) == ("العِلْم", ["عِلْم"])
    assert mismatching.verdict == "doubtful"


def test_the_command_prints_senses_or_exits_2(model, run_command, tmp_path):
    process = run_command("predict", model, "--lemma", "barat", "the barat near the song")
    assert process.stdout.splitlines()[0] == "the [barat] near the song"
    assert process.stdout.splitlines()[1].endswith("%  baratic thing of music")
    process = run_command(
        "predict", model, write_csv(tmp_path / "a.csv", [("mouse", "a mouse"), ("x", "y")], ("lemma", "context"))
    )
    assert [json.loads(line)["verdict"] for line in process.stdout.splitlines()] == ["accepted", "unknown_lemma"]
    for arguments, message in [(["--lemma", "barat", "a cat"], "not in the sentence"), (["a cat"], "--lemma")]:
        process = run_command("predict", model, *arguments)
        assert (process.returncode, process.stdout, message in process.stderr) == (2, "", True)
