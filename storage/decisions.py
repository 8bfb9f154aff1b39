"""Review decisions: one immutable Parquet file in `reviews/` for each import. A later import overrides earlier ones."""

import io
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from storage import schemas
from storage.tables import write_table
from storage.workspace import Workspace
from wsd_core.errors import GlossflowError
from wsd_core.review.decisions import Decision, Decisions

_DIRECTORY = "reviews"


def save_decisions(workspace: Workspace, by_language: Mapping[str, Decisions]) -> int:
    """Store one import, and return the number of earlier decisions that it replaces with different ones."""
    stored_rows = _read_decision_rows(workspace)
    previous = {(row["language"], row["key"]): _parse_decision(row) for row in stored_rows}
    # Later than every other import, even one from a machine whose clock is ahead.
    import_time = max([time.time_ns(), *(row["imported"] + 1 for row in stored_rows[-1:])])
    rows = [
        (import_time, language, key, *decision)
        for language, decisions in by_language.items()
        for key, decision in decisions.items()
    ]
    with TemporaryDirectory(prefix="glossflow-") as temporary_directory:
        write_table(
            pd.DataFrame(rows, columns=schemas.DECISIONS.names), schemas.DECISIONS, Path(temporary_directory), "new"
        )
        workspace.write_file(
            f"{_DIRECTORY}/{import_time}.parquet", Path(temporary_directory, "new.parquet").read_bytes()
        )
    return sum(
        previous.get((language, key), decision) != decision
        for language, decisions in by_language.items()
        for key, decision in decisions.items()
    )


def load_decisions(workspace: Workspace, language: str) -> dict[str, Decision]:
    rows = (row for row in _read_decision_rows(workspace) if row["language"] == language)
    return {row["key"]: _parse_decision(row) for row in rows}


def _parse_decision(row: Mapping[str, Any]) -> Decision:
    return Decision(row["accepted"], row["start"], row["end"])


def _read_decision_rows(workspace: Workspace) -> list[dict[str, Any]]:
    """Return the rows of all imports, oldest first."""
    rows = []
    names = (entry.name for entry in workspace.list_entries(_DIRECTORY))
    for name in (name for name in names if name.endswith(".parquet") and not name.startswith(".")):
        try:
            table = pq.read_table(
                io.BytesIO(workspace.read_file(f"{_DIRECTORY}/{name}")), columns=schemas.DECISIONS.names
            )
        except (pa.ArrowException, OSError) as error:
            raise GlossflowError(
                f"The review decisions in {workspace.location}/{_DIRECTORY}/{name} are damaged. Restore the file, or "
                "delete it and import its sheet again."
            ) from error
        rows += table.to_pylist()
    return sorted(rows, key=lambda row: row["imported"])
