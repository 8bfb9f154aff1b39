"""The summaries of datasets, scores and results that commands print."""

import json
import sys
from collections.abc import Callable

lazy from rich.console import Console

from glossflow.cli.terminal import create_console, print_line, print_paragraph, print_table
lazy from flows import summary_tables
lazy from flows.result import Result, UnfinishedError
lazy from storage.output import DatasetOutput, ScoresOutput
lazy from wsd_core.scoring import tables
lazy from wsd_core.scoring.comparison import SystemComparison


def run_and_summarise(run_pipeline: Callable[[], Result], as_json: bool) -> None:
    """Call `run_pipeline` and print its result. If it fails, print the outputs that it finished, and re-raise."""
    try:
        result = run_pipeline()
    except UnfinishedError as error:
        _print_result(error.finished, as_json)
        raise
    _print_result(result, as_json)


def print_dataset(console: Console, dataset: DatasetOutput) -> None:
    for table in summary_tables.build_size_tables(dataset):
        print_table(console, table)
    console.print()
    for sentence in summary_tables.describe_dataset(dataset):
        print_paragraph(console, sentence)
    if dataset.details.paraphrase:
        print_paragraph(console, summary_tables.describe_translation_cost(dataset.details.paraphrase))


def print_comparison(console: Console, systems: list[SystemComparison]) -> None:
    for table in tables.build_comparison_tables(systems):
        print_table(console, table)
    for warning in tables.get_comparison_warnings(systems):
        console.print()
        print_paragraph(console, f"Warning: {warning}", style="red")


def _print_result(result: Result, as_json: bool) -> None:
    if as_json:
        trials = [{"name": trial.name, **trial.folders} for trial in result.trials]
        print(json.dumps({**result.folders, "counts": result.counts} | ({"trials": trials} if trials else {})))
    console = create_console(sys.stderr if as_json else sys.stdout)
    print_dataset(console, result.dataset)
    if result.comparison:
        print_comparison(console, result.comparison.details.systems)
    elif result.scores:
        _print_scores(console, result.scores)
    for trial in result.trials:
        console.print()
        print_line(console, result.describe_trial(trial))
        _print_directories(console, trial.folders)
    console.print()
    _print_directories(console, result.folders)


def _print_directories(console: Console, directories: dict[str, str]) -> None:
    for kind, directory in directories.items():
        print_line(console, f"{kind.capitalize() + ':':<8} {directory}")


def _print_scores(console: Console, scores: ScoresOutput) -> None:
    for part in summary_tables.build_score_tables(scores):
        if isinstance(part, tables.Table):
            print_table(console, part)
        elif part.startswith("Warning"):
            console.print()
            print_paragraph(console, part, style="red")
        else:
            print_paragraph(console, part)
