"""The step `shard`."""

from itertools import batched
from pathlib import Path

from storage.files import compute_digest, open_snapshot
from storage.json_lines import write_json_lines
from storage.manifest import OutputMetadata
from storage.output import Output
from tasks.step import StepContext, create_spec, define_task, get_versions
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.sources import FORMATS
from wsd_core.task_types import WIC
from wsd_core.task_types.base import TaskType

NAME = "shard"
MAX_SHARDS = 1_000


@define_task(NAME)
def shard_table(
    context: StepContext,
    file: str,
    task_type: TaskType,
    language: str,
    columns: dict[str, str],
    sheet: str | None,
    rows_per_shard: int,
) -> Output:
    """Split the input table of prediction into shards that workers can answer independently."""
    with open_snapshot(file) as path:

        def write_shards(directory: Path) -> OutputMetadata:
            rows = task_type.read_prediction_rows(path, language, columns, sheet)
            if len(rows) > rows_per_shard * MAX_SHARDS:
                raise InputError(f"{len(rows):,} rows make more than {MAX_SHARDS:,} shards. Raise rows_per_shard.")
            for number, shard in enumerate(batched(rows, rows_per_shard, strict=False), start=1):
                write_json_lines(shard, directory / f"{number:04}.jsonl")
            return OutputMetadata(language=language, sources=[], counts={"rows": len(rows)})

        key_fields = {"name": path.name, "task": task_type.name, "language": language, "columns": columns}
        versions = get_versions(*FORMATS["table"].libraries)
        if task_type is WIC:  # A table of pairs without offsets is aligned as it is read.
            versions |= language_of(language).grammar.versions
        inputs = {"file": compute_digest(path)}
        spec = create_spec(NAME, __name__, inputs, {**key_fields, "sheet": sheet, "rows": rows_per_shard}, versions)
        return context.get_or_compute_output(spec, write_shards, Output)
