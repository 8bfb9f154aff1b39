"""A workspace that 0.5.0 wrote opens whole. `released/write_workspace.py` made the archive."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from flows import api, datasets, scores
from flows.compare_uses import compare_uses
from flows.operations.artifacts import publish_scores_artifact
from flows.predict import predict
from flows.result import Result
from storage.files import resolve_location
from storage.output import open_dataset, open_model, open_output, open_scores
from storage.tables import read_table
from tests.storage.released.weights import fill_weights

RECIPES = ["bi", "cross", "cosine", "lotus"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("released") / "workspace-0.5.0.zip", directory)
    for path in directory.rglob("*.safetensors"):
        fill_weights(path)
    return directory


def get_latest(root, kind, recipe):
    return resolve_location(root / f"workspace/{kind}/{recipe}/latest")


def test_every_output_passes_verification_and_keeps_its_details(root):
    outputs = [open_output(str(path.parent)) for path in root.glob("workspace/steps/*/*/*/manifest.json")]
    typed_outputs = [output for output in outputs if hasattr(output, "details")]
    assert {output.KIND for output in typed_outputs} == {"dataset", "model", "scores", "comparison"}
    assert all(output.details.to_dict() == output.manifest.details for output in typed_outputs)
    assert all(output.manifest.key == Path(output.folder).parent.name for output in outputs)


@pytest.mark.parametrize("recipe", ["bi", "cosine", "paraphrased"])
def test_a_dataset_is_shown_and_exported_by_its_stable_name(root, recipe, run_command, tmp_path):
    name = root / f"workspace/datasets/{recipe}/latest"
    pair_count = open_dataset(resolve_location(name)).manifest.counts["pairs"]
    process = run_command("show", name)
    assert (process.returncode, "Sample pairs" in process.stdout) == (0, True)
    datasets.export(name, tmp_path / "pairs.jsonl")
    assert len(pd.read_json(tmp_path / "pairs.jsonl", lines=True)) == pair_count > 0


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_model_answers_as_it_did(root, recipe):
    model, expected = get_latest(root, "models", recipe), json.loads((root / "answers.json").read_text())[recipe]
    if "senses" in expected:
        senses = predict(model, expected["context"], lemma="barat").senses
        assert list(map(asdict, senses)) == [pytest.approx(sense, abs=1e-4) for sense in expected["senses"]]
    else:
        comparison = compare_uses(model, expected["context1"], expected["context2"], lemma="barat")
        assert asdict(comparison) == pytest.approx(expected, abs=1e-4)


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("recipe", ["bi", "lotus"])
def test_a_model_gets_its_stored_scores_again(root, recipe, tmp_path):
    model = shutil.copytree(get_latest(root, "models", recipe), tmp_path / "model")
    manifest = json.loads((model / "manifest.json").read_text())
    manifest["details"]["backbone"]["name"] = str(root / "backbone")
    (model / "manifest.json").write_text(json.dumps(manifest))
    stored = open_scores(get_latest(root, "scores", recipe))
    actual = api.score(model, get_latest(root, "datasets", recipe), workspace=tmp_path / "workspace").scores
    pd.testing.assert_frame_equal(read_table(actual, "predictions"), read_table(stored, "predictions"), atol=1e-4)
    assert scores.compare(stored.folder, actual.folder)[1]["gain"]["pair_accuracy"]["points"] == 0


@pytest.mark.parametrize("recipe", RECIPES)
def test_stored_scores_are_summarised(root, recipe):
    class Reporter(list):
        def create_artifact(self, **fields):
            self.append(fields["data"])

    dataset, model = open_dataset(get_latest(root, "datasets", recipe)), open_model(get_latest(root, "models", recipe))
    result = Result(dataset, model, open_scores(get_latest(root, "scores", recipe)))
    publish_scores_artifact(reporter := Reporter(), recipe, result)
    assert "Untrained backbone" in reporter[0]


@pytest.mark.usefixtures("server")
def test_a_rebuild_keeps_the_review_decision_and_pays_for_no_translation(root, libre, tmp_path):
    workspace = shutil.copytree(root / "workspace", tmp_path / "workspace")
    overrides = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={libre.url}", "paraphrase.glosses=false"]
    dataset = api.build(root / "bi.toml", workspace=workspace, overrides=overrides).dataset
    assert libre.billed == []
    assert datasets.diff(get_latest(root, "datasets", "paraphrased"), dataset.folder).empty
    assert "review" in {
        method for split in ("train", "dev", "test") for method in read_table(dataset, split)["methods"]
    }


def test_gc_keeps_everything_that_has_a_stable_name(root, run_command, tmp_path):
    workspace = shutil.copytree(root / "workspace", tmp_path / "workspace")
    assert run_command("gc", "--workspace", workspace, "--yes").returncode == 0
    assert len([open_output(resolve_location(name)) for name in workspace.glob("*/*/latest")]) == 13
