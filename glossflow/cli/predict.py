"""`glossflow predict`."""

import os
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from glossflow.cli.options import (
    ColumnsOption,
    DeployedOption,
    JsonOnlyOption,
    OverridesOption,
    SheetOption,
    WorkspaceOption,
    parse_columns,
)
from glossflow.cli.terminal import print_json_line, print_sanitised
from wsd_core.errors import InputError
lazy from flows.api import predict_on_workers
lazy from flows.compare_uses import compare_file, compare_uses
lazy from flows.predict import predict, predict_file
lazy from storage.files import resolve_location
lazy from storage.json_lines import read_json_lines
lazy from storage.output import open_model
lazy from tasks.prediction import ANSWERS_FILE
lazy from wsd_core.prediction import Prediction
lazy from wsd_core.task_types import WIC
lazy from wsd_core.wic.prediction import Comparison


def run_predict_command(
    model: Annotated[str, typer.Argument(help="A model directory.")],
    text: Annotated[str, typer.Argument(help="A sentence; or, without --lemma, a table of lemmas and contexts.")],
    second: Annotated[str | None, typer.Argument(help="For a word-in-context model, the second sentence.")] = None,
    lemma: Annotated[
        str | None, typer.Option(help="The word to find in the sentence, as the lexicon lists it.")
    ] = None,
    pos: Annotated[str, typer.Option(help="Rank only the senses of this part of speech.")] = "",
    span: Annotated[str, typer.Option(metavar="START:END", help="The word's offsets, in characters from 0.")] = "",
    span2: Annotated[str, typer.Option(metavar="START:END", help="The word's offsets in the second sentence.")] = "",
    language: Annotated[str | None, typer.Option(help="For word-in-context. By default, the model's language.")] = None,
    lexicon: Annotated[str | None, typer.Option(help="A dataset directory, to rank its senses instead.")] = None,
    database: Annotated[str | None, typer.Option(help="Find the word with camel and this database.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    columns: ColumnsOption = None,
    sheet: SheetOption = None,
    workspace: WorkspaceOption = None,
    overrides: OverridesOption = None,
    deployed: DeployedOption = False,
    as_json: JsonOnlyOption = False,
) -> None:
    """Rank a word's senses in a sentence, or compare two uses of it. A table gets a line of JSON for each row."""
    table_options: dict[str, Any] = {"columns": parse_columns(columns), "sheet": sheet}
    gloss_options: dict[str, Any] = {"lexicon": lexicon, "database": database}
    wic_options: dict[str, Any] = {"language": language, "workspace": workspace, "overrides": overrides or []}
    has_sentence_options = bool(pos or span or span2)
    if deployed:
        if lemma is not None or second is not None:
            raise InputError("--deployed requires a table; got a sentence.")
        _require_table(text, has_sentence_options)
        output = predict_on_workers(model, text, device=device, **table_options, **gloss_options, **wic_options)
        for record in read_json_lines(f"{output.folder}/{ANSWERS_FILE}"):
            print_json_line(record)
    elif open_model(resolve_location(model), verify=False).task_type is WIC:
        if lexicon or database:
            raise InputError("--lexicon and --database require a gloss model, and this one compares two sentences.")
        if lemma is None and second is None:
            _require_table(text, has_sentence_options)
            for comparison in compare_file(model, text, device=device, **table_options, **wic_options):
                print_json_line(asdict(comparison))
        elif lemma is None or second is None:
            raise InputError('This model compares two uses of a word: --lemma WORD "a sentence" "another".')
        else:
            spans = _parse_span(span), _parse_span(span2)
            comparison = compare_uses(
                model, text, second, lemma=lemma, pos=pos, spans=spans, device=device, **wic_options
            )
            _print_comparison(comparison, as_json)
    elif second is not None or span2 or language or overrides:
        raise InputError(
            "This is a gloss model. A second sentence, --span2, --language and --set are for word-in-context."
        )
    elif lemma is None:
        _require_table(text, has_sentence_options)
        for prediction in predict_file(model, text, device=device, **table_options, **gloss_options):
            print_json_line(asdict(prediction))
    elif columns or sheet or _is_file(text):
        raise InputError("--lemma requires a sentence. A file is a table with the columns lemma and context.")
    else:
        prediction = predict(model, text, lemma=lemma, pos=pos, span=_parse_span(span), device=device, **gloss_options)
        _print_prediction(prediction, as_json)


def _is_file(text: str) -> bool:
    return bool(Path(text).suffix) and os.path.isfile(text)  # noqa: PTH113 - Path raises on a long sentence.


def _require_table(text: str, has_sentence_options: bool) -> None:
    if "://" not in text and not os.path.lexists(os.path.expanduser(text)):  # noqa: PTH111
        raise InputError(f"There is no file {text[:80]!r}. If this is a sentence, name its word with --lemma.")
    if has_sentence_options:
        raise InputError("--pos and --span require --lemma. A table has its own columns for them.")


def _parse_span(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"(\d{1,9}):(\d{1,9})", text.strip())
    if text and not match:
        raise InputError(f"--span takes START:END, such as 4:8, not {text!r}.")
    return (int(match[1]), int(match[2])) if match else None


def _print_context(context: str, start: int | None, end: int | None) -> None:
    print_sanitised(f"{context[:start]}[{context[start:end]}]{context[end:]}")


def _print_comparison(comparison: Comparison, as_json: bool) -> None:
    """Print `comparison`, and raise InputError if it has no answer."""
    if as_json:
        print_json_line(asdict(comparison))
    if comparison.probability is None:
        raise InputError(comparison.message)
    if as_json:
        return
    _print_context(comparison.context1, comparison.start1, comparison.end1)
    _print_context(comparison.context2, comparison.start2, comparison.end2)
    answer = "The same sense" if comparison.same else "Different senses"
    print(f"{answer} ({comparison.probability:.1%} that it is the same)")


def _print_prediction(prediction: Prediction, as_json: bool) -> None:
    """Print `prediction`, and raise InputError if it has no senses."""
    if as_json:
        print_json_line(asdict(prediction))
    if not prediction.senses:
        raise InputError(prediction.message)
    if as_json:
        return
    _print_context(prediction.context, prediction.target_start, prediction.target_end)
    has_several_lemmas = len({sense.source_lemma for sense in prediction.senses}) > 1
    for sense in prediction.senses:
        lemma_prefix = f"{sense.source_lemma}:" if has_several_lemmas else ""
        print_sanitised("  ".join(filter(None, (f"{sense.probability:7.1%}", sense.pos, lemma_prefix, sense.gloss))))
    if prediction.message:
        print(prediction.message, file=sys.stderr)
