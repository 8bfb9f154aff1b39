"""`glossflow up`: a real server and a worker for each pool. The tests share them, run in order, and then stop them."""

import json
import sqlite3
import time
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import psutil
import pytest
lazy from playwright.sync_api import sync_playwright

from flows import api as python_api
from storage.files import resolve_location
from storage.json_lines import format_json_line
from storage.output import open_output, open_scores
from tests.infrastructure import ApiClient, BackgroundCommand, require_executable, wait_until
from tests.lexicons import make_topic_rows, write_csv
lazy from flows.predict import predict_file

BUILD_STEPS = ["extract", "clean", "align", "split", "pair"]
# The table reader removes common tags and **bold**, but keeps all of this.
MARKUP = "<video> __b__ [l](http://a.invalid) | www.a.invalid me@a.invalid `c` \\|"


def write_recipe(directory, name, backbone, *, steps=2, extra_toml=""):
    write_csv(directory / f"{name}.csv", make_topic_rows())
    training = f'backbone = "{backbone}"\nsteps = {steps}\nlemmas_per_step = 2\nlearning_rate = 0.005\n'
    (directory / f"{name}.toml").write_text(
        f'language = "en"\n[source]\npath = "{name}.csv"\n[train]\n{training}{extra_toml}'
    )
    return directory / f"{name}.toml"


@pytest.fixture(scope="module")
def services(tmp_path_factory, tiny_backbone, run_command):
    directory = tmp_path_factory.mktemp("services")
    recipes = [write_recipe(directory, name, tiny_backbone) for name in ("nightly", "topics")]
    recipes.append(write_recipe(directory, "long", tiny_backbone, steps=300, extra_toml="checks = 15\npatience = 15\n"))
    with BackgroundCommand(directory, "up", *recipes, "--port", 0) as up:
        api = ApiClient(up)
        up.wait_for_log_message("is ready", count=2)

        def run_in_directory(*arguments):
            return run_command(*arguments, cwd=directory, **up.variables)

        def open_latest(kind, name):
            return open_output(resolve_location(directory / f"workspace/{kind}s/{name}/latest"))

        yield SimpleNamespace(
            directory=directory,
            up=up,
            api=api,
            run_command=run_in_directory,
            open_latest=open_latest,
            backbone=tiny_backbone,
        )


@pytest.fixture(scope="module")
def scheduled(services):
    """Deploy a schedule for the recipe `nightly`, and then change the recipe and its lexicon."""
    build_result = json.loads(services.run_command("build", "nightly.toml", "--json").stdout)
    due_time = (datetime.now(ZoneInfo("Asia/Kolkata")) + timedelta(hours=12)).replace(second=0, microsecond=0)
    schedule = f'[schedule]\ncron = "{due_time.minute} {due_time.hour} * * *"\ntimezone = "Asia/Kolkata"\n'
    write_recipe(services.directory, "nightly", services.backbone, extra_toml=schedule)
    assert "(Asia/Kolkata)" in services.run_command("deploy", "nightly.toml").stdout
    write_recipe(services.directory, "nightly", services.backbone, steps=7, extra_toml=schedule)
    added_rows = [("bank", "a shore", "the bank near the river"), ("bank", "a lender", "the bank near the city")]
    write_csv(
        services.directory / "nightly.csv", [*make_topic_rows(), *added_rows, ("evil", MARKUP, "nothing of it is here")]
    )
    return SimpleNamespace(counts=build_result["counts"], due_time=due_time)


@pytest.mark.usefixtures("scheduled")
def test_the_server_listens_on_loopback_and_commands_report_to_it(services, run_subprocess):
    processes = services.up.process.children(recursive=True)
    addresses = {
        connection.laddr.ip
        for process in processes
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    }
    assert addresses == {"127.0.0.1"}
    assert "no GPU" in services.up.log.read_text()
    assert services.api.post_json("/flow_runs/filter", flow_runs={"name": {"any_": ["build nightly"]}})
    second_up = run_subprocess("up", "--port", 0, cwd=services.directory, **services.up.variables)
    assert (second_up.returncode, "running already" in second_up.stderr) == (2, True)


def test_an_unchanged_lexicon_trains_nothing_and_duplicate_runs_are_skipped(services):
    first_id = services.api.start_run("run/topics")
    wait_until(lambda: services.api.get_run(first_id)["state_type"] == "RUNNING")
    later_ids = [services.api.start_run("run/topics") for _ in range(3)]
    runs = [services.api.wait_for_final_state(run) for run in (first_id, *later_ids)]
    assert [run["state_name"] for run in runs] == ["Completed", "Skipped", "Skipped", "Completed"]
    assert runs[0]["end_time"] <= runs[3]["start_time"]
    build, trial = services.api.list_child_runs(later_ids[-1])
    assert services.api.wait_for_task_states(build["id"], 5) == dict.fromkeys(BUILD_STEPS, "Cached")
    assert services.api.wait_for_task_states(trial["id"], 2) == {"train": "Cached", "score": "Cached"}


