"""Export a dataset as CSV, JSON Lines or a Hugging Face directory, with a data card."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from storage.data_card import render_data_card
from storage.datasets import read_pairs
from storage.files import create_new_path
from storage.output import DatasetOutput
from storage.tables import copy_table
from wsd_core.errors import InputError
from wsd_core.settings import SPLITS
from wsd_core.sheets.writing import compute_formula_mask, write_csv

# Hugging Face's names.
_SPLIT_NAMES = {"train": "train", "dev": "validation", "test": "test"}
_SPAN_COLUMNS = {
    "context": ("target_start", "target_end"),
    "source_context": ("source_start", "source_end"),
    "context1": ("start1", "end1"),
    "context2": ("start2", "end2"),
}


def write_export(dataset: DatasetOutput, destination: Path) -> list[Path]:
    """Write a `.csv` or `.jsonl` file and its data card, or else a directory. Return the paths written."""
    suffix = destination.suffix.lower()
    if suffix in (".json", ".tsv", ".xlsx", ".parquet", ".txt", ".zip"):
        raise InputError(f"Cannot export as {suffix}. Name a .csv file, a .jsonl file, or a directory.")
    if suffix not in (".csv", ".jsonl"):
        with _create_directory(destination) as output_directory:
            _write_hugging_face_directory(dataset, output_directory)
        return [destination]
    card_path = destination.with_name(f"{destination.name}.md")
    with create_new_path(destination) as file, create_new_path(card_path) as card_file:
        card_file.write_text(render_data_card(dataset), encoding="utf-8")
        (_write_csv if suffix == ".csv" else _write_json_lines)(read_pairs(dataset), file)
    return [destination, card_path]


@contextmanager
def _create_directory(destination: Path) -> Iterator[Path]:
    """Yield a temporary directory, whose files appear in `destination` only if the block succeeds.

    An existing empty `destination` is filled, not replaced, so it keeps its inode, mode and owner.
    """
    try:
        if destination.is_dir() and not any(destination.iterdir()):
            with ExitStack() as rollback, TemporaryDirectory(prefix=".glossflow-", dir=destination) as temporary:
                yield Path(temporary)
                # README.md lists the other files, so it is moved last.
                for file in sorted(Path(temporary).iterdir(), key=lambda file: file.name == "README.md"):
                    rollback.callback(file.rename(destination / file.name).unlink)
                rollback.pop_all()
        else:
            with create_new_path(destination) as temporary_directory:
                temporary_directory.mkdir()
                yield temporary_directory
    except OSError as error:
        raise InputError(f"Cannot write {destination}: {error.strerror or error}.") from error


def _write_hugging_face_directory(dataset: DatasetOutput, directory: Path) -> None:
    # `datasets` refuses an empty split.
    nonempty_splits = [name for name in SPLITS if dataset.manifest.counts[name]]
    for name in nonempty_splits:
        copy_table(dataset, name, directory)
    files = [{"split": _SPLIT_NAMES[name], "path": f"{name}.parquet"} for name in nonempty_splits]
    configs = [{"config_name": "default", "data_files": files}]
    metadata = {"language": [dataset.manifest.language], "license": "other", "configs": configs}
    # JSON is YAML.
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in metadata.items())
    (directory / "README.md").write_text(f"---\n{header}---\n\n{render_data_card(dataset)}", encoding="utf-8")


def _write_csv(pairs: pd.DataFrame, file: Path) -> None:
    # A text that looks like a formula gets a leading apostrophe, which shifts its span.
    for text_column, span_columns in _SPAN_COLUMNS.items():
        if text_column not in pairs:
            continue
        shift = compute_formula_mask(pairs[text_column]).astype("int32")
        pairs = pairs.assign(**{column: pairs[column] + shift for column in span_columns})
        if (ranges_column := text_column.replace("context", "ranges")) in pairs:
            pairs[ranges_column] = list(map(_shift_ranges, pairs[ranges_column], shift, strict=False))
    write_csv(file, pairs.astype({"label": object}).fillna(""))


def _shift_ranges(ranges: str, offset: int) -> str:
    return re.sub(r"\d+", lambda number: str(int(number[0]) + offset), ranges)


def _write_json_lines(pairs: pd.DataFrame, file: Path) -> None:
    pairs.to_json(file, orient="records", lines=True, force_ascii=False)
