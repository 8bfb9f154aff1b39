"""Log messages of a run, and calls to the Prefect server that must not stop it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx
from prefect import get_run_logger
from prefect.context import FlowRunContext
from prefect.exceptions import PrefectException
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings


def log_message(message: str, level: int = logging.INFO) -> None:
    """Log to the logger `glossflow` and, inside a flow run, to that run's log in Prefect."""
    if FlowRunContext.get():
        get_run_logger().log(level, "%s", message)
    logging.getLogger("glossflow").log(level, "%s", message)


@contextmanager
def suppress_api_errors() -> Iterator[None]:
    """Make calls to the Prefect server without retries and ignore their errors, so work goes on while it restarts."""
    with suppress(httpx.HTTPError, PrefectException), temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}):
        yield
