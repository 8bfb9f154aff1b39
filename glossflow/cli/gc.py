"""`glossflow gc`."""

import json
import sys
from typing import Annotated

import typer
lazy from rich.filesize import decimal

from glossflow.cli.options import JsonOnlyOption, WorkspaceOption
from glossflow.cli.terminal import print_sanitised
from wsd_core.errors import InputError
lazy from storage.garbage import RemovalError, find_unused_items, remove_unused_items
lazy from storage.workspace import Workspace

_WORKSPACE_SUBDIRECTORIES = {"steps", "reviews", "translations", "checkpoints", "runs"}


def run_gc_command(
    workspace: WorkspaceOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove them without confirmation.")] = False,
    old_models: Annotated[bool, typer.Option("--old-models", help="Include models without a stable name.")] = False,
    as_json: JsonOnlyOption = False,
) -> None:
    """List the outputs that no stable name, model or active run refers to, and remove them after confirmation."""
    target, stream = Workspace(workspace), sys.stderr if as_json else sys.stdout
    if not _WORKSPACE_SUBDIRECTORIES & set(target.list_names("")):
        raise InputError(f"{target.location} is not a workspace. Name one with --workspace.")
    unused = find_unused_items(target, old_models=old_models)
    for item in unused:
        print_sanitised(f"{decimal(item.size):>10}  {item.what:<18} {item.path}", stream)
    total_size = decimal(sum(item.size for item in unused))
    print(f"Unused in {target.location}: {total_size if unused else 'nothing'}.", file=stream, flush=True)
    is_confirmed = unused and (yes or (sys.stdin.isatty() and typer.confirm("Remove them?", err=True)))
    failure = None
    try:
        removed = remove_unused_items(target, unused, old_models=old_models) if is_confirmed else []
    except RemovalError as error:
        removed, failure = error.removed, error
    if unused:
        message = f"Removed {len(removed):,} of {len(unused):,}: {decimal(sum(item.size for item in removed))}."
        print(message if is_confirmed else "Nothing was removed. To remove them, add --yes.", file=stream)
    if as_json:
        print(json.dumps({"unused": [item._asdict() for item in unused], "removed": [item.path for item in removed]}))
    if failure:
        raise failure
