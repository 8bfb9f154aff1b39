"""Killed processes, full disks, damaged files and races, in runs without a deployment."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import psutil
import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Cancelling
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from flows import api, pipeline
from flows.operations import HEARTBEAT_LABEL, tracking
from flows.operations.server_entrypoint import add_retry_middleware
from flows.operations.stale_runs import StaleRunMonitor
from storage import leases
from storage.files import resolve_location
from storage.output import open_output
from storage.tables import read_table
from storage.workspace import Workspace
from tests.conftest import BIN_DIRECTORY, get_workspace_runs
from tests.infrastructure import wait_until
from wsd_core.errors import GlossflowError

pytestmark = pytest.mark.usefixtures("server")
KILL_STRIDE = int(os.environ.get("GLOSSFLOW_TEST_KILL_STRIDE", 9))


@pytest.fixture(scope="module")
def run_forked(server_url, tmp_path_factory):
    """Run `glossflow run --json` in `process_count` concurrent processes. Other keywords go to `run_child`."""
    directory = tmp_path_factory.mktemp("forks")
    command = [sys.executable, "-B", "-P", Path(__file__).with_name("fork_server.py")]
    variables = os.environ | {"PREFECT_API_URL": server_url, "TMPDIR": str(directory)}

    def run_recipe(recipe, workspace, overrides, process_count=1, **options):
        arguments = ["run", str(recipe), "--json", *(f"--set={override}" for override in overrides)]
        prefixes = [f"{directory}/{index}" for index in range(process_count)]
        options |= {"arguments": arguments, "workspace": str(workspace)}
        print(json.dumps([options | {"output_prefix": prefix} for prefix in prefixes]), file=server.stdin, flush=True)
        return [
            subprocess.CompletedProcess(
                arguments, code, *(Path(f"{prefix}.{name}").read_text() for name in ("out", "err"))
            )
            for code, prefix in zip(json.loads(server.stdout.readline()), prefixes, strict=True)
        ]

    with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield run_recipe


def verify_published_files(workspace):
    """Open every published output, and return the pointers, translations and checkpoints with their versions."""
    pointers = list(workspace.glob("steps/*/*/published.json"))
    for pointer in pointers:
        open_output(str(pointer.parent / json.loads(pointer.read_text())["attempt"]))
    for latest_file in (latest_files := list(workspace.glob("*/*/latest"))):
        open_output(resolve_location(latest_file))
    cache_files = [*workspace.glob("translations/*/*/*/*.parquet"), *workspace.glob("checkpoints/*/*.safetensors")]
    return {(path, path.stat().st_mtime_ns) for path in [*pointers, *cache_files]} | {
        (latest_file, resolve_location(latest_file)) for latest_file in latest_files
    }


def test_a_repeatedly_killed_run_ends_like_an_uninterrupted_one(recipe, tmp_path, libre, run_forked):
    overrides = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={libre.url}", "latest.name=lab"]
    overrides += ["paraphrase.requests_at_once=1", "paraphrase.batch_texts=300", "train.steps=6", "train.checks=3"]
    reference = api.run(recipe, workspace=tmp_path / "reference", overrides=overrides)
    workspace, billed_count, previous_files, write_number, kill_count = tmp_path / "w", len(libre.billed), set(), 1, 0
    while (process := run_forked(recipe, workspace, overrides, fatal_write_number=write_number)[0]).returncode:
        assert process.returncode == -9, process.stderr
        files, kill_count = verify_published_files(workspace), kill_count + 1
        assert {file for file in previous_files if "checkpoints" not in file[0].parts} <= files
        write_number = 1 + kill_count % KILL_STRIDE if files != previous_files else write_number + KILL_STRIDE
        previous_files = files
    print(f"{kill_count} kills")
    assert kill_count >= 8
    result = api.run(recipe, workspace=workspace, overrides=overrides)
    assert result.scores.cached
    assert result.dataset.digest == reference.dataset.digest
    assert read_table(result.scores, "predictions").equals(read_table(reference.scores, "predictions"))
    assert billed_count <= len(libre.billed) - billed_count <= billed_count + 300 * kill_count


def test_a_killed_run_is_marked_as_crashed_and_a_live_one_is_not(recipe, tmp_path, server_url):
    def list_running():
        return [
            run
            for run in get_workspace_runs(client, tmp_path)
            if run.state.is_running() and HEARTBEAT_LABEL in run.labels
        ]

    command = [BIN_DIRECTORY / "glossflow", "build", recipe, "--workspace", tmp_path]
    variables = os.environ | {"PREFECT_API_URL": server_url, "TMPDIR": str(tmp_path)}
    with (
        leases.acquire_lease(Workspace(tmp_path), f"{leases.GC_PREFIX}{'0' * 32}"),  # It blocks the first step.
        get_client(sync_client=True) as client,
        psutil.Popen(command, env=variables, stderr=subprocess.PIPE) as process,
    ):
        try:
            assert any(b"Waiting for glossflow gc" in line for line in process.stderr)
            monitor, [run] = StaleRunMonitor(client, heartbeat_timeout=0), wait_until(list_running)
            monitor.reconcile_runs()
            heartbeat_time = client.read_flow_run(run.id).labels[HEARTBEAT_LABEL]
            wait_until(lambda: client.read_flow_run(run.id).labels[HEARTBEAT_LABEL] > heartbeat_time)
            monitor.reconcile_runs()
            assert list_running()
        finally:
            process.kill()
        wait_until(lambda: monitor.reconcile_runs() or not list_running())
        assert client.read_flow_run(run.id).state.is_crashed()


def test_an_in_process_run_is_cancelled_from_the_server(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(tracking, "HEARTBEAT_INTERVAL_SECONDS", 0.1)
    run_filter, cancelled_runs = FlowRunFilter(name={"any_": ["train endless"]}), []

    def cancel_run():
        wait_until(lambda: list(tmp_path.glob("w/datasets/*/latest")))
        cancelled_runs.extend(client.read_flow_runs(flow_run_filter=run_filter))
        client.set_flow_run_state(cancelled_runs[0].id, Cancelling())

    with get_client(sync_client=True) as client:
        threading.Thread(target=cancel_run).start()
        with pytest.raises(GlossflowError, match="cancelled"):
            api.train(
                recipe.rename(tmp_path / "endless.toml"), workspace=tmp_path / "w", overrides=["train.steps=999999"]
            )
        assert client.read_flow_run(cancelled_runs[0].id).state.is_cancelled()
    assert not list(tmp_path.glob("w/steps/train/*/*")) + list(tmp_path.glob("w/runs/*"))


def test_the_temporary_server_ends_with_a_killed_command(recipe, tmp_path):
    variables = os.environ | {"PREFECT_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    with psutil.Popen([BIN_DIRECTORY / "glossflow", "build", recipe], cwd=tmp_path, env=variables) as process:
        [server] = wait_until(process.children)
        process.kill()
    wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("max_file_size", [20_000, 100_000])
def test_a_full_disk_gives_a_one_line_error_and_loses_nothing(recipe, tmp_path, run_forked, max_file_size):
    workspace, overrides = tmp_path / "w", ["train.steps=4", "latest.name=lab"]
    [process] = run_forked(recipe, workspace, overrides, max_file_size=max_file_size)
    assert process.returncode == 1
    assert "Error: Cannot write" in process.stderr
    assert "Traceback" not in process.stderr
    previous_files = verify_published_files(workspace)
    assert api.run(recipe, workspace=workspace, overrides=overrides).scores
    assert previous_files < verify_published_files(workspace)


def test_each_truncated_file_is_recomputed(recipe, tmp_path):
    first = api.run(recipe, workspace=tmp_path / "w", overrides=["train.steps=2", "latest.name=lab"])
    predictions = read_table(first.scores, "predictions")
    for file in tmp_path.glob("w/steps/**/*.parquet"):
        os.truncate(file, file.stat().st_size // 2)
    second = api.run(recipe, workspace=tmp_path / "w", overrides=["train.steps=2", "latest.name=lab"])
    assert read_table(second.scores, "predictions").equals(predictions)
    assert resolve_location(tmp_path / "w/datasets/lab/latest") == second.dataset.folder != first.dataset.folder


def test_two_concurrent_identical_runs_give_the_same_files(recipe, tmp_path, run_forked):
    overrides = ["train.steps=20", "train.checks=20", "train.patience=20"]
    processes = run_forked(recipe, tmp_path / "w", overrides, process_count=2)
    assert [process.returncode for process in processes] == [0, 0]
    first, second = (json.loads(process.stdout) for process in processes)
    for kind, file in (("dataset", "train.parquet"), ("model", "model.safetensors"), ("scores", "metrics.json")):
        assert Path(first[kind], file).read_bytes() == Path(second[kind], file).read_bytes()
    assert verify_published_files(tmp_path / "w")


@pytest.mark.parametrize(("failure_count", "expected_text", "attempt_count"), [(2, "written", 3), (9, "locked", 4)])
def test_a_request_is_retried_while_the_database_is_locked(monkeypatch, failure_count, expected_text, attempt_count):
    monkeypatch.setattr("flows.operations.server_entrypoint._MAX_ATTEMPTS", 4)
    bodies = []

    async def write_row(request):
        bodies.append(await request.body())
        if len(bodies) <= failure_count:
            raise OSError("database is locked")
        return Response("written")

    async def post_row():
        handlers = {500: lambda request, error: Response("locked", status_code=503)}
        app = Starlette(routes=[Route("/", write_row, methods=["POST"])], exception_handlers=handlers)
        transport = httpx.ASGITransport(add_retry_middleware(app), raise_app_exceptions=failure_count < attempt_count)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return await client.post("/", content=b"row")

    assert (asyncio.run(post_row()).text, bodies) == (expected_text, [b"row"] * attempt_count)


@pytest.mark.parametrize(("status", "attempts"), [(503, 3), (403, 1)])
def test_only_a_transient_error_is_retried(recipe, tmp_path, libre, monkeypatch, status, attempts):
    calls, build_dataset = [], pipeline.build_dataset
    monkeypatch.setattr(pipeline, "build_dataset", lambda *arguments: calls.append(1) or build_dataset(*arguments))
    monkeypatch.setattr(tracking, "is_deployed", lambda: True)
    monkeypatch.setattr(tracking, "RETRY_DELAYS_SECONDS", (0, 0))
    libre.fault = lambda number, texts: (status, {"error": "No."})
    overrides = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={libre.url}", "paraphrase.retries=0"]
    with pytest.raises(GlossflowError):
        api.build(recipe, workspace=tmp_path / "w", overrides=overrides)
    assert len(calls) == attempts
