"""`glossflow score`."""

import json
import sys
from typing import Annotated

import typer

from glossflow.cli.options import DeployedOption, JsonOption, OverridesOption, RefreshOption, WorkspaceOption
from glossflow.cli.summary import run_and_summarise
from glossflow.cli.terminal import create_console, print_line, print_table
from wsd_core.errors import InputError
lazy from flows.api import score
lazy from flows.scores import score_answers
lazy from wsd_core.scoring import tables
lazy from wsd_core.scoring.all_words import AllWordsMetrics
lazy from wsd_core.sources.raganato import KEY_SUFFIXES


def run_score_command(
    model: Annotated[str, typer.Argument(help="A model directory, or a file of answers as sense keys.")],
    data: Annotated[str, typer.Argument(help="A dataset directory, or a benchmark's .xml or .data file.")],
    gold: Annotated[str | None, typer.Option(help="The benchmark's gold file, if it is not beside DATA.")] = None,
    workspace: WorkspaceOption = None,
    overrides: OverridesOption = None,
    refresh: RefreshOption = False,
    deployed: DeployedOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score a model on a dataset's test set, beside the baselines."""
    if model.lower().endswith(KEY_SUFFIXES):
        if overrides:
            raise InputError(f"Scoring has no settings, so --set {overrides[0]} would change nothing.")
        _print_answer_scores(score_answers(model, data, gold=gold), as_json)
        return
    run_and_summarise(
        lambda: score(
            model, data, gold=gold, workspace=workspace, overrides=overrides or [], refresh=refresh, deployed=deployed
        ),
        as_json,
    )


def _print_answer_scores(parts: dict[str, AllWordsMetrics], as_json: bool) -> None:
    if as_json:
        print(json.dumps({"all_words": parts}))
    console = create_console(sys.stderr if as_json else sys.stdout)
    print_table(console, tables.build_all_words_table(parts))
    overall = parts["all"]["systems"]["answers"]
    coverage = f"{overall['answered']:,} of {parts['all']['instances']:,} instances are answered."
    console.print(f"\n{coverage} Precision {overall['precision']:.1f}, recall {overall['recall']:.1f}.")
    if unknown_keys := parts["all"]["unknown_keys"]:
        print_line(console, _describe_unknown_keys(unknown_keys), style="red")


def _describe_unknown_keys(keys: list[str]) -> str:
    subject = "1 key is" if len(keys) == 1 else f"{len(keys):,} keys are"
    message = f"Warning: {subject} not in WordNet 3.0, such as {keys[0]}. The official scorer counts these as wrong."
    if any("%3:" in key and not key.endswith("::") for key in keys):
        message += " The key of a satellite adjective has %5, not %3."
    return message
