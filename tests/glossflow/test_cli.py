"""The command's arguments, output and error messages, run in the test's process."""

import json
import re
from pathlib import Path

import pytest

from tests.conftest import find_free_port
from tests.glossflow.stderr import get_non_progress_lines

COMMANDS = "run build train score paraphrase predict compare align show diff export up deploy worker gc fetch recipes"


def test_json_is_alone_on_stdout_and_its_directories_can_be_scored(run_command, recipe, tmp_path, server_url):
    training = run_command(
        "train", recipe, "--json", "--set", "train.steps=1", cwd=tmp_path, PREFECT_API_URL=server_url
    )
    outputs = json.loads(training.stdout)
    assert list(outputs) == ["dataset", "model", "counts"]
    assert Path(outputs["model"]).is_relative_to(tmp_path / "workspace")
    variables = {"PREFECT_API_URL": server_url, "GLOSSFLOW_WORKSPACE": str(tmp_path / "other")}
    scoring = run_command("score", outputs["model"], outputs["dataset"], "--json", **variables)
    assert Path(json.loads(scoring.stdout)["scores"], "metrics.json").is_relative_to(tmp_path / "other")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build missing.csv --language en", "missing.csv does not exist"),
        ("build empty.csv --language en", "empty.csv is empty"),
        ("build header.csv --language en", "header.csv has no entries"),
        ("build header.csv", "--language"),
        ("build header.csv --language en --column lemma", "--column takes column=NAME"),
        ("run arabik", "Did you mean arabic?"),
        ("run missing.toml", "missing.toml does not exist"),
        ("run empty.toml", "empty.toml is empty"),
        ("run bad.toml", "Did you mean split.seed"),
        ("run --set train.backbone=./absent", "absent does not exist"),
        ("build --workspace empty.csv/inside", "Cannot write to the workspace"),
        ("build --workspace nowhere://x", "nowhere"),
        ("score absent absent", "absent does not exist"),
        ("align header.csv --language ar --database x.db", "database='x.db' requires lemmatiser='camel'"),
    ],
)
def test_invalid_input_prints_one_error_and_writes_nothing(run_command, tmp_path, server_url, arguments, message):
    files = {"empty.csv": "", "empty.toml": "", "header.csv": "lemma,gloss,context\n"}
    files["bad.toml"] = '[source]\nformat = "arramooz"\n[split]\nsed = 1\n'
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    process = run_command(*arguments.split(), cwd=tmp_path, PREFECT_API_URL=server_url)
    [line] = get_non_progress_lines(process.stderr)
    assert (process.returncode, process.stdout) == (2, "")
    assert message in line
    assert {path.name for path in tmp_path.iterdir()} == set(files)


def test_error_names_the_unreachable_server(run_command, recipe, tmp_path):
    url = f"http://127.0.0.1:{find_free_port()}/api"
    process = run_command("build", recipe, cwd=tmp_path, PREFECT_API_URL=url)
    [line] = get_non_progress_lines(process.stderr)
    assert (process.returncode, url in line) == (1, True)


def test_version_matches_the_newest_changelog_entry(run_command):
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text()
    assert run_command("--version").stdout.strip() == re.search("## (.*)", changelog)[1]


@pytest.mark.parametrize("command", [*COMMANDS.split(), "review export", "review import"])
def test_each_command_has_help(run_command, command):
    process = run_command(*command.split(), "--help")
    assert process.returncode == 0
    assert f"glossflow {command} [OPTIONS]" in process.stdout


def test_usage_error_has_exit_status_2(run_command):
    process = run_command("build", "--no-such-option")
    assert (process.returncode, process.stdout) == (2, "")
    assert "No such option" in process.stderr


def test_recipes_lists_the_bundled_recipes(run_command):
    names = [line.split()[0] for line in run_command("recipes").stdout.splitlines()]
    assert names == [
        "arabglossbert",
        "arabic",
        "arabic-best",
        "lotus",
        "semcor",
        "wic",
        "wic-arabic",
        "wic-large",
        "wordnet",
    ]
