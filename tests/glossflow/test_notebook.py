"""Loading datasets and models, passing them to other functions, and displaying them."""

import shutil
from dataclasses import replace
from html import escape
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

import glossflow
from tasks import prediction as prediction_task
from tests.lexicons import make_topic_rows, write_csv

MARKUP = "<img src=x>"
SENTENCE = "the barat near the river"
PAIRS_FILE = Path(__file__).parents[2] / "examples/pairs.csv"
USES = "We sat on the bank.", "Both banks refused the loan."


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def result(module_server, tmp_path_factory, tiny_backbone, workspace):
    directory = tmp_path_factory.mktemp("recipe")
    write_csv(directory / "topics.csv", [*make_topic_rows(), ("barat", "", "no gloss")])
    (directory / "topics.toml").write_text(
        f'language = "en"\n[source]\npath = "topics.csv"\nlicence = "{MARKUP}"\n'
        f'[train]\nbackbone = "{tiny_backbone}"\nsteps = 1\n'
    )
    return glossflow.run(directory / "topics.toml", workspace=workspace)


@pytest.fixture(scope="module")
def wic_result(module_server, letter_backbone, workspace):
    overrides = [f"train.backbone={letter_backbone}", "train.steps=1", "split.dev=0.3", "latest.name=pairs"]
    return glossflow.train(PAIRS_FILE, language="en", workspace=workspace, overrides=overrides)


def test_dataset_tables_equal_the_published_files(result):
    dataset = glossflow.load_dataset(result.dataset)
    for name in ("train", "dev", "test", "senses", "rejects"):
        assert len(getattr(dataset, name))
        pd.testing.assert_frame_equal(getattr(dataset, name), pd.read_parquet(f"{dataset.folder}/{name}.parquet"))


def test_dataset_loads_by_name_or_location(result, workspace, monkeypatch):
    directory, stable_name = result.dataset.folder, "datasets/topics/latest"
    for reference in ("topics", "topics.toml", stable_name, workspace / stable_name, directory, Path(directory)):
        assert glossflow.load_dataset(reference, workspace=workspace).folder == directory
    monkeypatch.setenv("GLOSSFLOW_WORKSPACE", str(workspace))
    assert glossflow.load_dataset(glossflow.load_dataset("topics")).folder == directory


def test_name_of_both_a_directory_and_a_recipe_is_rejected(result, workspace, tmp_path, monkeypatch):
    shutil.copytree(result.dataset.folder, tmp_path / "topics")
    monkeypatch.chdir(tmp_path)
    assert glossflow.load_dataset("topics").folder == str(tmp_path / "topics")
    assert glossflow.load_dataset("./topics", workspace=workspace).folder == str(tmp_path / "topics")
    with pytest.raises(glossflow.InputError, match="'topics' is ambiguous"):
        glossflow.load_dataset("topics", workspace=workspace)


def test_invalid_references_raise_input_error(result, workspace, tmp_path):
    with pytest.raises(glossflow.InputError, match=r"datasets/topix/latest does not exist.*topics"):
        glossflow.load_dataset("topix", workspace=workspace)
    with pytest.raises(glossflow.InputError, match="Its models: none"):
        glossflow.load_model("topics", workspace=tmp_path / "absent")
    assert not (tmp_path / "absent").exists()
    with pytest.raises(glossflow.InputError, match="holds a model"):
        glossflow.load_dataset("models/topics/latest", workspace=workspace)
    with pytest.raises(glossflow.InputError, match="got None"):
        glossflow.load_model(result.comparison)
    with pytest.raises(glossflow.InputError, match="got Result"):
        glossflow.load_dataset(result)
    with pytest.raises(glossflow.InputError, match="would change nothing"):
        glossflow.load_model(result.model, overrides=["paraphrase.via=fr"])


def test_gloss_model_loads_its_weights_once_and_agrees_with_the_functions(result, workspace, tmp_path):
    expected = glossflow.predict(result.model, SENTENCE, lemma="barat")
    assert len(expected.senses) == 3
    model = glossflow.load_model("topics", workspace=workspace)
    file = write_csv(tmp_path / "uses.csv", [("barat", SENTENCE)], ("lemma", "context"))
    with patch.object(prediction_task, "load_model", wraps=prediction_task.load_model) as load_weights:
        assert model.predict(SENTENCE, lemma="barat") == expected
        assert [replace(prediction, row=None) for prediction in model.predict_file(file)] == [expected]
    assert load_weights.call_count == 1
    with pytest.raises(glossflow.InputError, match="ranks the senses"):
        model.compare_uses(*USES, lemma="bank")


