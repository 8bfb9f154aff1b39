"""`glossflow fetch`."""

from typing import Annotated

import typer

from wsd_core.errors import InputError
lazy from storage.benchmarks import fetch_mcl_wic


def run_fetch_command(
    name: Annotated[str, typer.Argument(help="The benchmark to download: mcl-wic.")],
    url: Annotated[str | None, typer.Option(help="The URL of a mirror's directory, with the same files.")] = None,
) -> None:
    """Download a benchmark, verify it, and print its directory."""
    if name.lower() != "mcl-wic":
        raise InputError(f"There is no {name!r} to fetch. Choose from: mcl-wic.")
    print(fetch_mcl_wic(url))
