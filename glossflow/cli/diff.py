"""`glossflow diff`."""

import json
import sys
from typing import Annotated

import typer

from glossflow.cli.options import DatasetArgument
from glossflow.cli.terminal import create_console, print_line
lazy from flows.datasets import diff
lazy from flows.summary_tables import format_change
lazy from storage.files import resolve_location
lazy from storage.output import open_dataset
lazy from wsd_core.datasets.changes import CHANGE_KINDS


def run_diff_command(
    old: DatasetArgument,
    new: DatasetArgument,
    limit: Annotated[int, typer.Option(min=0, help="How many pairs to print for each kind of change.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, with every change.")] = False,
) -> None:
    """List the pairs that a second build added, dropped or relabelled."""
    differences = diff(old, new)
    rows_by_kind = {kind: differences[differences["change"] == kind].drop(columns="change") for kind in CHANGE_KINDS}
    counts = {kind: len(rows) for kind, rows in rows_by_kind.items()}
    if as_json:
        print(json.dumps({"counts": counts, **{kind: rows.to_dict("records") for kind, rows in rows_by_kind.items()}}))
        return
    task_type = open_dataset(resolve_location(new), verify=False).task_type
    console = create_console(sys.stdout)
    console.print("Pairs: " + ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) + ".")
    for kind, rows in rows_by_kind.items():
        if limit and len(rows):
            truncation_note = f", the first {limit:,} (--json has all)" if len(rows) > limit else ""
            console.print(f"\n{kind.capitalize()}{truncation_note}", style="bold")
        for pair in rows.head(limit).itertuples():
            print_line(console, " | ".join(format_change(task_type, pair, kind)))
