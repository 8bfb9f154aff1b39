"""`glossflow worker`."""

import logging
import os
from contextlib import nullcontext
from typing import Annotated

import typer

from glossflow.cli.options import parse_pool_name
from wsd_core.errors import InputError
lazy from flows.operations import CPU, GPU
lazy from flows.operations.gpus import acquire_gpu, list_gpus
lazy from flows.operations.processes import exit_with_parent
lazy from flows.operations.sessions import open_persistent_session
lazy from flows.operations.worker import run_worker

_DEFAULT_CPU_RUN_LIMIT = 4
_LOGGER = logging.getLogger("glossflow")


def run_worker_command(
    pool: Annotated[str, typer.Argument(help="cpu builds datasets; gpu trains, scores and predicts.")],
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"Concurrent runs, for cpu. By default {_DEFAULT_CPU_RUN_LIMIT}.")
    ] = None,
    heartbeat_timeout: Annotated[
        float,
        typer.Option(
            "--silence", min=10, envvar="GLOSSFLOW_SILENCE", help="Seconds without a heartbeat until a run is Crashed."
        ),
    ] = 120,
) -> None:
    """Execute a pool's runs from a running Prefect server, until Ctrl-C."""
    exit_with_parent()
    if (pool := parse_pool_name(pool)) == GPU and limit not in (None, 1):
        raise InputError(
            f"A worker of the pool gpu takes one run at a time; got --limit {limit}. Start one for each GPU."
        )
    with open_persistent_session():
        gpu_ids = list_gpus() if pool == GPU else []
        if pool == GPU and not gpu_ids:
            _LOGGER.info("torch finds no GPU, so the worker of the pool gpu trains on the CPU.")
        if pool == CPU:  # A local translator would otherwise use a GPU that is training.
            os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")
        with acquire_gpu(gpu_ids) if gpu_ids else nullcontext() as gpu_id:
            if gpu_id:
                _LOGGER.info("The worker has GPU %s.", gpu_id)
            run_worker(pool, limit or (_DEFAULT_CPU_RUN_LIMIT if pool == CPU else 1), heartbeat_timeout)
