"""The flows against a real Prefect server, and the caching of their steps."""

import json
import logging
import shutil
import time
import uuid
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter

from flows import api
from flows.result import UnfinishedError
from storage.tables import read_table
from tests.conftest import get_workspace_runs
from tests.flows.steps import run_all_steps, run_build_steps, run_train_steps
from tests.lexicons import make_topic_rows, write_csv
from wsd_core import settings
from wsd_core.datasets import split
from wsd_core.errors import AuditError, InputError

BUILD_STEPS = ["extract", "clean", "align", "split", "pair"]


@pytest.fixture
def list_computed_steps(caplog, monkeypatch):
    """A function that calls its first argument with the others, and returns the steps that were not cached."""
    # Prefect replaces the root logger's handlers, where caplog listens.
    monkeypatch.setattr(logging.getLogger("glossflow"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("glossflow"), "propagate", False)

    def record_steps(function, *arguments, **keywords):
        caplog.clear()
        with caplog.at_level(logging.INFO, "glossflow"):
            function(*arguments, **keywords)
        return [message.removesuffix(": started") for message in caplog.messages if message.endswith(": started")]

    return record_steps


@pytest.mark.usefixtures("server")
def test_only_changed_steps_and_their_dependants_are_recomputed(list_computed_steps, recipe, tmp_path):
    run_steps = partial(list_computed_steps, run_all_steps, recipe, tmp_path / "workspace")
    assert run_steps("train.steps=1") == [*BUILD_STEPS, "train", "score"]
    (recipe.parent / "topics.csv").touch()
    assert run_steps("train.steps=1") == []
    assert run_steps("train.steps=2") == ["train", "score"]
    assert run_steps("train.steps=2", "split.seed=1") == ["split", "pair", "train", "score"]
    # Every sense has an example, so the rows are the same and the model is reused.
    assert run_steps("train.steps=2", "pair.negatives=all") == ["pair", "score"]
    write_csv(recipe.parent / "topics.csv", make_topic_rows()[1:])
    assert run_steps("train.steps=2") == [*BUILD_STEPS, "train", "score"]
    options = {"workspace": tmp_path / "workspace", "overrides": ["train.steps=2"], "refresh": True}
    assert list_computed_steps(api.run, recipe, **options) == [*BUILD_STEPS, "train", "score"]


@pytest.mark.usefixtures("server")
def test_a_changed_default_retrains_and_batch_tokens_does_not(list_computed_steps, recipe, tmp_path, monkeypatch):
    def run_train_flow(*overrides):
        return list_computed_steps(api.train, recipe, workspace=tmp_path / "workspace", overrides=overrides)

    recipe.write_text(recipe.read_text().replace("steps = 60\n", ""))
    monkeypatch.setattr(settings, "_DEFAULT_STEPS", 1)
    run_train_steps(recipe, tmp_path / "workspace")
    assert run_train_flow("train.batch_tokens=500") == []
    monkeypatch.setattr(settings, "_DEFAULT_STEPS", 2)
    assert run_train_flow() == ["train"]
    monkeypatch.setattr(settings.TrainSettings, "token_limit", property(lambda _: 32))
    assert run_train_flow() == ["train"]


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize(
    ("ignored_files", "message"),
    [(["tokenizer*", "vocab*"], "has no tokenizer files"), ([], "of the training text as unknown")],
    ids=["no tokenizer files", "other language"],
)
def test_an_unusable_tokenizer_exits_2_and_publishes_no_model(
    tiny_backbone, run_command, tmp_path, ignored_files, message
):
    backbone = shutil.copytree(tiny_backbone, tmp_path / "backbone", ignore=shutil.ignore_patterns(*ignored_files))
    lexicon = Path(__file__).parents[2] / "examples/words.csv"
    overrides = [f"--set=train.backbone={backbone}", "--set=train.steps=1", "--set=split.dev=0.3"]
    process = run_command("train", lexicon, "--language", "en", "--workspace", tmp_path / "w", *overrides)
    assert process.returncode == 2
    assert message in process.stderr
    assert list(tmp_path.glob("w/steps/pair/*"))
    assert not [*tmp_path.glob("w/steps/train/*/*"), *tmp_path.glob("w/models/*")]


@pytest.mark.usefixtures("server")
def test_a_run_writes_the_documented_files(recipe, tmp_path):
    # A confidence interval needs at least 10 test lemmas.
    result = api.run(recipe, workspace=tmp_path / "workspace", overrides=["split.test=0.3"])
    dataset, model, scores = map(Path, result.folders.values())
    assert {"config.json", "model.safetensors", "tokenizer.json", "glossflow.json", "README.md"} <= {
        file.name for file in model.iterdir()
    }
    manifest = json.loads((dataset / "manifest.json").read_text())
    assert [step["step"] for step in manifest["earlier_steps"]] == BUILD_STEPS[:-1]
    assert (manifest["format_version"], manifest["sources"][0]["licence"]) == (1, "CC0")

    test = pd.read_parquet(dataset / "test.parquet").merge(
        pd.read_parquet(scores / "predictions.parquet"), on="pair_id"
    )
    systems = json.loads((scores / "metrics.json").read_text())["subsets"]["ambiguous"]["systems"]
    assert len(test) == result.counts["test"]
    assert systems["model"]["pair_accuracy"] == pytest.approx(100 * (test["label"] == test["prediction"]).mean())
    assert systems["model"]["sense_accuracy"] > systems["untrained"]["sense_accuracy"] + 25
    assert f"<td>{systems['untrained']['sense_accuracy']:.1f} [" in (scores / "report.html").read_text()


@pytest.mark.usefixtures("server")
def test_a_copied_model_is_scored_on_another_split_with_the_overlap_counted(recipe, tmp_path):
    model = run_train_steps(recipe, tmp_path / "a", "train.steps=1").model
    other_dataset = run_build_steps(recipe, tmp_path / "b", "split.seed=1")
    model_copy = shutil.copytree(model.folder, tmp_path / "copy")
    shutil.rmtree(tmp_path / "a")
    scores = api.score(model_copy, other_dataset.folder, workspace=tmp_path / "b").scores
    assert scores.manifest.details["metrics"]["contexts_seen_in_training"] > 0
    with pytest.raises(InputError, match="not a model"):
        api.score(other_dataset.folder, model_copy)


@pytest.mark.usefixtures("server")
def test_a_workspace_behind_a_url_gives_the_same_rows(recipe, tmp_path):
    local = run_build_steps(recipe, tmp_path / "workspace")
    remote = api.run(recipe, workspace=f"memory://{uuid.uuid4().hex}", overrides=["train.steps=1"])
    assert remote.dataset.digest == local.digest
    assert len(read_table(remote.scores, "predictions")) == local.manifest.counts["test"]


@pytest.mark.usefixtures("server")
def test_prefect_shows_each_step_and_which_were_cached(recipe, tmp_path):
    for steps in (1, 2):
        api.run(recipe, workspace=tmp_path / "workspace", overrides=[f"train.steps={steps}"])
    expected = sorted(
        [(step, state) for step in BUILD_STEPS for state in ("Completed", "Cached")]
        + [("train", "Completed"), ("score", "Completed")] * 2
    )
    with get_client(sync_client=True) as client:
        runs = get_workspace_runs(client, tmp_path / "workspace")
        assert sorted(run.name.split()[0] for run in runs) == sorted(["build", "run", "score", "train"] * 2)
        run_filter = FlowRunFilter(id={"any_": [run.id for run in runs]})
        for _ in range(100):  # Task states reach the server as events.
            tasks = [
                run
                for run in client.read_task_runs(flow_run_filter=run_filter)
                if run.name in [*BUILD_STEPS, "train", "score"]
            ]
            if (task_states := sorted((run.name, run.state_name) for run in tasks)) == expected:
                break
            time.sleep(0.2)
    assert task_states == expected


@pytest.mark.usefixtures("server")
def test_a_leak_fails_the_build_and_no_dataset_is_published(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(split, "_split_by_lemma", split._split_within_senses)
    with pytest.raises(AuditError, match="no lemma in two splits"):
        api.build(recipe, workspace=tmp_path / "workspace")
    assert not (tmp_path / "workspace/steps/pair").exists()


def test_a_lexicon_without_a_usable_example_is_refused_with_its_reject_reasons(tmp_path):
    lexicon = write_csv(tmp_path / "own.csv", [("bank", "a shore", "a quiet day")])
    with pytest.raises(InputError, match="1 target_not_found"):
        run_build_steps(lexicon, tmp_path / "workspace", "language=en")
    with pytest.raises(InputError, match="takes a list"):
        api.build(lexicon, overrides="language=en")


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize(
    ("override", "message"), [("split.dev=0", "dev set is empty"), ("split.test=0", "test set is empty")]
)
def test_an_empty_split_is_named_and_the_dataset_kept(recipe, tmp_path, override, message):
    with pytest.raises(UnfinishedError, match=message) as caught:
        api.run(recipe, workspace=tmp_path / "workspace", overrides=[override, "train.steps=1"])
    assert Path(caught.value.finished.dataset.folder, "train.parquet").exists()


def test_the_model_card_follows_a_changed_licence(recipe, tmp_path):
    for licence in ("CC0", "CC BY 4.0"):
        overrides = ["train.steps=1", f"source.licence={licence}"]
        model = run_train_steps(recipe, tmp_path / "workspace", *overrides).model
        assert licence in Path(model.folder, "README.md").read_text()
