"""Run a Prefect server, for `glossflow up` or for one command, on a socket that the parent process has opened."""

import socket
import sys
from contextlib import ExitStack
from http import HTTPStatus

import uvicorn
from filelock import FileLock
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_incrementing
lazy from prefect.settings import get_current_settings

from flows.environment import disable_telemetry
from flows.operations.processes import exit_with_parent
from tasks.prefect_compat import create_server_app
from wsd_core.memory import suspend_gc_during_startup

_MAX_ATTEMPTS = 20
_RETRY_DELAY_INCREMENT_SECONDS = 0.01


def add_retry_middleware(app: ASGIApp) -> ASGIApp:
    """Return `app` with retries of the HTTP requests that it answers with status 503.

    Prefect sends 503 at once when two SQLite writes conflict. Its client then sleeps for 2 s, and its UI fails.
    """

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        body_messages = [await receive()]
        while body_messages[-1].get("more_body"):
            body_messages.append(await receive())

        async def try_request(*, may_retry: bool) -> bool:
            """Replay the request to `app`. Return True if its response was discarded for a retry."""
            unread_messages, needs_retry = list(body_messages), False

            async def replay_message() -> Message:
                return unread_messages.pop(0) if unread_messages else await receive()

            async def send_unless_retrying(message: Message) -> None:
                nonlocal needs_retry
                needs_retry |= may_retry and message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
                if not needs_retry:
                    await send(message)

            try:
                await app(dict(scope), replay_message, send_unless_retrying)
            except Exception:  # Starlette re-raises an exception after its handler has responded.
                if not needs_retry:
                    raise
            return needs_retry

        retry_policy = AsyncRetrying(
            retry=retry_if_result(bool),
            wait=wait_incrementing(_RETRY_DELAY_INCREMENT_SECONDS, _RETRY_DELAY_INCREMENT_SECONDS),
            stop=stop_after_attempt(_MAX_ATTEMPTS - 1),
            retry_error_callback=lambda state: True,
        )
        if await retry_policy(try_request, may_retry=True):
            await try_request(may_retry=False)

    return handle_request


def run_server(listener: socket.socket, *, temporary: bool) -> None:
    startup_contexts = ExitStack()
    startup_contexts.enter_context(suspend_gc_during_startup())

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Two servers that migrate a new database concurrently both fail.
            with startup_contexts, FileLock(get_current_settings().home / "glossflow.lock"):
                await super().startup(sockets)

    app = add_retry_middleware(create_server_app(ephemeral=temporary))
    Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2)).run([listener])


if __name__ == "__main__":
    exit_with_parent()
    disable_telemetry()
    run_server(socket.socket(fileno=int(sys.argv[1])), temporary=sys.argv[2:] == ["temporary"])