def test_a_failed_child_fails_its_parent_and_is_not_retried(services):
    process = services.run_command("run", "topics.toml", "--deployed", "--set", "train.backbone=./absent", "--json")
    assert (process.returncode, f"{services.directory}/absent does not exist" in process.stderr) == (2, True)
    assert json.loads(process.stdout)["dataset"] == services.open_latest("dataset", "topics").folder
    [parent] = services.api.post_json("/flow_runs/filter", flow_runs={"tags": {"all_": ["command-line"]}})
    assert [run["state_type"] for run in [parent, *services.api.list_child_runs(parent["id"])]] == [
        "FAILED",
        "COMPLETED",
        "FAILED",
    ]
    error_messages = wait_until(
        lambda: [line for line in services.api.get_log_messages(parent["id"]) if "absent does not exist" in line]
    )
    assert "Traceback" not in "".join([*error_messages, services.up.log.read_text()])


def test_scoring_and_prediction_on_the_workers_match_the_local_output(services):
    model = "workspace/models/topics/latest"
    score_result = json.loads(
        services.run_command("score", model, "workspace/datasets/topics/latest", "--deployed", "--json").stdout
    )
    assert score_result["scores"] == resolve_location(services.directory / "workspace/scores/topics/latest")
    lines = services.run_command("predict", model, "topics.csv", "--deployed").stdout.splitlines()
    local_predictions = predict_file(services.directory / model, services.directory / "topics.csv")
    assert lines == [format_json_line(asdict(prediction)) for prediction in local_predictions]
    children = services.api.post_json("/flow_runs/filter", flows={"name": {"any_": ["evaluate", "predict-shard"]}})
    assert [run["work_pool_name"] for run in children] == ["gpu"] * 2


def test_a_shrunken_lexicon_and_a_relative_workspace_fail_their_runs(services):
    previous_dataset = services.open_latest("dataset", "topics")
    write_csv(services.directory / "topics.csv", make_topic_rows()[:200])
    run_ids = services.api.start_run("run/topics"), services.api.start_run("build/on-demand", workspace="lost")
    shrunken_run, relative_run = map(services.api.wait_for_final_state, run_ids)
    assert "has not moved" in shrunken_run["state"]["message"]
    assert "absolute path" in relative_run["state"]["message"]
    assert (shrunken_run["state_type"], relative_run["state_type"]) == ("FAILED", "FAILED")
    assert services.open_latest("dataset", "topics") == previous_dataset


def test_a_scheduled_run_builds_trains_and_scores_a_changed_lexicon(services, scheduled):
    query = {"flow_runs": {"tags": {"all_": ["auto-scheduled"]}}, "sort": "EXPECTED_START_TIME_ASC", "limit": 1}
    [run] = wait_until(lambda: services.api.post_json("/flow_runs/filter", **query))
    assert datetime.fromisoformat(run["expected_start_time"]) == scheduled.due_time
    # Reschedule the scheduler's run instead of waiting for its time.
    due_state = {"type": "SCHEDULED", "state_details": {"scheduled_time": datetime.now(UTC).isoformat()}}
    services.api.post_json(f"/flow_runs/{run['id']}/set_state", state=due_state, force=True)
    run = services.api.wait_for_final_state(run["id"])
    build, trial = services.api.list_child_runs(run["id"])
    assert [(flow_run["name"], flow_run["work_pool_name"]) for flow_run in (run, trial)] == [
        ("run nightly", "cpu"),
        ("trial nightly", "gpu"),
    ]
    assert run["state_type"] == "COMPLETED"
    assert services.api.wait_for_task_states(build["id"], 5) == dict.fromkeys(BUILD_STEPS, "Completed")
    assert services.api.wait_for_task_states(trial["id"], 2) == {"train": "Completed", "score": "Completed"}
    dataset, model = services.open_latest("dataset", "nightly"), services.open_latest("model", "nightly")
    assert dataset.manifest.counts["pairs"] == scheduled.counts["pairs"] + 4
    assert model.manifest.counts["steps"] == 7
    assert open_scores(resolve_location(services.directory / "workspace/scores/nightly/latest")).manifest.inputs == {
        "model": model.digest,
        "dataset": dataset.digest,
    }
    artifacts = services.api.get_artifacts(run["id"])
    assert set(artifacts) == {f"nightly-{topic}" for topic in ("statistics", "rejects", "changes", "scores")}
    assert artifacts["nightly-changes"]["description"] == "4 added"


