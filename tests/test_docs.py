"""The manual's examples run, its links resolve, and its reference tables are complete."""

import re
import shlex
import shutil
import textwrap
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

from flows import api
from flows.recipes.loading import load_recipe
from flows.recipes.schema import Recipe
from storage import schemas
from wsd_core.align.combine import align
from wsd_core.datasets.rejects import Reason
from wsd_core.models.architectures import create_gloss_model
from wsd_core.models.backbone import Backbone
from wsd_core.settings import ParaphraseSettings, SourceSettings, TrainSettings
from wsd_core.translate.translator import Direction

ROOT = Path(__file__).parents[1]
PAGE_PATHS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK_PATTERN = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def read_page(page_name):
    return (ROOT / "docs" / page_name).read_text(encoding="utf-8")


def extract_code_blocks(page_name, language):
    matches = CODE_BLOCK_PATTERN.findall(read_page(page_name))
    blocks = [textwrap.dedent(code) for block_language, code in matches if block_language == language]
    assert blocks, f"{page_name} has no {language} block"
    return blocks


def run_python_blocks(page_name, **namespace):
    """Run the page's Python blocks in `namespace`, and return it."""
    for code in extract_code_blocks(page_name, "python"):
        exec(code, namespace)
    return namespace


def run_shell_blocks(page_name, run_command):
    """Run each line of the page's `sh` blocks, and return their combined stdout."""
    stdout = ""
    for line in "".join(extract_code_blocks(page_name, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "glossflow"
        process = run_command(*arguments)
        assert process.returncode == 0, f"{line}\n{process.stderr}"
        stdout += process.stdout
    return stdout


def read_prose(path):
    return CODE_BLOCK_PATTERN.sub("", path.read_text(encoding="utf-8"))


def list_anchors(path):
    """Return the anchors that GitHub gives the headings of a Markdown file."""
    headings = re.findall(r"(?m)^#+ (.+)", read_prose(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken_link(page_path, link):
    file_name, _, anchor = link.partition("#")
    target_path = page_path.parent / file_name if file_name else page_path
    return not target_path.exists() or (bool(anchor) and anchor not in list_anchors(target_path))


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory, letter_backbone):
    """A copy of examples/, whose tutorial trains a tiny model. Tests share its workspace, and so its cached steps."""
    directory = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "examples", directory / "examples")
    recipe_path = directory / "examples" / "tutorial.toml"
    training_section = f'[train]\nbackbone = "{letter_backbone}"\nsteps = 1\n'
    recipe_path.write_text(recipe_path.read_text().partition("[train]")[0] + training_section)
    return directory


@pytest.fixture
def in_project(project_directory, monkeypatch, server):
    monkeypatch.chdir(project_directory)


@pytest.fixture
def tutorial_model(in_project):
    if not Path("workspace/models/tutorial/latest").exists():
        api.train("examples/tutorial.toml")


@pytest.mark.usefixtures("in_project")
def test_tutorial(run_command, capsys):
    stdout = run_shell_blocks("tutorial.md", run_command)
    namespace = run_python_blocks("tutorial.md")

    # The scores and probabilities depend on the backbone, and the dataset does not.
    build_output, show_output, _, _, python_output = extract_code_blocks("tutorial.md", "text")
    for expected_output in (build_output, show_output):
        assert " ".join(expected_output.split()) in " ".join(stdout.split())
    assert capsys.readouterr().out.splitlines()[:2] == python_output.splitlines()[:2]
    assert "The [crane] lifted" in stdout
    assert namespace["result"].model.folder in stdout  # The Python call reuses the command's model.
    assert len(namespace["prediction"].senses) == 2


def test_the_tutorial_quotes_its_example_files():
    [recipe], [rows] = extract_code_blocks("tutorial.md", "toml"), extract_code_blocks("tutorial.md", "csv")
    assert tomllib.loads(recipe) == tomllib.loads((ROOT / "examples/tutorial.toml").read_text())
    assert set(rows.splitlines()) <= set((ROOT / "examples/lexicon.csv").read_text().splitlines())


@pytest.mark.usefixtures("server")
def test_python_examples(tmp_path, monkeypatch):
    # The page writes doubts.xlsx, as review.md does, so it needs a directory of its own.
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = run_python_blocks("python.md")
    assert namespace["result"].counts["pairs"] > len(namespace["aligned"].examples) == 7


@pytest.mark.usefixtures("in_project")
@pytest.mark.parametrize(
    ("page_name", "expected_output"),
    [
        ("commands.md", '"true_pairs"'),
        ("datasets.md", "a row of similar things"),
        ("alignment.md", '"target": "took off"'),
        ("review.md", "doubts.xlsx"),
        ("operations.md", "steps/pair/"),
    ],
)
def test_command_examples(run_command, page_name, expected_output):
    assert expected_output in run_shell_blocks(page_name, run_command)


@pytest.mark.usefixtures("tutorial_model")
def test_scoring_example(run_command):
    assert "Untrained backbone" in run_shell_blocks("scores.md", run_command)


@pytest.mark.usefixtures("tutorial_model")
def test_prediction_examples(run_command, letter_backbone, tmp_path):
    assert "[banks]" in run_shell_blocks("prediction.md", run_command)
    create_gloss_model(Backbone(str(letter_backbone)), TrainSettings(architecture="cross-encoder")).save(
        tmp_path / "model"
    )
    namespace = run_python_blocks("prediction.md", CROSS_ENCODER=str(tmp_path / "model"))
    assert (namespace["answer"].target, namespace["loan_answer"].target) == ("banks", "bank")


@pytest.mark.usefixtures("in_project")
def test_paraphrasing_example(libre):
    namespace = run_python_blocks("paraphrasing.md", ENDPOINT=libre.url)
    assert namespace["paraphrased_dataset"].manifest.counts["added_pairs"] > 0


@pytest.mark.usefixtures("in_project")
def test_word_in_context_examples(run_command, letter_backbone):
    overrides = [f"train.backbone={letter_backbone}", "train.steps=1", "split.dev=0.3", "latest.name=pairs"]
    api.train("examples/pairs.csv", language="en", overrides=overrides)
    run_shell_blocks("wic.md", run_command)
    assert [answer.verdict for answer in run_python_blocks("wic.md")["answers"]] == ["accepted"] * 10


def test_extension_examples(tmp_path):
    namespace = run_python_blocks("development.md")

    (path := tmp_path / "terms.txt").write_text("bank = the land beside a river = We sat on the bank.\n")
    [entry] = namespace["read"](path, SourceSettings(path=str(path)), None).entries
    assert entry[:5] == ("line 1", "bank", "", "the land beside a river", "We sat on the bank.")

    alignment = align("Straße", "Die Strasse ist lang.", namespace["create_german"]("none"))
    assert (alignment.accepted, alignment.start, alignment.end) == (True, 4, 11)

    translator = namespace["Office"](ParaphraseSettings(translator="libretranslate"))
    assert translator.request(["a"], Direction("en", "es")) == {"json": {"q": ["a"], "source": "en", "target": "es"}}


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_relative_links_resolve(page_path):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", read_prose(page_path))
    assert [link for link in links if is_broken_link(page_path, link)] == []


def test_the_recipe_shows_every_setting_at_its_default(tmp_path):
    [text] = extract_code_blocks("commands.md", "toml")
    (tmp_path / "all.toml").write_text(text)
    recipe = load_recipe(str(tmp_path / "all.toml"))
    source = SourceSettings(path=f"{tmp_path}/words.csv", name="words", licence="not stated")
    assert recipe == Recipe(language="en", source=[source])
    sections = recipe.model_dump() | {
        "sources": asdict(source),
        "trainings": asdict(recipe.trainings[0]),
        "paraphrase": asdict(ParaphraseSettings()),
    }
    keys = [key for name, value in sections.items() for key in (value if isinstance(value, dict) else [name])]
    assert [key for key in keys if not re.search(f"(?m)^(# )?{key} = ", text)] == []


def test_every_reject_reason_is_documented():
    text = "".join(map(read_page, ["datasets.md", "paraphrasing.md", "wic.md"]))
    assert [reason for reason in Reason if f"`{reason}`" not in text] == []


def test_every_column_is_documented():
    table_schemas = [schemas.PAIRS, schemas.SENSES, schemas.REJECTS, schemas.PREDICTIONS]
    table_schemas += [schemas.OUTCOMES, schemas.WIC_PAIRS, schemas.TRANSLATIONS]
    text = read_page("storage.md")
    assert [name for schema in table_schemas for name in schema.names if f"`{name}`" not in text] == []
