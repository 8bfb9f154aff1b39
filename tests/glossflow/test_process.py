"""What only a new process shows: signals, a quiet exit, the temporary server, and imports."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import glossflow
from tests.conftest import BIN_DIRECTORY
from tests.glossflow.stderr import get_non_progress_lines

pytestmark = pytest.mark.integration


def read_run_states(prefect_home, table):
    with closing(sqlite3.connect(prefect_home / "prefect.db")) as database:
        return [state for (state,) in database.execute(f"SELECT state_type FROM {table}")]


def start_command(*arguments, prefect_home):
    environment = os.environ | {"PREFECT_HOME": str(prefect_home)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores SIGINT, and its children would inherit that. They do not inherit a handler.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return psutil.Popen(
            [BIN_DIRECTORY / "glossflow", *map(str, arguments)], env=environment, start_new_session=True, **pipes
        )
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def list_imported_modules(code):
    program = f"{code}\nimport sys; print(); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1].split())


def test_concurrent_first_runs_and_predict_print_only_progress_on_stderr(recipe, tmp_path, run_subprocess):
    home, workspace = tmp_path / "new", tmp_path / "w"
    processes = [start_command(name, recipe, "--workspace", workspace, prefect_home=home) for name in ("run", "build")]
    outputs = [process.communicate(timeout=400) for process in processes]
    for process, (_, stderr) in zip(processes, outputs, strict=True):
        assert (process.returncode, get_non_progress_lines(stderr)) == (0, [])
        assert re.findall("extract: (started|cached)", stderr) in (["started"], ["cached"])
    for expected in ("Unique lemmas", "True pairs", "Untrained backbone", "Chance", "Always false", "Scores: "):
        assert expected in outputs[0][0]
    # Seven steps and three subflows for run, and five steps for build.
    assert read_run_states(home, "task_run") == ["COMPLETED"] * 15

    model = workspace / "models/topics/latest"
    prediction = run_subprocess("predict", model, "the barat near the river", "--lemma", "barat")
    assert (prediction.returncode, prediction.stderr) == (0, "")
    assert prediction.stdout.count("baratic thing of") == 3


@pytest.mark.parametrize(
    "send_signal",
    [lambda process: os.killpg(process.pid, signal.SIGINT), psutil.Popen.terminate],
    ids=["sigint", "sigterm"],
)
def test_interrupted_run_leaves_no_server_and_no_model(recipe, tmp_path, send_signal):
    home, workspace = tmp_path / "new", tmp_path / "w"
    process = start_command("train", recipe, "--workspace", workspace, "--set", "train.steps=999999", prefect_home=home)
    assert any(line.startswith("train: started") for line in process.stderr)
    children = process.children()
    send_signal(process)
    try:
        _, stderr = process.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert process.returncode in (130, 143)
    assert "Traceback" not in stderr
    assert children
    assert not any(child.is_running() for child in children)
    assert sorted(read_run_states(home, "flow_run")) == ["COMPLETED", "CRASHED"]
    assert not (workspace / "steps/train").exists()


def test_failed_model_download_keeps_the_dataset(run_subprocess, recipe, tmp_path, server_url):
    # huggingface_hub reads these variables on import.
    variables = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "PREFECT_API_URL": server_url}
    process = run_subprocess("run", recipe, "--json", "--set", "train.backbone=some/model", cwd=tmp_path, **variables)
    dataset = json.loads(process.stdout)["dataset"]
    assert process.returncode == 1
    assert "Could not download the model some/model" in process.stderr
    assert f"The dataset directory is still there: {dataset}" in process.stderr
    assert "Traceback" not in process.stderr
    assert Path(dataset, "train.parquet").exists()


@pytest.mark.usefixtures("recipe")
def test_call_from_an_event_loop_is_quiet_and_recorded(tmp_path):
    code = "import asyncio, glossflow\nasync def run_cell(): glossflow.build('topics.toml')\nasyncio.run(run_cell())"
    environment = os.environ | {"PREFECT_HOME": str(tmp_path / "new")}
    process = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
    assert read_run_states(tmp_path / "new", "task_run") == ["COMPLETED"] * 5


def test_package_runs_as_a_module():
    stdout = subprocess.check_output([sys.executable, "-m", "glossflow", "--version"], text=True)
    assert stdout.strip() == glossflow.__version__


def test_importing_the_package_imports_no_other_module():
    assert list_imported_modules("import glossflow; dir(glossflow)") - list_imported_modules("") == {"glossflow"}


def test_help_and_reading_a_recipe_do_not_import_pandas():
    code = "from glossflow.cli.main import run_command as run; run(['--help']); run(['recipes']); run(['run', 'x'])"
    assert "pandas" not in list_imported_modules(code)


def test_importing_the_api_imports_no_heavy_library():
    code = "import flows.api, glossflow.cli.main, tasks, storage.workspace, wsd_core.languages; from glossflow import *"
    heavy_libraries = {"prefect", "torch", "transformers", "nltk", "farahidi", "simplemma", "camel_tools", "HanTa"}
    assert not heavy_libraries & list_imported_modules(code)