def test_wic_model_loads_its_weights_once_and_agrees_with_the_functions(wic_result, workspace):
    model = glossflow.load_model("models/pairs/latest", workspace=workspace)
    expected = glossflow.compare_uses(wic_result.model, *USES, lemma="bank")
    assert expected.probability is not None
    with patch.object(prediction_task, "load_wic_model", wraps=prediction_task.load_wic_model) as load_weights:
        assert model.compare_uses(*USES, lemma="bank") == expected
        comparisons = model.compare_file(PAIRS_FILE)
    assert load_weights.call_count == 1
    assert comparisons == glossflow.compare_file(model, PAIRS_FILE)
    with pytest.raises(glossflow.InputError, match="compares two sentences"):
        model.predict(USES[0], lemma="bank")


def test_a_lemma_in_capitals_is_found_in_both_sentences(wic_result):
    assert glossflow.compare_uses(wic_result.model, "We sat on the bank.", "Banks lend.", lemma="BANK").probability


def test_arguments_of_the_wrong_type_get_a_message(result):
    with pytest.raises(glossflow.InputError, match="predict_file"):
        glossflow.predict(result.model, ["a barat", "a barat"], lemma="barat")
    with pytest.raises(glossflow.InputError, match="NoneType"):
        glossflow.align("run", None, "en")
    assert glossflow.predict(result.model, "a barat", lemma=float("nan")).verdict == "unknown_lemma"


def test_wic_dataset_has_no_senses(wic_result):
    dataset = glossflow.load_dataset(wic_result.dataset)
    assert dataset.senses.empty
    assert "gloss" in dataset.senses
    assert len(dataset.train) == dataset.counts["train"] > 0


def test_functions_accept_loaded_objects_and_outputs(result, workspace, tmp_path):
    dataset, model = glossflow.load_dataset(result.dataset), glossflow.load_model(result.model)
    assert glossflow.score(model, dataset, workspace=workspace).scores.folder == result.scores.folder
    assert glossflow.build(dataset, workspace=workspace).counts == dataset.counts
    assert glossflow.diff(dataset, result.dataset).empty
    assert glossflow.export(dataset, tmp_path / "pairs.csv")[0].is_file()
    assert glossflow.export_sheet(dataset, tmp_path / "sample.csv", sample=4) == 4
    assert len(glossflow.predict(model, SENTENCE, lemma="barat", lexicon=dataset).senses) == 3


def test_objects_have_a_short_repr_and_escaped_html(result, wic_result):
    model, wic_model = glossflow.load_model(result.model), glossflow.load_model(wic_result.model)
    escaped_markup = escape(MARKUP)
    prediction = model.predict(f"{MARKUP} {SENTENCE}", lemma="barat")
    senses = tuple(replace(sense, gloss=f"{sense.gloss} {MARKUP}") for sense in prediction.senses)
    cases = [
        (result, ["Unique lemmas", "Untrained backbone", escaped_markup, result.model.folder]),
        (wic_result, ["word-in-context pairs"]),
        (glossflow.load_dataset(result.dataset), ["Unique lemmas", escaped_markup]),
        (model, ["Backbone", model.folder]),
        (glossflow.compare(result.scores, result.scores), ["Gain over A<", result.scores.folder]),
        (replace(prediction, senses=senses), ["<mark>barat</mark>", f"water {escaped_markup}"]),
        (model.predict(SENTENCE, lemma=MARKUP), ["has no lemma", escaped_markup]),
        (wic_model.compare_uses(f"{MARKUP} {USES[0]}", USES[1], lemma="bank"), ["<mark>banks</mark>", "the same"]),
        (wic_model.compare_uses(*USES, lemma="seal"), ["seal"]),
    ]
    for value, expected_fragments in cases:
        html = value._repr_html_()
        assert len(repr(value)) < 150
        assert MARKUP not in html
        assert 'dir="auto"' in html
        assert [fragment for fragment in expected_fragments if fragment not in html] == []
