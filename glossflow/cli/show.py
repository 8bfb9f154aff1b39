"""`glossflow show`."""

import json
import sys
from typing import Annotated

import typer
lazy from rich.console import Console

from glossflow.cli.options import DatasetArgument, JsonOnlyOption
from glossflow.cli.summary import print_dataset
from glossflow.cli.terminal import create_console, print_line
lazy from flows.summary_tables import format_label, sample_rejects
lazy from storage.datasets import read_pairs
lazy from storage.files import resolve_location
lazy from storage.output import DatasetOutput, open_dataset
lazy from wsd_core.hashing import compute_content_ids


def run_show_command(
    dataset: DatasetArgument,
    examples: Annotated[int, typer.Option(min=0, help="How many contexts to print, each with its pairs.")] = 3,
    as_json: JsonOnlyOption = False,
) -> None:
    """Print a dataset's statistics, rejects and sample pairs."""
    output = open_dataset(resolve_location(dataset))
    if as_json:
        manifest_fields = output.manifest.model_dump(include={"language", "sources", "counts"})
        print(json.dumps({"dataset": output.folder, **manifest_fields, **output.manifest.details}))
        return
    console = create_console(sys.stdout)
    _print_provenance(console, output)
    print_dataset(console, output)
    _print_rejects(console, output)
    _print_sample_pairs(console, output, examples)


def _print_provenance(console: Console, dataset: DatasetOutput) -> None:
    manifest = dataset.manifest
    print_line(console, f"Language: {manifest.language}")
    for source in manifest.sources:
        pair_count = dataset.details.pairs_by_source.get(source.name, 0)
        count_text = f", {pair_count:,} pairs" if pair_count and len(manifest.sources) > 1 else ""
        print_line(console, f"Source: {source.name}{count_text}. Licence: {source.licence}")
    if alignment := dataset.details.alignment:
        print_line(console, f"Alignment: {alignment.method}, with the lemmatiser {alignment.lemmatiser}")


def _print_rejects(console: Console, dataset: DatasetOutput) -> None:
    if samples := sample_rejects(dataset):
        console.print("\nRejects, with one of each", style="bold")
    for reason, count, origin, texts in samples:
        print_line(console, f"{count:>7,} {reason}: {origin}")
        print_line(console, f"        {texts}")


def _print_sample_pairs(console: Console, dataset: DatasetOutput, context_count: int) -> None:
    """Print `context_count` contexts, preferring those with 2 to 5 pairs. Sorting by hash gives a random sample."""
    task_type = dataset.task_type
    pairs = read_pairs(dataset, list({*task_type.display_columns, *task_type.context_columns}))
    pairs = pairs.assign(context_id=compute_content_ids(pairs[task_type.context_columns]))
    pair_counts = pairs["context_id"].value_counts().sort_index()
    sample_ids = (~pair_counts.between(2, 5)).sort_values(kind="stable").index[:context_count]
    if context_count:
        console.print("\nSample pairs", style="bold")
    for _, rows in pairs[pairs["context_id"].isin(sample_ids)].groupby("context_id"):
        print_line(console, task_type.format_pair(next(rows.itertuples()))[0])
        for pair in rows.itertuples():
            print_line(console, f"  {format_label(pair):<6}{task_type.format_pair(pair)[1]}")
