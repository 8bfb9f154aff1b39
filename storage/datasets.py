"""Read and write a dataset's three files of pairs as one table with the column `split`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from storage import schemas
from storage.details import DatasetDetails, Statistics
from storage.output import DatasetOutput
from storage.tables import read_table, write_table
from wsd_core.datasets.audit import run_checks
from wsd_core.datasets.statistics import compute_statistics
from wsd_core.languages.language import Language
from wsd_core.settings import SPLITS, SplitSettings
from wsd_core.wic.datasets import describe_dataset

type CountsAndDetails = tuple[dict[str, int], DatasetDetails]


def write_pairs(pairs: pd.DataFrame, directory: Path) -> dict[str, int]:
    """Write each split's gloss pairs, and return their counts."""
    for split in SPLITS:
        write_table(pairs, schemas.PAIRS, directory, split, pairs["split"] == split)
    return count_pairs(pairs)


def write_benchmark(
    pairs: pd.DataFrame,
    senses: pd.DataFrame,
    language: Language,
    directory: Path,
    skipped_checks: Sequence[str] = (),
    **detail_fields: Any,
) -> CountsAndDetails:
    """Write a published benchmark unchanged. The audit's failures are recorded as findings, and raise no error."""
    write_table(senses, schemas.SENSES, directory, "senses")
    failures = run_checks(pairs, senses, language, SplitSettings(method="seen-senses"))
    failures = {check: failure for check, failure in failures.items() if check not in skipped_checks}
    details = DatasetDetails(
        statistics=Statistics.model_validate(compute_statistics(pairs)),
        audit=[check for check, failure in failures.items() if not failure],
        findings=[failure for failure in failures.values() if failure],
        **detail_fields,
    )
    return {"without_example": 0, "senses": len(senses), **write_pairs(pairs, directory)}, details


def write_wic(
    pairs: pd.DataFrame, rejects: pd.DataFrame, directory: Path, split_method: str, *, published: bool
) -> CountsAndDetails:
    """Audit and write a word-in-context dataset. A `published` benchmark is written even if it fails a check."""
    detail_fields = describe_dataset(pairs, count_values(rejects["reason"]), published=published)
    paraphrase_fields = [pa.field(name, pa.string()) for name in pairs.columns if name.startswith("paraphrase")]
    schema = pa.schema([*schemas.WIC_PAIRS, *paraphrase_fields])
    for split in SPLITS:
        write_table(pairs[pairs["split"] == split], schema, directory, split)
    write_table(rejects, schemas.WIC_REJECTS, directory, "rejects")
    counts = {"entries": len(pairs) + len(rejects), "kept": len(pairs), "rejected": len(rejects)}
    return counts | count_pairs(pairs), DatasetDetails(split=split_method, **detail_fields)


def count_pairs(pairs: pd.DataFrame) -> dict[str, int]:
    by_label = {"true_pairs": int(pairs["label"].sum()), "false_pairs": int((~pairs["label"]).sum())}
    return {"pairs": len(pairs), **by_label, **{split: int((pairs["split"] == split).sum()) for split in SPLITS}}


def count_values(column: pd.Series) -> dict[str, int]:
    """Map each value of `column` to its row count, the most frequent first."""
    return {str(value): int(count) for value, count in column.value_counts().items()}


def read_pairs(dataset: DatasetOutput, columns: list[str] | None = None) -> pd.DataFrame:
    tables = (read_table(dataset, split, columns).assign(split=split) for split in SPLITS)
    pairs = pd.concat(tables, ignore_index=True)
    # A word-in-context test set may have no gold labels.
    return pairs.astype({"label": "boolean"}) if "label" in pairs and pairs["label"].dtype != bool else pairs
