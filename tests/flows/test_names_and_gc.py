"""When `latest` pointers are updated, and what gc keeps for them. Only the last test runs flows."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from flows import api
from flows.operations.latest import create_pointer_updater
from flows.recipes.loading import load_recipe
from flows.recipes.names import resolve_recipe_name
from flows.result import Result
from storage.files import resolve_location
from storage.output import open_output
from storage.pointers import list_pointers
from storage.workspace import Workspace
from tests.flows.steps import run_build_steps
from tests.lexicons import make_topic_rows, write_csv
from tests.storage.outputs import collect_garbage, publish_model, publish_output

KEY = "0123456789abcdef0123"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "w")


@pytest.fixture
def toml_recipe(tmp_path):
    (tmp_path / "topics.toml").write_text('language = "en"\n[source]\npath = "topics.csv"\n')
    return tmp_path / "topics.toml"


def update_pointers(workspace, recipe, *overrides, pair_count=500, content=0, start_time=None, train=False):
    """Publish a placeholder for the recipe's dataset, and update the pointers as the flows do."""
    recipe = resolve_recipe_name(recipe)
    settings = load_recipe(recipe, overrides)
    source = settings.sources[0]
    selection = {"path": Path(source.path).name, "sheet": source.sheet, "lexicon": source.lexicon}
    dataset = publish_output(
        workspace,
        "pair",
        [content, pair_count, settings.split.seed, settings.language],
        pair_count=pair_count,
        language=settings.language,
        columns=source.columns,
        **selection,
    )
    result = Result(dataset, publish_model(workspace, dataset) if train else None)
    updater = create_pointer_updater(workspace, recipe, overrides, settings, start_time or time.time())
    updater.update_dataset_pointers(dataset, updater.get_block_reason(dataset))
    updater.update_model_pointers(result)
    return result


def resolve_pointer(workspace, name, kind="datasets"):
    return resolve_location(f"{workspace.location}/{kind}/{name}/latest")


def test_a_pointer_follows_its_recipe_unless_the_dataset_shrinks(workspace, toml_recipe, tmp_path):
    def is_latest(pair_count, *overrides):
        dataset = update_pointers(workspace, toml_recipe, *overrides, pair_count=pair_count).dataset
        return dataset.folder == resolve_pointer(workspace, "topics")

    assert is_latest(504)
    assert not is_latest(504, "split.seed=1")
    assert is_latest(459, "train.steps=1")
    assert not is_latest(405)
    assert is_latest(405, "latest.max_shrink=1")
    assert workspace.list_names("datasets") == ["topics"]
    update_pointers(workspace, tmp_path / "topics.csv", "language=en", pair_count=405)
    moved = Path(workspace.location).rename(tmp_path / "moved")
    assert open_output(resolve_location(moved / "datasets/topics.csv/latest")).manifest.counts["true_pairs"] == 405


def test_a_pointer_stays_with_the_run_that_started_last(workspace, toml_recipe):
    later = update_pointers(workspace, toml_recipe, content=1, start_time=2.0, train=True)
    slow = update_pointers(workspace, toml_recipe, content=0, start_time=1.0, train=True)
    assert resolve_pointer(workspace, "topics", "models") == later.model.folder != slow.model.folder


def test_another_recipe_takes_a_pointer_only_after_its_owner_is_deleted(workspace, toml_recipe, tmp_path):
    update_pointers(workspace, toml_recipe)
    (tmp_path / "other").mkdir()
    other = shutil.copy(toml_recipe, tmp_path / "other")
    assert update_pointers(workspace, other, content=1).dataset.folder != resolve_pointer(workspace, "topics")
    assert collect_garbage(workspace) == []
    toml_recipe.unlink()
    assert update_pointers(workspace, other, content=1).dataset.folder == resolve_pointer(workspace, "topics")
    assert collect_garbage(workspace) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["book.xlsx", "source.sheet=Nouns"], ["book.xlsx", "source.sheet=أفعال / 2"]),
        (["book.xlsx"], ["book.xlsx", "source.columns.gloss=Short"]),
        (["book.xlsx"], ["book.xlsx", "language=fr"]),
        (["wordnet.xml", "source.lexicon=oewn"], ["wordnet.xml", "source.lexicon=omw:1.4"]),
        (["book.xlsx"], ["other/book.xlsx"]),
    ],
)
@pytest.mark.parametrize("second_pair_count", [100, 500])
def test_gc_keeps_the_last_build_of_each_variant(workspace, tmp_path, first, second, second_pair_count):
    def publish_variant(arguments, **options):
        (path := tmp_path / arguments[0]).parent.mkdir(exist_ok=True)
        path.touch()
        return update_pointers(workspace, path, "language=en", *arguments[1:], train=True, **options)

    old_first = publish_variant(first, content=0)
    old_second = publish_variant(second, content=1, pair_count=second_pair_count)
    assert collect_garbage(workspace, old_models=True) == []
    if first[0] == second[0]:
        assert resolve_pointer(workspace, first[0]) == old_second.dataset.folder
    new_results = publish_variant(first, content=2), publish_variant(second, content=3, pair_count=second_pair_count)
    shrunk = publish_variant(second, content=4, pair_count=10)
    removed = {f"{workspace.location}/{item.path}" for item in collect_garbage(workspace, old_models=True)}
    assert removed == {path for result in (old_first, old_second, shrunk) for path in result.folders.values()}
    assert all(open_output(path) for result in new_results for path in result.folders.values())


