"""Every use of Prefect's undocumented interfaces. `tests/tasks/test_prefect_compat.py` has a contract test for each."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

lazy from prefect._vendor.croniter.croniter import croniter
lazy from prefect.blocks.system import Secret
lazy from prefect.client.schemas.objects import FlowRun
lazy from prefect.deployments import run_deployment
lazy from prefect.events.worker import EventsWorker
lazy from prefect.logging.handlers import APILogWorker
lazy from prefect.server.api.server import create_app
lazy from prefect.workers.process import ProcessJobConfiguration, ProcessWorker

# Inside a running event loop, such as a notebook's, Prefect's blocking functions otherwise return coroutines.
_FORCE_SYNC: dict[str, Any] = {"_sync": True}


def start_deployment_run(deployment: str, run_name: str, parameters: Mapping[str, Any], tags: Sequence[str]) -> FlowRun:
    """Schedule a run of `deployment` and return it without waiting. Inside a flow run, it is that run's child."""
    options = {"parameters": dict(parameters), "flow_run_name": run_name, "tags": tags, "timeout": 0, **_FORCE_SYNC}
    run: Any = run_deployment(deployment, **options)
    return run  # type: ignore[no-any-return]


def load_secret_value(block_name: str) -> str:
    block: Any = Secret.load(block_name, **_FORCE_SYNC)
    return str(block.get())


def flush_events_and_logs(timeout: float) -> None:
    """Send Prefect's queued events and log records, without its warning about them. Call it outside an event loop."""
    for worker_class in (EventsWorker, APILogWorker):
        logger = logging.getLogger(worker_class.__name__)
        original_level = logger.level
        logger.setLevel(logging.ERROR)
        worker_class.drain_all(timeout=timeout)
        logger.setLevel(original_level)


def create_server_app(*, ephemeral: bool) -> Any:
    """Return the server's ASGI application. A process can create only one, because `final` frees the route tables."""
    return create_app(ephemeral=ephemeral, final=True)


def configure_worker_jobs(worker: ProcessWorker, default_command: str, variables: Mapping[str, str]) -> None:
    """Make `worker` start each flow run with `default_command`, unless its pool sets one, and with `variables`."""

    class JobConfiguration(ProcessJobConfiguration):
        def prepare_for_flow_run(self, *args: Any, **kwargs: Any) -> None:
            self.command = self.command or default_command
            self.env = {**self.env, **variables}
            super().prepare_for_flow_run(*args, **kwargs)

    worker.job_configuration = JobConfiguration


def get_next_cron_time(cron: str, start_time: datetime) -> datetime:
    """Return the first time after `start_time` that `cron` matches. Raise ValueError if it is invalid or has none."""
    next_time: datetime = croniter(cron, start_time).get_next(datetime)  # type: ignore[no-untyped-call]
    return next_time
