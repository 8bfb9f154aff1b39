"""`glossflow export`."""

from typing import Annotated

import typer

from glossflow.cli.options import DatasetArgument
lazy from flows.datasets import export


def run_export_command(
    dataset: DatasetArgument,
    destination: Annotated[
        str, typer.Argument(help="A .csv or .jsonl file, or a directory for Hugging Face datasets.")
    ],
) -> None:
    """Write a dataset for other tools, with a data card that names its sources' licences."""
    for path in export(dataset, destination):
        print(f"Wrote {path}")