def test_gc_keeps_the_datasets_of_urls_that_differ_only_in_their_query(workspace, monkeypatch):
    monkeypatch.setattr("flows.operations.latest.is_recipe", lambda recipe: False)
    for sheet_id in (1, 2):
        recipe = resolve_recipe_name(f"http://127.0.0.1:9/book.csv?gid={sheet_id}")
        source = publish_output(workspace, "extract", sheet_id)
        dataset = publish_output(workspace, "pair", parent=source, path="book.csv")
        create_pointer_updater(workspace, recipe, [], load_recipe(recipe), time.time()).update_dataset_pointers(
            dataset, None
        )
    assert collect_garbage(workspace) == []
    assert {pointer.recipe for pointer in list_pointers(workspace).values()} == {"http://127.0.0.1:9/book.csv"}


@pytest.mark.usefixtures("server")
def test_gc_keeps_what_pointers_models_and_running_flows_refer_to(
    recipe, workspace, tmp_path, run_command, monkeypatch
):
    root, rows = Path(workspace.location), make_topic_rows()[:180]
    recipe.write_text(recipe.read_text().replace("steps = 60", "steps = 1"))
    write_csv(tmp_path / "topics.csv", rows)
    old = api.run(recipe, workspace=root)
    write_csv(tmp_path / "topics.csv", rows[9:])
    superseded = run_build_steps(recipe, root)
    write_csv(tmp_path / "topics.csv", rows[18:])
    new = api.run(recipe, workspace=root)
    user_files = ["reviews/1.parquet", "translations/a/b/c/d.parquet", "steps/notes.txt", "runs/mine.json"]
    user_files += ["steps/a/b/c/d", "checkpoints/old0/x", f"checkpoints/{KEY[::-1]}/checkpoint.safetensors"]
    expired = f"checkpoints/{KEY}/checkpoint.safetensors"
    for name in [*user_files, expired, f"steps/train/{KEY}/0123abcd/.glossflow-unfinished.json"]:
        workspace.write_file(name, b"[]")
    os.utime(root / expired, (0, 0))

    before = sorted(root.rglob("*"))
    listing = run_command("gc", "--workspace", root).stdout
    assert ("--yes" in listing, sorted(root.rglob("*"))) == (True, before)
    removed = json.loads(run_command("gc", "--workspace", root, "--yes", "--json").stdout)["removed"]
    assert all(path in listing for path in removed)
    assert [path.split("/")[1] for path in removed] == [KEY, "align", "clean", "extract", "pair", "split", "train"]
    assert not Path(superseded.folder).parent.exists()
    assert all(map(open_output, [*old.folders.values(), *new.folders.values()]))
    assert collect_garbage(workspace) == []

    assert len(collect_garbage(workspace, old_models=True)) == 7
    assert not any(Path(directory).exists() for directory in old.folders.values())
    for name in user_files:
        (root / name).unlink()
    Path(new.model.folder, "README.md").write_text("# An edited card")
    assert api.run(recipe, workspace=root).folders == new.folders
    assert api.build(root / "datasets/topics/latest", workspace=root).dataset.folder == new.dataset.folder
    assert workspace.list_names("datasets") == ["topics"]

    run_build_steps(recipe, root, "split.seed=1")
    removed_steps, commit = [], Workspace._commit_attempt

    def commit_and_collect(self, *arguments):
        commit(self, *arguments)
        removed_steps.extend(item.what for item in collect_garbage(workspace, old_models=True))

    monkeypatch.setattr(Workspace, "_commit_attempt", commit_and_collect)
    experiment = api.run(recipe, workspace=root, overrides=["split.seed=2"])
    assert removed_steps == ["pair", "split"]
    assert all(map(open_output, experiment.folders.values()))
