"""`glossflow paraphrase`."""

import json
import sys
from dataclasses import asdict
from typing import Annotated, Any

import typer

from glossflow.cli.options import DeployedOption, JsonOption, OverridesOption, RefreshOption, WorkspaceOption
from glossflow.cli.summary import run_and_summarise
from glossflow.cli.terminal import print_json_line
from wsd_core.errors import InputError
lazy from flows.api import estimate, paraphrase
lazy from flows.paraphrase import ParaphraseResult, paraphrase_file
lazy from flows.recipes.names import is_recipe
lazy from wsd_core.translate.round_trip import Cost


def run_paraphrase_command(
    file: Annotated[str, typer.Argument(help="A text file with one sentence per line, a dataset, or a recipe.")],
    language: Annotated[str | None, typer.Option(help="The language of a text file: ar, en, fr, ...")] = None,
    via: Annotated[
        list[str] | None, typer.Option(help="A pivot language; may be repeated. By default es for English, else en.")
    ] = None,
    translator: Annotated[
        str | None, typer.Option(help="local (the default), azure, libretranslate or apertium.")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(help="The service's URL.")] = None,
    model: Annotated[str | None, typer.Option(help="The local translator's hub name or directory.")] = None,
    prompt: Annotated[str | None, typer.Option(help="The prompt for a local model other than Marian.")] = None,
    max_characters: Annotated[int | None, typer.Option(help="Fail rather than send more characters.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate the remaining cost, and send nothing.")] = False,
    workspace: WorkspaceOption = None,
    overrides: OverridesOption = None,
    refresh: RefreshOption = False,
    deployed: DeployedOption = False,
    as_json: JsonOption = False,
) -> None:
    """Translate sentences to another language and back, or add such paraphrases to a dataset."""
    option_overrides = _format_overrides(
        via=via, translator=translator, endpoint=endpoint, model=model, prompt=prompt, max_characters=max_characters
    )
    overrides = [*(overrides or []), *option_overrides]
    if is_recipe(file):
        options: dict[str, Any] = {"language": language, "workspace": workspace, "overrides": overrides}
        if dry_run:
            _print_estimate(estimate(file, refresh=refresh, deployed=deployed, **options), as_json)
        else:
            run_and_summarise(lambda: paraphrase(file, refresh=refresh, deployed=deployed, **options), as_json)
        return
    if deployed:
        raise InputError(f"--deployed requires a dataset or a recipe; got the text file {file}.")
    if not language:
        raise InputError(f"Name the language of {file}: --language ar, en, fr, ...")
    result = paraphrase_file(file, language, overrides=overrides, workspace=workspace, dry_run=dry_run)
    if dry_run:
        _print_estimate(result.cost, as_json)
    else:
        _print_paraphrases(result, as_json)


def _format_overrides(**settings: object) -> list[str]:
    """Return an override of `[paraphrase]` for each of `settings` that is not None."""
    return [
        f"paraphrase.{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in settings.items()
        if value is not None
    ]


def _print_paraphrases(result: ParaphraseResult, as_json: bool) -> None:
    rejected_count = sum(line.paraphrase is None for line in result.lines)
    unchanged_count = sum(line.paraphrase == line.text for line in result.lines)
    changed_count = len(result.lines) - rejected_count - unchanged_count
    if as_json:
        counts = {
            "paraphrases": changed_count + unchanged_count,
            "unchanged": unchanged_count,
            "rejected": rejected_count,
            "requests": result.requests,
            "characters": result.cost.characters,
        }
        print_json_line({"counts": counts, "lines": [line._asdict() for line in result.lines]})
    else:
        for line in result.lines:
            print_json_line(line._asdict())
    cost = f"Requests: {result.requests:,}, for {result.cost}." if result.requests else "Nothing had to be sent."
    print(
        f"{changed_count:,} changed, {unchanged_count:,} unchanged, {rejected_count:,} rejected. {cost}",
        file=sys.stderr,
    )


def _print_estimate(cost: Cost, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(cost)))
        return
    print(f"Still to translate: {cost}" + ("." if cost.dollars or not cost.characters else ", at no charge."))
    if cost.estimated_characters:
        print(f"{cost.estimated_characters:,} of them are estimated: a back-translation counts as long as its source.")
    if cost.over_budget:
        print("That is more than paraphrase.max_characters, so a run would send nothing.")
