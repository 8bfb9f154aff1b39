"""The arguments and options that several commands share."""

from typing import Annotated

import typer

from wsd_core.errors import InputError
lazy from flows.operations import POOLS

DatasetArgument = Annotated[str, typer.Argument(help="A dataset directory, as a build prints it.")]
RecipesArgument = Annotated[
    list[str] | None, typer.Argument(help="Bundled names or .toml recipes. By default, all bundled recipes.")
]
WorkspaceOption = Annotated[
    str | None,
    typer.Option(help="The directory or fsspec URL of all results. By default $GLOSSFLOW_WORKSPACE, else ./workspace."),
]
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="lemma=NAME", help="Map a column to a table's header; may be repeated."),
]
SheetOption = Annotated[str | None, typer.Option(help="The sheet to read, if a workbook has several with a table.")]
OverridesOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Change a setting; may be repeated.")
]
RefreshOption = Annotated[bool, typer.Option("--refresh", help="Recompute steps that are cached.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object; the summary moves to stderr.")]
JsonOnlyOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
DeployedOption = Annotated[bool, typer.Option("--deployed", help="Run on the workers, and wait.")]


def parse_columns(options: list[str] | None) -> dict[str, str]:
    """Return the header of each column, given the values of `--column`."""
    headers = {}
    for option in options or ():
        column, separator, header = option.partition("=")
        if not separator:
            raise InputError(f"--column takes column=NAME, such as lemma=Entry, not {option!r}.")
        headers[column.strip()] = header.strip()
    return headers


def parse_pool_name(text: str) -> str:
    if (pool := text.strip().lower()) not in POOLS:
        raise InputError(f"There is no pool {text!r}. Choose from: {', '.join(POOLS)}.")
    return pool
