"""Connect to a Prefect server: the configured one, that of `glossflow up`, or a temporary one."""

import logging
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pathlib import Path
from urllib.parse import urlsplit
from uuid import UUID

lazy import httpx
lazy from prefect.client.orchestration import get_client
lazy from prefect.client.schemas.filters import TaskRunFilter, TaskRunFilterId
lazy from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from flows.environment import disable_telemetry
from flows.operations.pagination import fetch_all_pages
from flows.operations.processes import stop_processes
from flows.operations.server_process import ServerProcess, open_listener
from tasks.prefect_compat import flush_events_and_logs
from wsd_core.errors import GlossflowError, InputError
lazy from tasks.step import TASK_RUN_IDS

_FLUSH_TIMEOUT_SECONDS = 15


@contextmanager
def open_session(preload: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Connect to a server. If a temporary one is needed, call `preload` while it starts."""
    url = _find_server_url()
    with _suppress_prefect_console_log(), _connect_to_server(url) if url else _run_temporary_server(preload):
        yield


@contextmanager
def open_persistent_session() -> Iterator[str]:
    """Connect to a server that outlives this process, and yield its URL. Raise InputError if there is none."""
    if not (url := _find_server_url()):
        raise InputError("There is no Prefect server. Start one with glossflow up, or name one in PREFECT_API_URL.")
    with _suppress_prefect_console_log(), _connect_to_server(url):
        yield url


def get_server_url_file() -> Path:
    """Return the path of the file that holds the server's URL while `glossflow up` runs."""
    return get_current_settings().home / "glossflow-up.url"


def _find_server_url() -> str | None:
    disable_telemetry()  # Prefect's client sends telemetry on import.

    if url := get_current_settings().api.url:
        if "@" in url or "?" in url:  # Prefect writes this URL into its logs and error messages.
            raise InputError(
                "PREFECT_API_URL must not contain a user name, password or query. "
                "Set PREFECT_API_AUTH_STRING=user:password or PREFECT_API_KEY instead."
            )
        return url
    with suppress(OSError, ValueError):  # The file is stale if `glossflow up` was killed.
        url = get_server_url_file().read_text(encoding="utf-8")
        socket.create_connection((urlsplit(url).hostname, urlsplit(url).port or 0), timeout=5).close()
        return url
    return None


@contextmanager
def _suppress_prefect_console_log() -> Iterator[None]:
    """Keep Prefect's log, which shows input errors as tracebacks, off the console. It still goes to the server."""
    logger, null_handler = logging.getLogger("prefect"), logging.NullHandler()
    was_propagating, logger.propagate = logger.propagate, False
    logger.addHandler(null_handler)
    try:
        yield
    finally:
        logger.removeHandler(null_handler)
        logger.propagate = was_propagating


def _call_in_thread(function: Callable[..., None], *arguments: object) -> None:
    """Call `function` outside a notebook's event loop, in which Prefect's blocking calls return coroutines."""
    with ThreadPoolExecutor(1) as executor:
        executor.submit(copy_context().run, function, *arguments).result()


@contextmanager
def _connect_to_server(url: str) -> Iterator[None]:
    with temporary_settings({PREFECT_API_URL: url}):
        with get_client(sync_client=True) as client:
            if health_error := client.api_healthcheck():
                cause = str(health_error).partition("\n")[0]
                raise GlossflowError(
                    f"The Prefect server at {url} does not answer: {cause}. Check that it runs and that the URL ends "
                    "in /api, or unset PREFECT_API_URL."
                )
            try:
                client.hello()  # The health check needs no password.
            except httpx.HTTPStatusError as error:
                if error.response.status_code == httpx.codes.UNAUTHORIZED:
                    raise InputError(f"The server at {url} needs its password in PREFECT_API_AUTH_STRING.") from None
        try:
            yield
        except httpx.TransportError as error:
            raise GlossflowError(f"The Prefect server at {url} has stopped answering: {error}.") from error
        finally:
            _call_in_thread(flush_events_and_logs, _FLUSH_TIMEOUT_SECONDS)


@contextmanager
def _run_temporary_server(preload: Callable[[], object]) -> Iterator[None]:
    logging.getLogger("glossflow").info("Starting a temporary Prefect server")
    with open_listener("127.0.0.1", 0) as listener:
        server = ServerProcess(listener, {"PREFECT_SERVER_UI_ENABLED": "false"}, temporary=True)
    try:
        preload()
        server.wait_until_ready()
        task_run_ids: list[UUID] = []
        with temporary_settings(server.client_settings), TASK_RUN_IDS.set(task_run_ids):
            try:
                yield
            finally:
                _call_in_thread(_wait_for_task_states, task_run_ids)
    finally:
        stop_processes([server.process])


def _wait_for_task_states(task_run_ids: list[UUID]) -> None:
    """Wait until the server has stored the final states of `task_run_ids`, which it loses if it is stopped earlier."""
    flush_events_and_logs(_FLUSH_TIMEOUT_SECONDS)
    deadline = time.monotonic() + _FLUSH_TIMEOUT_SECONDS
    with get_client(sync_client=True) as client:
        while task_run_ids and time.monotonic() < deadline:
            task_runs = fetch_all_pages(
                client.read_task_runs, task_run_filter=TaskRunFilter(id=TaskRunFilterId(any_=task_run_ids))
            )
            if sum(bool(run.state and run.state.is_final()) for run in task_runs) == len(task_run_ids):
                return
            time.sleep(0.05)
