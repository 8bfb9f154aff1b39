"""`glossflow align`."""

from typing import Annotated

import typer

from glossflow.cli.options import ColumnsOption, SheetOption, parse_columns
from glossflow.cli.terminal import print_json_line
from wsd_core.settings import ALIGN_METHODS
lazy from flows.align import align_file


def run_align_command(
    file: Annotated[str, typer.Argument(help="A table with the columns lemma, context and, optionally, pos.")],
    language: Annotated[str, typer.Option(help="The table's language: ar, en, fr, ...")],
    method: Annotated[str, typer.Option(help=f"One of: {', '.join(ALIGN_METHODS)}.")] = "combined",
    lemmatiser: Annotated[str, typer.Option(help="farahidi or camel for Arabic, simplemma, or none.")] = "default",
    database: Annotated[str | None, typer.Option(help="A database file for the lemmatiser camel.")] = None,
    columns: ColumnsOption = None,
    sheet: SheetOption = None,
) -> None:
    """Find each row's lemma in its context, and print a line of JSON for each row."""
    headers = parse_columns(columns)
    rows = align_file(
        file, language, method=method, lemmatiser=lemmatiser, database=database, columns=headers, sheet=sheet
    )
    for lemma, context, alignment in rows:
        record = {
            "lemma": lemma,
            "context": context,
            "target": None if alignment.start is None else context[alignment.start : alignment.end],
            "target_start": alignment.start,
            "target_end": alignment.end,
            "methods": alignment.methods,
            "confidence": alignment.confidence,
            "verdict": alignment.verdict,
            "accepted": alignment.accepted,
        }
        print_json_line(record)
