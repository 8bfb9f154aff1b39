"""The table of commands, and the entry point."""

import io
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import glossflow
from flows.environment import log_to_terminal, prepare_process
from glossflow.cli import (
    align,
    compare,
    deploy,
    diff,
    export,
    fetch,
    gc,
    paraphrase,
    pipeline,
    predict,
    recipes,
    review,
    score,
    show,
    up,
    worker,
)
from glossflow.cli.usage_errors import RedactingGroup
from storage.error_classification import wrap_storage_errors
from wsd_core.errors import GlossflowError, InputError
from wsd_core.escaping import replace_control_characters

app = typer.Typer(
    help="Turn a dictionary into a word-sense dataset and a fine-tuned, scored model.",
    cls=RedactingGroup,
    no_args_is_help=True,
    add_completion=False,
)
app.command("run", help="Build the dataset, train a model and score it.")(
    pipeline.create_command(lambda: glossflow.run)
)
app.command("build", help="Build the dataset only.")(pipeline.create_command(lambda: glossflow.build))
app.command("train", help="Build the dataset and train a model on it.")(
    pipeline.create_command(lambda: glossflow.train)
)
app.command("score")(score.run_score_command)
app.command("paraphrase")(paraphrase.run_paraphrase_command)
app.command("predict")(predict.run_predict_command)
app.command("compare")(compare.run_compare_command)
app.command("align")(align.run_align_command)
app.command("show")(show.run_show_command)
app.command("diff")(diff.run_diff_command)
app.command("export")(export.run_export_command)
app.command("up")(up.run_up_command)
app.command("deploy")(deploy.run_deploy_command)
app.command("worker")(worker.run_worker_command)
app.command("gc")(gc.run_gc_command)
app.command("fetch")(fetch.run_fetch_command)
app.command("recipes")(recipes.run_recipes_command)
app.add_typer(review.app, name="review")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(glossflow.__version__)
        raise typer.Exit


@app.callback()
def _declare_global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def run_command(arguments: Sequence[str]) -> int:
    """Run one command in this process, and return its exit status. Errors are printed to `sys.stderr`."""
    try:
        with wrap_storage_errors():
            typer.main.get_command(app).main(list(arguments), prog_name="glossflow")
    except SystemExit as system_exit:  # Typer ends every command with one.
        return int(system_exit.code or 0)
    except GlossflowError as error:
        print("Error:", "\n".join(map(replace_control_characters, str(error).split("\n"))), file=sys.stderr)
        return 2 if isinstance(getattr(error, "cause", error), InputError) else 1
    return 0


def main() -> None:
    """Set up the process, run the command in `sys.argv`, and exit with its status."""
    log_to_terminal()
    prepare_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Exit by an exception, so that the temporary server is stopped and temporary directories are deleted.
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    sys.exit(run_command(sys.argv[1:]))


if __name__ == "__main__":
    main()
