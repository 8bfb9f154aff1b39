"""`export` and the data card, on a dataset whose manifest has the fields of version 0.5.0."""

import stat
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from storage import export, schemas
from storage.data_card import render_data_card
from storage.manifest import OutputMetadata, Source, StepSpec
from storage.workspace import Workspace
from wsd_core.errors import InputError

MARKUP = "<img src=x> [x](http://example.invalid)\n# Heading \x1b[31m"
EXPORTED_FILES = ["README.md", "test.parquet", "train.parquet"]


@pytest.fixture
def dataset(tmp_path):
    splits = {
        name: {"true_pairs": count, "false_pairs": 0, "share": count / 16, "gloss_in_training": count // 4}
        for name, count in {"train": 8, "dev": 0, "test": 8}.items()
    }
    sizes = ("lemmas", "glosses_per_lemma", "glosses", "contexts", "contexts_per_gloss", "true_pairs", "pairs")
    statistics = dict.fromkeys(sizes, 16) | {"false_pairs": 0, "splits": splits}
    counts = dict.fromkeys(("entries", "kept", "true_pairs"), 16) | {"without_example": 0, "rejected": 0}
    metadata = OutputMetadata(
        language="en",
        sources=[Source(name=MARKUP, licence=MARKUP, note=MARKUP, unread_sheets=("Verbs",))],
        counts=counts | {"train": 8, "dev": 0, "test": 8},
        details={
            "statistics": statistics,
            "split": "unseen-lemmas",
            "audit": [],
            "rejects": {},
            "split_findings": [f"The lemma {MARKUP} is in two splits."],
        },
    )

    def write_tables(directory):
        for name, schema in (dict.fromkeys(splits, schemas.PAIRS) | {"rejects": schemas.REJECTS}).items():
            pq.write_table(schema.empty_table(), directory / f"{name}.parquet")
        return metadata

    spec = StepSpec(step="pair", inputs={}, settings={}, code="", versions={})
    return Workspace(tmp_path / "workspace").publish_output(spec, write_tables)


@pytest.fixture
def output_directory(tmp_path):
    (tmp_path / "output").mkdir(mode=0o700)
    return tmp_path / "output"


@pytest.mark.parametrize("destination", ["../output", "../link", "."])
def test_an_empty_directory_is_filled_and_not_replaced(dataset, output_directory, monkeypatch, destination):
    link, inode = output_directory.with_name("link"), output_directory.stat().st_ino
    link.symlink_to(output_directory)
    monkeypatch.chdir(output_directory)
    export.write_export(dataset, Path(destination))
    assert sorted(file.name for file in Path().iterdir()) == EXPORTED_FILES
    assert (output_directory.stat().st_ino, stat.S_IMODE(output_directory.stat().st_mode)) == (inode, 0o700)
    assert link.is_symlink()
    with pytest.raises(InputError, match="never overwritten"):
        export.write_export(dataset, Path(destination))


def test_a_failed_copy_leaves_nothing(dataset, output_directory):
    Path(dataset.folder, "test.parquet").unlink()
    for destination in (output_directory / "new", output_directory):
        with pytest.raises(InputError, match="Cannot write"):
            export.write_export(dataset, destination)
        assert list(output_directory.iterdir()) == []


def test_a_failed_move_is_rolled_back(dataset, output_directory, monkeypatch):
    rename = Path.rename

    def rename_or_fail(file, target):
        if file.name == "README.md":
            raise OSError("no space left")
        return rename(file, target)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(InputError, match="no space left"):
        export.write_export(dataset, output_directory)
    assert list(output_directory.iterdir()) == []


def test_the_card_and_the_summary_state_the_overlap_and_escape_user_text(dataset, run_command):
    card = render_data_card(dataset)
    summary = " ".join(run_command("show", dataset.folder, "--examples", 0).stdout.split())
    for text in (card, summary):
        assert "25.0% of the true test pairs (2 of 8) have a gloss that is in training." in text
        assert "is in two splits" in text
        assert "\x1b" not in text
    assert not any(markup in card for markup in ("<img", "[x](", "\n# Heading"))
    assert "the sheets 'Verbs'" in summary
