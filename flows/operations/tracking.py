"""What every flow does around its work: it holds a lease, sends heartbeats, and watches for cancellation."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, wraps
from inspect import signature
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import CancelledRun
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from flows.operations import AWAITED_TAG, HEARTBEAT_LABEL
from flows.recipes.names import BUNDLED_RECIPES
from flows.recipes.overrides import resolve_override_paths
from storage.credentials import require_no_credentials
from storage.error_classification import is_transient_error, wrap_storage_errors
from storage.leases import Lease, acquire_lease
from storage.workspace import Workspace
from tasks.cancellation import Cancellation, RunCancelledError
from tasks.progress import ProgressReporter
from tasks.run_logging import log_message, suppress_api_errors
from tasks.step import StepContext
from wsd_core.errors import GlossflowError, InputError
lazy from flows.operations.run_result import Outcome, serialize_result

HEARTBEAT_INTERVAL_SECONDS = 4
RETRY_DELAYS_SECONDS = (10, 60, 300)
_PATH_PARAMETERS = ("workspace", "recipe", "model", "dataset", "gold", "file", "lexicon", "database")


@dataclass(frozen=True)
class RootRun:
    """The outermost flow run of this process. Its subflows share its lease, its cancellation and its page in the UI."""

    flow_run_id: UUID
    start_time: float
    lease: Lease
    cancellation: Cancellation


_ROOT_RUN: ContextVar[RootRun] = ContextVar("root_run")


def get_root_run() -> RootRun:
    return _ROOT_RUN.get()


def create_step_context(*, refresh: bool = False) -> StepContext:
    """Return the context for the steps of the current flow run."""
    run = get_root_run()
    progress = ProgressReporter(run.flow_run_id, run.cancellation)
    return StepContext(run.lease.workspace, refresh, run.lease, progress, run.cancellation)


def is_deployed() -> bool:
    return bool(deployment.id)


def is_subflow() -> bool:
    return UUID(flow_run.id) != get_root_run().flow_run_id


def track_flow_run[**P, ResultT](function: Callable[P, ResultT]) -> Callable[P, ResultT]:
    """Decorate a flow's function, which must have the parameter `workspace` and return a Result or an Output."""

    @wraps(function)
    def run_tracked(*args: P.args, **kwargs: P.kwargs) -> Any:
        context, root_run = FlowRunContext.get(), _ROOT_RUN.get(None)
        assert context
        assert context.flow_run
        for name in ("flow_runs", "task_runs", "engine"):
            logging.getLogger(f"prefect.{name}").addFilter(_remove_traceback)
        cancellation = root_run.cancellation if root_run else Cancellation()
        try:
            with _send_heartbeats(context.client, context.flow_run.id, cancellation):  # type: ignore[arg-type]
                if root_run:
                    return function(*args, **kwargs)
                parameters = signature(function).bind(*args, **kwargs).arguments
                return _run_as_root(partial(function, *args, **kwargs), parameters, context.flow_run, cancellation)
        except (RunCancelledError, CancelledRun) as error:
            return Cancelled(message=str(error))

    return run_tracked


def _remove_traceback(record: logging.LogRecord) -> bool:
    """Log only the message of an error that is written for the user."""
    if record.exc_info and isinstance(error := record.exc_info[1], GlossflowError | RunCancelledError):
        record.msg, record.args, record.exc_info = "%s", (error,), None
    return True


def _run_as_root(body: Callable[[], Any], parameters: dict[str, Any], run: FlowRun, cancellation: Cancellation) -> Any:
    def run_attempt() -> Any:
        with (
            acquire_lease(Workspace(parameters["workspace"]), str(run.id)) as lease,
            _ROOT_RUN.set(RootRun(run.id, time.time(), lease, cancellation)),
        ):
            try:
                with wrap_storage_errors():
                    outcome = body()
            except GlossflowError as error:
                store_outcome(lease, error)
                raise
            store_outcome(lease, outcome)
            return outcome

    def store_outcome(lease: Lease, outcome: Outcome) -> None:
        if is_deployed() and (run.parent_task_run_id or AWAITED_TAG in run.tags):
            lease.result = serialize_result(outcome).model_dump(mode="json")

    # A user at a terminal gets an error at once. Only an unattended run retries.
    if not is_deployed():
        return run_attempt()
    _require_absolute_paths(parameters)
    require_no_credentials(parameters | {"overrides": resolve_override_paths(parameters.get("overrides", ()))})
    try:
        return _create_retry_policy(cancellation)(run_attempt)
    except GlossflowError as error:
        logging.getLogger("glossflow").error("Error: %s", error)
        raise


def _create_retry_policy(cancellation: Cancellation) -> Retrying:
    def sleep_unless_cancelled(seconds: float) -> None:
        for _ in range(round(seconds)):
            time.sleep(1)
            cancellation.raise_if_requested()

    def log_retry(state: RetryCallState) -> None:
        assert state.outcome
        message = f"Trying again in {state.upcoming_sleep:g} s, after this: {state.outcome.exception()}"
        log_message(message, logging.WARNING)

    return Retrying(
        retry=retry_if_exception(lambda error: isinstance(error, GlossflowError) and is_transient_error(error)),
        wait=wait_chain(*map(wait_fixed, RETRY_DELAYS_SECONDS)),
        stop=stop_after_attempt(len(RETRY_DELAYS_SECONDS) + 1),
        sleep=sleep_unless_cancelled,
        before_sleep=log_retry,
        reraise=True,
    )


def _require_absolute_paths(parameters: dict[str, Any]) -> None:
    """A deployed run starts in a temporary directory, which is deleted with everything in it."""
    for name in _PATH_PARAMETERS:
        value = parameters.get(name)
        is_absolute = value and ("://" in value or os.path.isabs(os.path.expanduser(value)))  # noqa: PTH111, PTH117
        if not is_absolute and (name == "workspace" or value) and not (name == "recipe" and value in BUNDLED_RECIPES):
            raise InputError(f"On a worker, {name} must be an absolute path or a URL, not {value!r}.")


@contextmanager
def _send_heartbeats(client: SyncPrefectClient, flow_run_id: UUID, cancellation: Cancellation) -> Iterator[None]:
    """In a background thread, update the run's heartbeat label and pass on a cancellation by the server."""
    is_finished = threading.Event()

    def send_heartbeat() -> None:
        with suppress_api_errors():
            client.update_flow_run_labels(flow_run_id, {HEARTBEAT_LABEL: int(time.time())})

    def poll_until_finished() -> None:
        send_heartbeat()
        while not is_finished.wait(HEARTBEAT_INTERVAL_SECONDS):
            send_heartbeat()
            with suppress_api_errors():
                state = client.read_flow_run(flow_run_id).state
                if state and (state.is_cancelling() or state.is_cancelled() or state.is_crashed()):
                    cancellation.request_stop(state.message or "The run was cancelled.")

    thread = threading.Thread(target=poll_until_finished, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_finished.set()
        thread.join(HEARTBEAT_INTERVAL_SECONDS)
