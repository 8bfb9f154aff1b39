"""Run Prefect's process worker for one pool, with a stale-run monitor and tolerance of server outages."""

import logging
import os
import shlex
import signal
import socket
import threading
import time
from contextlib import suppress

import anyio
import httpx
import psutil
from anyio.to_thread import run_sync
from prefect.client.orchestration import get_client
from prefect.exceptions import ObjectNotFound, PrefectException
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings
from prefect.workers.process import ProcessWorker

from flows.operations.deployments import ensure_pools
from flows.operations.processes import build_module_command, get_parent_variables
from flows.operations.stale_runs import StaleRunMonitor
from flows.recipes.names import BUNDLED_RECIPES, DEFAULT_RECIPE
from tasks.prefect_compat import configure_worker_jobs

_POLL_INTERVAL_SECONDS = 0.7
_MONITOR_INTERVAL_SECONDS = 5
_HEARTBEAT_INTERVAL_SECONDS = 10
_SHUTDOWN_TIMEOUT_SECONDS = 15
_FORCED_EXIT_SECONDS = 18
_LOGGER = logging.getLogger("glossflow")


def run_worker(pool: str, limit: int, heartbeat_timeout: float) -> None:
    """Execute up to `limit` of the pool's runs at once, until SIGINT or SIGTERM. Active runs then end as Crashed."""
    name = f"{socket.gethostname()} {pool} {os.getpid()}"
    worker = ProcessWorker(
        pool, name=name, limit=limit, prefetch_seconds=0.001, heartbeat_interval_seconds=_HEARTBEAT_INTERVAL_SECONDS
    )
    # The command is not stored in the deployment, since each machine has its own Python.
    configure_worker_jobs(worker, shlex.join(build_module_command("flows.operations.engine")), get_parent_variables())
    # When a run crashes, Prefect imports its flow with the working directory first on sys.path. This one has no module.
    os.chdir(BUNDLED_RECIPES[DEFAULT_RECIPE].parent)
    with get_client(sync_client=True) as client:
        ensure_pools(client)
        anyio.run(_run_until_signal, worker, StaleRunMonitor(client, heartbeat_timeout))


async def _run_until_signal(worker: ProcessWorker, monitor: StaleRunMonitor) -> None:
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals, anyio.CancelScope() as shutdown_scope:
        async with worker:
            _LOGGER.info("The worker %s is ready", worker.name)
            async with anyio.create_task_group() as task_group:
                task_group.start_soon(_poll_server, worker, monitor)
                await anext(signals)
                task_group.cancel_scope.cancel()
            # The worker waits for its runs, which need time to report their final states.
            shutdown_scope.deadline = anyio.current_time() + _SHUTDOWN_TIMEOUT_SECONDS
            # If the server is down, Prefect's teardown can block in a shielded task, which ignores that deadline.
            exit_timer = threading.Timer(_FORCED_EXIT_SECONDS, os._exit, [1])
            exit_timer.daemon = True
            exit_timer.start()
            for run in psutil.Process().children():
                with suppress(psutil.NoSuchProcess):
                    run.terminate()


async def _poll_server(worker: ProcessWorker, monitor: StaleRunMonitor) -> None:
    """Replace Prefect's polling loop, which exits and kills its runs if the server restarts slowly."""
    monitor_time = heartbeat_time = float("-inf")
    is_server_down = False
    while True:
        try:
            if time.monotonic() - heartbeat_time > _HEARTBEAT_INTERVAL_SECONDS:
                await worker.sync_with_backend()
                heartbeat_time = time.monotonic()
            if time.monotonic() - monitor_time > _MONITOR_INTERVAL_SECONDS:
                with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}):
                    await run_sync(monitor.reconcile_runs, abandon_on_cancel=True)
                monitor_time = time.monotonic()
            await worker.get_and_submit_flow_runs()
            is_server_down = False
        except ObjectNotFound:  # A run was deleted after it was listed.
            pass
        except (httpx.HTTPError, PrefectException) as error:
            if not is_server_down:
                _LOGGER.warning("The worker waits for the Prefect server: %s", str(error).partition("\n")[0])
            is_server_down, monitor_time = True, float("-inf")
        await anyio.sleep(_POLL_INTERVAL_SECONDS)