@pytest.mark.usefixtures("scheduled")
def test_the_ui_starts_and_cancels_a_run_and_escapes_markup(services):
    assert services.run_command("build", "nightly.toml").returncode == 0
    program, flags = require_executable("chromium"), ["--disable-background-networking", "--disable-component-update"]
    [rejects] = services.api.post_json("/artifacts/latest/filter", artifacts={"key": {"any_": ["nightly-rejects"]}})
    deployment = services.api.get_json("/deployments/name/run/long")["id"]
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=program, args=flags).new_page()
        page.set_default_timeout(60_000)
        page.route(lambda url: not url.startswith(services.api.ui_url), lambda route: route.abort())
        page.goto(f"{services.api.ui_url}/artifacts/artifact/{rejects['latest_id']}")
        cell = page.get_by_role("cell").last
        assert MARKUP in cell.inner_text()
        # Addresses are code spans, which keeps them from becoming links.
        assert cell.locator("code").all_inner_texts() == ["http://a.invalid", "www.a.invalid", "me@a.invalid"]
        assert cell.locator(":not(code)").count() == 0

        page.goto(f"{services.api.ui_url}/deployments/deployment/{deployment}/run")
        page.get_by_role("button", name="Add item").click()
        page.get_by_role("textbox").last.fill("train.steps=999999")
        page.get_by_role("button", name="Submit").click()
        page.get_by_text("scheduled to start").wait_for()
        [run] = services.api.post_json("/flow_runs/filter", deployments={"id": {"any_": [deployment]}})
        assert run["parameters"]["overrides"] == ["train.steps=999999"]
        wait_until(
            lambda: (
                [child["state_type"] for child in services.api.list_child_runs(run["id"])] == ["COMPLETED", "RUNNING"]
            )
        )
        page.goto(f"{services.api.ui_url}/runs/flow-run/{run['id']}")
        page.get_by_role("button", name="Open menu").click()
        page.get_by_role("menuitem", name="Cancel").click()
        with page.expect_response("**/set_state"):
            page.get_by_role("button", name="Cancel Flow Run").click()
        assert services.api.wait_for_final_state(run["id"])["state_type"] == "CANCELLED"
    assert (
        services.api.wait_for_final_state(services.api.list_child_runs(run["id"])[1]["id"])["state_type"] == "CANCELLED"
    )
    assert not (services.directory / "workspace/models/long").exists()


@pytest.mark.usefixtures("server")
def test_training_survives_a_killed_run_a_killed_worker_and_a_killed_server(services, tmp_path):
    def wait_for_checkpoint():
        start_time = time.time()
        pattern = "workspace/checkpoints/*/checkpoint.safetensors"
        wait_until(
            lambda: any(file.stat().st_mtime > start_time for file in services.directory.glob(pattern)), interval=0.02
        )

    run_id, worker = services.api.start_run("run/long"), services.up.wait_for_descendant("worker", "gpu")
    wait_for_checkpoint()
    worker.children()[0].kill()
    wait_for_checkpoint()
    worker.kill()
    wait_until(lambda: len(services.api.list_child_runs(run_id)) == 4)
    wait_for_checkpoint()
    services.up.wait_for_descendant("flows.operations.server_entrypoint").kill()
    reference_result = python_api.run(services.directory / "long.toml", workspace=tmp_path)

    assert services.api.wait_for_final_state(run_id)["state_type"] == "COMPLETED"
    trials = services.api.list_child_runs(run_id)[1:]
    assert [trial["state_type"] for trial in trials] == ["CRASHED", "CRASHED", "COMPLETED"]
    assert [services.api.wait_for_task_states(trial["id"], 1)["train"] for trial in trials[:2]] == ["Crashed"] * 2
    assert services.open_latest("model", "long").compute_file_digest(
        "model.safetensors"
    ) == reference_result.model.compute_file_digest("model.safetensors")


def test_ctrl_c_ends_the_runs_and_leaves_no_process(services):
    run_id = services.api.start_run("run/long", overrides=["train.steps=999999"])
    wait_until(
        lambda: [child["state_type"] for child in services.api.list_child_runs(run_id)] == ["COMPLETED", "RUNNING"]
    )
    processes, log_length = services.up.process.children(recursive=True), len(services.up.log.read_text())
    services.up.send_ctrl_c()
    assert services.up.process.wait(90) == 0
    assert len(processes) >= 5
    assert [child for child in processes if child.is_running() and child.status() != psutil.STATUS_ZOMBIE] == []
    assert "Traceback" not in services.up.log.read_text()[log_length:]
    with closing(sqlite3.connect(Path(services.up.variables["PREFECT_HOME"], "prefect.db"))) as database:
        assert not {("RUNNING",), ("PENDING",)} & set(database.execute("SELECT state_type FROM flow_run"))
    assert services.run_command("deploy").returncode == 2


def test_a_non_loopback_host_needs_a_password(run_subprocess, tmp_path):
    process = run_subprocess("up", "--host", "0.0.0.0", cwd=tmp_path, PREFECT_SERVER_API_AUTH_STRING="")
    assert (process.returncode, "PREFECT_SERVER_API_AUTH_STRING" in process.stderr) == (2, True)
