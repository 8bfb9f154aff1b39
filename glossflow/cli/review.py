"""`glossflow review export` and `glossflow review import`."""

import json
from typing import Annotated

import typer

from glossflow.cli.options import DatasetArgument, JsonOnlyOption, WorkspaceOption
lazy from flows.review import export_sheet, import_sheet
lazy from storage.workspace import Workspace

app = typer.Typer(help="Decide doubtful targets in a spreadsheet, or check a sample of pairs.", no_args_is_help=True)


@app.command("export")
def run_export_command(
    dataset: DatasetArgument,
    sheet: Annotated[str, typer.Argument(help="The .xlsx or .csv file to write.")] = "review.xlsx",
    limit: Annotated[int | None, typer.Option(help="Write only this many of the most useful rows.")] = None,
    sample: Annotated[int | None, typer.Option(help="Write this many random pairs of the dataset instead.")] = None,
    seed: Annotated[int, typer.Option(help="The random seed of --sample.")] = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Write the doubtful rows, most useful first."""
    row_count = export_sheet(dataset, sheet, workspace=workspace, limit=limit, sample=sample, seed=seed)
    if sample is not None:
        print(f"Wrote {row_count:,} pairs to {sheet}. Write right or wrong under check, and then import it.")
    elif row_count:
        print(f"Wrote {row_count:,} rows to {sheet}. Write accept or reject under decision, and then import it.")
    else:
        print(f"No doubtful row is left to decide, so {sheet} has only a header.")


@app.command("import")
def run_import_command(
    sheet: Annotated[str, typer.Argument(help="A filled sheet.")],
    workspace: WorkspaceOption = None,
    tab: Annotated[str | None, typer.Option("--sheet", help="The worksheet to read, if there are copies.")] = None,
    as_json: JsonOnlyOption = False,
) -> None:
    """Store a sheet's decisions for every later build, or compute a sample's error rate."""
    summary = import_sheet(sheet, workspace=workspace, tab=tab)
    if as_json:
        rates = {name: {"rate": rate.rate, **rate._asdict()} for name, rate in summary.error_rates.items()}
        counts = {"accepted": summary.accepted, "rejected": summary.rejected, "changed": summary.changed}
        fields = {"error_rates": rates} if rates else counts
        print(json.dumps({**fields, "blank": summary.blank}))
        return
    for name, rate in summary.error_rates.items():
        interval = f"95% interval {rate.low:.1%} to {rate.high:.1%}"
        print(f"Error rate of {name} pairs: {rate.rate:.1%} ({rate.wrong:,} of {rate.checked:,}), {interval}.")
    if not summary.error_rates:
        decisions = f"{summary.accepted:,} accepted and {summary.rejected:,} rejected"
        print(f"Stored {decisions} in {Workspace(workspace).location}. Build there to apply them.")
    if summary.changed:
        print(f"This changes {summary.changed:,} earlier {'decision' if summary.changed == 1 else 'decisions'}.")
    if summary.blank:
        print(f"Left blank: {summary.blank:,}.")
