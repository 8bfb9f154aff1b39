"""Start runs on the workers and wait for their results. Prefect's own wait ignores failures and has no timeout."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun, WorkerStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelling

from flows.operations.run_result import Outcome, RunResult, deserialize_result
from flows.recipes.settings import ScheduleSettings
from storage.credentials import require_no_credentials
from storage.leases import Lease, consume_run_result
from storage.workspace import Workspace
from tasks.prefect_compat import start_deployment_run
from tasks.run_logging import log_message, suppress_api_errors
from tasks.step import StepContext
from wsd_core.errors import GlossflowError, InputError
from wsd_core.progress import ProgressCallback, ignore_progress

_BLOCKER_CHECK_INTERVAL_SECONDS = 5


def run_on_workers(
    deployment: str,
    calls: Mapping[str, Mapping[str, Any]],
    *,
    context: StepContext | None = None,
    log: Callable[[str], None] = log_message,
    wait_minutes: float = ScheduleSettings.wait_minutes,
    progress: ProgressCallback = ignore_progress,
    max_restarts: int = 2,
    tags: Sequence[str] = (),
) -> dict[str, Any]:
    """Map the name of each entry of `calls` to its result or its GlossflowError. Only a crashed run is restarted.

    `context` is that of the parent flow run, if there is one.
    """
    require_no_credentials(list(calls.values()))
    outcomes: dict[str, Outcome] = {}
    pending: dict[UUID, str] = {}
    restart_counts: Counter[str] = Counter()

    def start_run(name: str) -> None:
        pending[start_deployment_run(deployment, name, calls[name], tags).id] = name

    with get_client(sync_client=True) as client:
        poller = _RunPoller(client, _get_pool_name(client, deployment), wait_minutes, log)
        try:
            for name in calls:
                start_run(name)
            description = next(iter(calls)) if len(calls) == 1 else f"{len(calls):,} runs"
            log(f"Waiting for {description}, in the pool {poller.pool}")
            while pending:
                if context:
                    context.cancellation.raise_if_requested()
                for run in poller.poll_finished_runs(list(pending)):
                    name = pending.pop(run.id)
                    if run.state and run.state.is_crashed() and restart_counts[name] < max_restarts:
                        restart_counts[name] += 1
                        log(f"Starting {name} again, since it crashed: {run.state.message}")
                        start_run(name)
                    else:
                        outcomes[name] = _read_outcome(run, name, context.lease if context else None)
                if outcomes:
                    progress(len(outcomes), len(calls))
        finally:
            for run_id, name in pending.items():
                message = f"{name} could not be cancelled, and may still run. Cancel it in the UI."
                with suppress_api_errors():
                    client.set_flow_run_state(run_id, Cancelling(message="The caller of this run has stopped."))
                    message = f"Cancelled {name}"
                log(message)
    return {name: outcomes[name] for name in calls}


class _RunPoller:
    def __init__(self, client: SyncPrefectClient, pool: str, wait_minutes: float, log: Callable[[str], None]) -> None:
        self._client, self.pool, self._wait_minutes, self._log = client, pool, wait_minutes, log
        self._start_time = self._unblocked_time = time.monotonic()
        self._check_time, self._blocker, self._logged_blocker = float("-inf"), "", ""

    def poll_finished_runs(self, run_ids: list[UUID]) -> list[FlowRun]:
        """Sleep, and return the runs that have ended. Raise GlossflowError once they are blocked for `wait_minutes`."""
        time.sleep(min(2, 0.1 + (time.monotonic() - self._start_time) / 100))
        run_filter = _create_run_filter(run_ids, any_=list(TERMINAL_STATES))
        blocker = "The Prefect server does not answer."
        with suppress_api_errors():
            if finished_runs := self._client.read_flow_runs(flow_run_filter=run_filter):
                return finished_runs
            if time.monotonic() - self._check_time > _BLOCKER_CHECK_INTERVAL_SECONDS:
                self._blocker, self._check_time = self._find_blocker(run_ids), time.monotonic()
            blocker = self._blocker
        if blocker and blocker != self._logged_blocker:
            self._log(f"{blocker} Waiting for up to {self._wait_minutes:g} min.")
        self._logged_blocker = blocker
        if not blocker:
            self._unblocked_time = time.monotonic()
        elif time.monotonic() - self._unblocked_time > self._wait_minutes * 60:
            raise GlossflowError(f"{blocker} That has lasted {self._wait_minutes:g} min.")
        return []

    def _find_blocker(self, run_ids: list[UUID]) -> str:
        """Return why the runs cannot make progress, or an empty string."""
        try:
            run = self._client.read_flow_run(run_ids[0])
            pool = self._client.read_work_pool(self.pool)
            queue = self._client.read_work_queue(run.work_queue_id) if run.work_queue_id else None
        except ObjectNotFound:
            raise GlossflowError(f"A run in the pool {self.pool}, or the pool itself, has been deleted.") from None
        # A pause does not stop the runs that have started, and a paused deployment only pauses its schedules.
        if not self._client.read_flow_runs(
            flow_run_filter=_create_run_filter(run_ids, not_any_=["SCHEDULED"]), limit=1
        ):
            for description, scope in ((f"The pool {self.pool}", pool), (f"A queue of the pool {self.pool}", queue)):
                if scope and scope.is_paused:
                    return f"{description} is paused. Resume it in the Prefect UI."
                if scope and scope.concurrency_limit == 0:
                    return f"{description} has a concurrency limit of 0. Raise it in the Prefect UI."
        workers = self._client.read_workers_for_work_pool(self.pool)
        if not any(worker.status == WorkerStatus.ONLINE for worker in workers):
            return f"The pool {self.pool} has no worker, which `glossflow worker {self.pool}` starts."
        return ""


def _create_run_filter(run_ids: list[UUID], **state_types: list[Any]) -> FlowRunFilter:
    return FlowRunFilter.model_validate({"id": {"any_": run_ids}, "state": {"type": state_types}})


def _get_pool_name(client: SyncPrefectClient, deployment: str) -> str:
    try:
        return str(client.read_deployment_by_name(deployment).work_pool_name)
    except ObjectNotFound:
        raise InputError(f"The Prefect server has no deployment {deployment}. Run glossflow deploy.") from None


def _read_outcome(run: FlowRun, name: str, lease: Lease | None) -> Outcome:
    assert run.state
    workspace = Workspace(run.parameters["workspace"])
    with consume_run_result(workspace, str(run.id)) as fields:
        record = RunResult.model_validate(fields) if fields else None
        if record and (run.state.is_completed() if record.error is None else run.state.is_failed()):
            return deserialize_result(record, lease)
    if not run.state.is_completed():
        return GlossflowError(f"{name} ended as {run.state.name}. {run.state.message or ''}".strip())
    return GlossflowError(
        f"{name} has finished, but its results are not in {workspace.location} on this machine. "
        "All workers need one workspace, such as a directory on S3."
    )
