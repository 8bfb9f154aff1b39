"""Compare and export datasets. These calls do not write to a workspace, and need no Prefect."""

from pathlib import Path

import pandas as pd

from flows.locations import Location, OutputLocation, resolve_output_location
from storage import export as exporting
from storage.datasets import read_pairs
from storage.files import require_local_path
from storage.output import DatasetOutput, open_dataset
from wsd_core.datasets.changes import diff_pairs
from wsd_core.errors import InputError


def diff(old: OutputLocation, new: OutputLocation) -> pd.DataFrame:
    """Return a row for each pair that differs between the datasets `old` and `new`.

    The column `change` says whether the pair was added, dropped, relabelled, moved to another split or edited.
    """
    old_dataset, new_dataset = (open_dataset(resolve_output_location(location)) for location in (old, new))
    if old_dataset.task_type is not new_dataset.task_type:
        names = f"{old_dataset.task_type.name} and {new_dataset.task_type.name}"
        raise InputError(f"These datasets have different tasks, {names}, so no pair is in both.")
    return compare_datasets(old_dataset, new_dataset)


def compare_datasets(old: DatasetOutput, new: DatasetOutput) -> pd.DataFrame:
    columns = old.task_type.display_columns
    return diff_pairs(read_pairs(old, columns), read_pairs(new, columns))


def export(dataset: OutputLocation, destination: Location) -> list[Path]:
    """Write `dataset` with a data card, and return the paths written.

    `destination` is a `.csv` file, a `.jsonl` file, or a directory for Hugging Face's `datasets.load_dataset`.
    """
    return exporting.write_export(open_dataset(resolve_output_location(dataset)), require_local_path(destination))
