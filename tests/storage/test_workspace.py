import json
import shutil
import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from fsspec.implementations.local import LocalFileSystem

from storage import schemas
from storage.manifest import FORMAT_VERSION, OutputMetadata, StepSpec
from storage.output import open_output
from storage.tables import read_table, write_table
from storage.workspace import Workspace
from wsd_core.errors import GlossflowError, InputError

SPEC = StepSpec(step="demo", inputs={"rows": "1"}, settings={"a": 1, "b": 2}, code="c", versions={"tool": "1"})
TABLE = pd.DataFrame({"kind": ["gloss", "context"], "text_id": ["x", "y"]})


def write_rows(directory):
    write_table(TABLE.assign(undeclared=1), schemas.TRAINING_TEXTS, directory, "rows")
    return OutputMetadata(language="en", sources=[], counts={"rows": 2})


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work space [1]")


@pytest.mark.parametrize("remote", [False, True])
def test_a_published_output_is_cached_and_readable(workspace, remote):
    workspace = Workspace(f"memory://{uuid.uuid4().hex}") if remote else workspace
    workspace.require_writable()
    assert workspace.find_output(SPEC) is None
    published = workspace.publish_output(SPEC, write_rows)
    cached_output = workspace.find_output(SPEC)
    assert (cached_output.folder, cached_output.manifest, cached_output.cached) == (
        published.folder,
        published.manifest,
        True,
    )
    assert read_table(cached_output, "rows").equals(TABLE)


@pytest.mark.parametrize("part", ["inputs", "settings", "code", "versions"])
def test_each_field_of_a_spec_is_in_its_key(part):
    assert SPEC.model_copy(update={part: "other" if part == "code" else {"x": "y"}}).key != SPEC.key
    assert SPEC.model_copy(update={"settings": {"b": 2, "a": 1}}).key == SPEC.key


@pytest.mark.parametrize("name", ["rows.parquet", "manifest.json", "../published.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:20] + b"!" + data[21:], None])
def test_damage_is_a_cache_miss_that_publishing_repairs(workspace, name, damage):
    file = Path(workspace.publish_output(SPEC, write_rows).folder, name)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    assert workspace.find_output(SPEC) is None
    workspace.publish_output(SPEC, write_rows)
    assert read_table(workspace.find_output(SPEC), "rows").equals(TABLE)


def test_a_failed_step_leaves_nothing(workspace):
    def write_and_fail(directory):
        write_rows(directory)
        raise RuntimeError

    with pytest.raises(RuntimeError):
        workspace.publish_output(SPEC, write_and_fail)
    assert not Path(workspace.location).exists()


def test_a_failed_copy_leaves_the_earlier_output_published(workspace, monkeypatch):
    earlier = workspace.publish_output(SPEC, write_rows)
    original_paths = sorted(Path(workspace.location).rglob("*"))

    def raise_disk_full(self, source, target):
        Path(target).write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(LocalFileSystem, "put_file", raise_disk_full)
    with pytest.raises(GlossflowError, match="No space left"):
        workspace.publish_output(SPEC, write_rows, refresh=True)
    assert workspace.find_output(SPEC).folder == earlier.folder
    assert sorted(Path(workspace.location).rglob("*")) == original_paths


def test_a_copied_directory_opens_unless_its_format_is_newer(workspace, tmp_path):
    published = workspace.publish_output(SPEC, write_rows)
    copy = shutil.copytree(published.folder, tmp_path / "copy")
    assert open_output(str(copy)).digest == published.digest
    (copy / "manifest.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="Upgrade glossflow"):
        open_output(str(copy))


def test_a_table_that_breaks_its_schema_is_not_written(tmp_path):
    with pytest.raises(KeyError):
        write_table(TABLE[["kind"]], schemas.TRAINING_TEXTS, tmp_path, "rows")
    with pytest.raises((ValueError, pa.ArrowException)):
        write_table(TABLE.assign(kind=[None, "gloss"]), schemas.TRAINING_TEXTS, tmp_path, "rows")


def test_a_files_bytes_do_not_depend_on_the_unselected_rows(tmp_path, monkeypatch):
    """Otherwise an edit of a test row would retrain the model."""
    monkeypatch.setattr("storage.tables._ROWS_PER_GROUP", 4)
    rows, schema = pd.DataFrame({"text": list("abcdefghijkl")}), pa.schema({"text": pa.string()})
    write_table(rows, schema, tmp_path, "some", where=~rows["text"].isin(["a", "f"]))
    write_table(rows.drop([0, 5]), schema, tmp_path, "all")
    assert (tmp_path / "some.parquet").read_bytes() == (tmp_path / "all.parquet").read_bytes()
