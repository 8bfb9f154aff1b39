"""Recipes with lists, resuming, and comparing models."""

import json
import os
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from prefect.client.orchestration import get_client

from flows import api, scores
from flows.recipes.loading import load_recipe
from flows.result import UnfinishedError
from tests.conftest import BIN_DIRECTORY, get_workspace_runs
from tests.flows.steps import run_build_steps, run_score_step, run_train_steps
from wsd_core.errors import InputError
from wsd_core.scoring import tables

GRID = ["train.architecture=cross-encoder", "train.signal=[none, markers]", "train.seed=[0, 1]", "train.steps=2"]


def test_the_arabglossbert_recipe_has_three_backbones_by_four_signals():
    recipe = load_recipe("arabglossbert")
    assert len({(settings.backbone, settings.signal) for settings in recipe.trainings}) == 12
    assert (recipe.split.method, {settings.loss for settings in recipe.trainings}) == ("seen-senses", {"pairs"})


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.seed=[]", "at least one"),
        ("train.seed=[1, 1]", "none twice"),
        (f"train.seed={list(range(1001))}", "the limit"),
        ("train.signal=[none]", "cross-encoder"),
        ("train.steps=[1, 2]", "train.steps"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_list_is_refused(override, message):
    with pytest.raises(InputError, match=message):
        load_recipe("arabic", [override])


@pytest.mark.usefixtures("server")
def test_each_combination_is_a_flow_run_and_the_seeds_are_aggregated(recipe, tmp_path):
    result = api.run(recipe, workspace=tmp_path / "w", overrides=GRID)
    with get_client(sync_client=True) as client:
        run_names = [run.name for run in get_workspace_runs(client, tmp_path / "w")]
    assert {f"trial topics, signal {signal}, seed {seed}" for signal in ("none", "markers") for seed in (0, 1)} < set(
        run_names
    )

    plain, marked = json.loads(Path(result.comparison.folder, "comparison.json").read_text())["systems"]
    seed_subsets = [trial.scores.manifest.details["metrics"]["subsets"]["ambiguous"] for trial in result.trials[2:]]
    accuracies = [subset["systems"]["model"]["sense_accuracy"] for subset in seed_subsets]
    marked_summary, plain_mean = marked["figures"]["sense_accuracy"], plain["figures"]["sense_accuracy"]["mean"]
    assert marked_summary == pytest.approx({"mean": statistics.mean(accuracies), "sd": statistics.stdev(accuracies)})
    assert marked["gain"]["sense_accuracy"]["points"] == pytest.approx(marked_summary["mean"] - plain_mean)
    assert "Signals, with" in Path(result.comparison.folder, "report.html").read_text()
    dev_scores = [trial.model.manifest.details["best"]["score"] for trial in result.trials]
    assert result.model.manifest.details["best"]["score"] == max(dev_scores)

    two_backbone_systems = [
        system | {"setting": system["setting"] | {"backbone": name}} for name in "ab" for system in (plain, marked)
    ]
    titles = [table.title for table in tables.build_comparison_tables(two_backbone_systems)]
    assert titles[:3] == ["Models, with the signal none", "Signals, with a", "Signals, with b"]

    first, second = (trial.scores.folder for trial in result.trials[2:])
    gain = scores.compare(first, second)[1]["gain"]["sense_accuracy"]
    assert gain["points"] == pytest.approx(accuracies[1] - accuracies[0])
    other_dataset = run_build_steps(recipe, tmp_path / "w", "split.seed=1")
    with pytest.raises(InputError, match="different test sets"):
        scores.compare(first, run_score_step(result.model, other_dataset, tmp_path / "w").folder)


@pytest.mark.usefixtures("server")
def test_one_failed_combination_does_not_stop_the_others(recipe, tiny_backbone, tmp_path):
    overrides = [f"train.backbone=[{recipe.parent}, {tiny_backbone}]", "train.seed=0,1", "train.steps=1"]
    with pytest.raises(UnfinishedError, match="2 of 4 runs failed: backbone") as caught:
        api.run(recipe, workspace=tmp_path / "w", overrides=overrides)
    finished = caught.value.finished
    assert finished.comparison.manifest.counts["runs"] == 2
    single_result = run_train_steps(recipe, tmp_path / "w", "train.steps=1")
    assert single_result.model.folder == finished.trials[0].model.folder


def test_a_command_that_is_killed_resumes_from_its_checkpoint(recipe, tmp_path, server, run_command):
    overrides = ["train.steps=120", "train.checks=6", "train.patience=6"]
    arguments = ["train", recipe, "--workspace", tmp_path / "w", *(f"--set={override}" for override in overrides)]
    environment = os.environ | {"PREFECT_API_URL": server, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [BIN_DIRECTORY / "glossflow", *arguments], env=environment, stderr=subprocess.DEVNULL
    ) as process:
        while not list(tmp_path.glob("w/checkpoints/*/checkpoint.safetensors")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    resumed_process = run_command(*arguments, "--json")
    assert resumed_process.returncode == 0, resumed_process.stderr
    assert "train: resuming after step" in resumed_process.stderr
    assert not list(tmp_path.glob("w/checkpoints/*"))
    resumed_losses = json.loads(Path(json.loads(resumed_process.stdout)["model"], "manifest.json").read_text())[
        "details"
    ]["losses"]
    uninterrupted_losses = run_train_steps(recipe, tmp_path / "other", *overrides).model.manifest.details["losses"]
    assert resumed_losses == pytest.approx(uninterrupted_losses, abs=1e-4)


def test_cuda_without_a_gpu_is_refused_before_any_work(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(InputError, match="cuda"):
        api.run(recipe, workspace=tmp_path / "w", overrides=["train.device=cuda"])
    assert not (tmp_path / "w").exists()
