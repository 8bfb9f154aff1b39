"""End flow runs that are dead, orphaned or duplicated. Each worker runs a monitor, and they may run concurrently."""

import logging
import time
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import State
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelled, Cancelling, Crashed

from flows.operations import AWAITED_TAG, DEPLOYMENT_TAG, HEARTBEAT_LABEL
from flows.operations.pagination import fetch_all_pages

_ACTIVE_STATES = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}


class StaleRunMonitor:
    def __init__(self, client: SyncPrefectClient, heartbeat_timeout: float) -> None:
        self._client, self._heartbeat_timeout = client, heartbeat_timeout
        self._last_activity: dict[UUID, tuple[object, float]] = {}

    def reconcile_runs(self) -> None:
        """Mark runs as Crashed after `heartbeat_timeout` seconds without a heartbeat, and end orphans and duplicates.

        The timeout uses the local monotonic clock and restarts after a failed call, so an outage causes no false crash.
        """
        previous_activity, self._last_activity = self._last_activity, {}
        active_runs, due_runs, now = self._list_runs(state=_ACTIVE_STATES), self._list_due_runs(), time.monotonic()
        self._skip_duplicate_runs(due_runs)
        for run in active_runs:
            activity = run.state_id, run.labels.get(HEARTBEAT_LABEL)
            last_activity, last_change_time = previous_activity.get(run.id, (None, now))
            self._last_activity[run.id] = activity, last_change_time if last_activity == activity else now
            if last_activity == activity and now - last_change_time > self._heartbeat_timeout:
                message = f"No heartbeat for {self._heartbeat_timeout:g} s: its process or its machine has stopped."
                create_state = Cancelled if run.state and run.state.is_cancelling() else Crashed
                self._set_state(run, create_state(message=message))
        self._cancel_orphaned_runs([*active_runs, *due_runs])
        self._crash_orphaned_tasks()

    def _skip_duplicate_runs(self, due_runs: list[FlowRun]) -> None:
        """Skip all but the newest of the `due_runs` that have the same deployment and parameters."""
        runs_by_parameters = defaultdict(list)
        for run in due_runs:
            if not run.parent_task_run_id:
                # A form fills in the defaults, which a schedule leaves out.
                parameters = sorted((name, value) for name, value in run.parameters.items() if value)
                runs_by_parameters[run.deployment_id, repr(parameters)].append(run)
        for *older_runs, _ in runs_by_parameters.values():
            for run in (run for run in older_runs if AWAITED_TAG not in run.tags):
                self._set_state(run, Cancelled(name="Skipped", message="A later run has the same parameters."))

    def _cancel_orphaned_runs(self, runs: list[FlowRun]) -> None:
        """Cancel those `runs` whose parent has crashed, failed or been cancelled, which Prefect leaves running."""
        children = {run.parent_task_run_id: run for run in runs if run.parent_task_run_id}
        if not children:
            return
        task_filter = TaskRunFilter.model_validate({"id": {"any_": list(children)}})
        parent_filter = FlowRunFilter.model_validate({"state": {"type": {"any_": ["CRASHED", "CANCELLED", "FAILED"]}}})
        for parent_task in fetch_all_pages(
            self._client.read_task_runs, task_run_filter=task_filter, flow_run_filter=parent_filter
        ):
            run, message = children[parent_task.id], "Its parent has stopped."
            if not run.deployment_id:
                self._set_state(run, Cancelled(message=message))
            elif run.state and not run.state.is_cancelling():
                self._set_state(run, Cancelling(message=message))

    def _crash_orphaned_tasks(self) -> None:
        flow_filter = FlowRunFilter.model_validate({"state": {"type": {"any_": ["CRASHED", "CANCELLED"]}}})
        task_filter = TaskRunFilter.model_validate({"state": _ACTIVE_STATES, "subflow_runs": {"exists_": False}})
        for task in fetch_all_pages(
            self._client.read_task_runs, task_run_filter=task_filter, flow_run_filter=flow_filter
        ):
            if task.flow_run_id and _is_glossflow_run(self._client.read_flow_run(task.flow_run_id)):
                self._client.set_task_run_state(task.id, Crashed(message="Its flow run has stopped."), force=True)

    def _list_due_runs(self) -> list[FlowRun]:
        return self._list_runs(
            state={"type": {"any_": ["SCHEDULED"]}}, expected_start_time={"before_": datetime.now(UTC)}
        )

    def _list_runs(self, **filter_fields: Any) -> list[FlowRun]:
        """Return glossflow's runs that match `filter_fields`, oldest first."""
        query = {"flow_run_filter": FlowRunFilter(**filter_fields), "sort": FlowRunSort.EXPECTED_START_TIME_ASC}
        # A run that moves to the next page between requests is read twice, and must not count as its own duplicate.
        runs_by_id = {run.id: run for run in fetch_all_pages(self._client.read_flow_runs, **query)}
        return list(filter(_is_glossflow_run, runs_by_id.values()))

    def _set_state(self, run: FlowRun, state: State[Any]) -> None:
        # Leave a run whose state has changed since it was listed.
        if self._client.read_flow_run(run.id).state_id == run.state_id:
            logging.getLogger("glossflow").info("%s: %s. %s", run.name, state.name, state.message)
            self._client.set_flow_run_state(run.id, state)


def _is_glossflow_run(run: FlowRun) -> bool:
    return DEPLOYMENT_TAG in run.tags or HEARTBEAT_LABEL in run.labels
