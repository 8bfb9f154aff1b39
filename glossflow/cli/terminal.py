"""Terminal output. Text from users' files loses its control characters, so that it cannot send escape sequences."""

from collections.abc import Mapping
from typing import TextIO

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table as RichTable

from wsd_core.escaping import replace_control_characters
lazy from storage.json_lines import format_json_line
lazy from wsd_core.scoring.tables import Table


def print_sanitised(text: str, file: TextIO | None = None) -> None:
    print(replace_control_characters(text), file=file)


def print_json_line(values: Mapping[str, object]) -> None:
    print(format_json_line(values))


def create_console(stream: TextIO) -> Console:
    return Console(file=stream, markup=False, highlight=False, emoji=False)


def print_paragraph(console: Console, text: str, *, style: str | None = None) -> None:
    """Print `text`, wrapped at the console's width."""
    console.print(replace_control_characters(text), style=style)


def print_line(console: Console, text: str, *, style: str | None = None) -> None:
    """Print `text` without wrapping it, so that a path stays on one line."""
    console.print(replace_control_characters(text), style=style, soft_wrap=True)


def print_table(console: Console, table: Table) -> None:
    """Print a blank line, the table's title if it has one, and its rows."""
    console.print()
    if table.title:
        print_paragraph(console, table.title, style="bold")
    rich_table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        heading = replace_control_characters(name).replace(" accuracy", "\naccuracy")
        rich_table.add_column(heading, justify="right" if index else "left", overflow="fold")
    for row in table.rows:
        rich_table.add_row(*map(replace_control_characters, row))
    console.print(rich_table)
