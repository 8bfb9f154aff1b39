"""`glossflow compare`."""

import json
import sys
from typing import Annotated

import typer

from glossflow.cli.options import JsonOnlyOption
from glossflow.cli.summary import print_comparison
from glossflow.cli.terminal import create_console, print_line
lazy from flows.scores import compare


def run_compare_command(
    directories: Annotated[list[str], typer.Argument(help="Two or more scores directories, of one test set.")],
    as_json: JsonOnlyOption = False,
) -> None:
    """Test whether models differ: each one's gain over the first, with its interval and p-value."""
    systems = compare(*directories)
    if as_json:
        print(json.dumps({"systems": systems}))
        return
    console = create_console(sys.stdout)
    for name, directory in systems.directories.items():
        print_line(console, f"{name}: {directory}")
    print_comparison(console, systems.label_by_name())
