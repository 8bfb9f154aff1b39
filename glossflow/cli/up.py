"""`glossflow up`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from glossflow.cli.deploy import print_deployments
from glossflow.cli.options import RecipesArgument, WorkspaceOption, parse_pool_name
lazy from flows.operations.deployments import DeploymentPlan
lazy from flows.operations.up import run_services


def run_up_command(
    recipes: RecipesArgument = None,
    workspace: WorkspaceOption = None,
    host: Annotated[str, typer.Option(help="Beyond loopback, it needs $PREFECT_SERVER_API_AUTH_STRING.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 selects a free port.")] = 4200,
    workers: Annotated[
        str, typer.Option(help="The pools that get a worker: cpu,gpu, one of them, or none.")
    ] = "cpu,gpu",
) -> None:
    """Start a Prefect server with its UI, the workers and the deployments, until Ctrl-C."""
    pools = [] if workers.strip().lower() == "none" else list(map(parse_pool_name, workers.split(",")))
    # A script's background job starts with SIGINT ignored, and a closed terminal sends SIGHUP.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_services(
            recipes or [], workspace=workspace, host=host, port=port, pools=pools, on_ready=_print_ready_message
        )


def _print_ready_message(url: str, deployments: list[DeploymentPlan]) -> None:
    print_deployments(deployments)
    print(f"The Prefect UI is at {url}\nCtrl-C stops the server and the workers.", flush=True)
