"""A Prefect server as a child process."""

import http.client
import socket
import subprocess
import time
from collections.abc import Mapping
from contextlib import closing
from ipaddress import ip_address
from typing import Any

lazy from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, get_current_settings

from flows.operations.processes import build_module_command, spawn_process
from wsd_core.errors import GlossflowError, InputError

_START_TIMEOUT_SECONDS = 180


def open_listener(host: str, port: int) -> socket.socket:
    """Return a listening socket. It outlives a server process, so requests queue while the server restarts."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(host: str) -> bool:
    try:
        return all(ip_address(address_info[4][0]).is_loopback for address_info in socket.getaddrinfo(host, None))
    except (OSError, ValueError) as error:
        raise InputError(f"--host takes an address of this machine, not {host!r}.") from error


class ServerProcess:
    def __init__(self, listener: socket.socket, variables: Mapping[str, str], *, temporary: bool = False) -> None:
        """Start the server on `listener`. `variables` are Prefect settings, which the user's own override."""
        host, self._port = listener.getsockname()[:2]
        self._host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{self._host}]' if ':' in self._host else self._host}:{self._port}"
        self.api_url, settings = f"{self.url}/api", get_current_settings()
        self._home, password = settings.home, settings.server.api.auth_string
        self.client_settings: dict[Any, str] = {PREFECT_API_URL: self.api_url}
        if password is not None:
            self.client_settings[PREFECT_API_AUTH_STRING] = password.get_secret_value()
        # Prefect's default lets any web page that the user opens call the API, and so run commands on a worker.
        cors_variables = {"PREFECT_SERVER_CORS_ALLOWED_ORIGINS": self.url, "PREFECT_SERVER_UI_API_URL": "/api"}
        logging_variables = {"PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL" if temporary else "ERROR"}
        server_variables = {
            **cors_variables,
            **logging_variables,
            **variables,
            **settings.to_environment_variables(exclude_unset=True),
        }
        command = build_module_command(
            "flows.operations.server_entrypoint", listener.fileno(), "temporary" if temporary else "persistent"
        )
        self.process = spawn_process(command, server_variables, pass_fds=[listener.fileno()], stdout=subprocess.DEVNULL)

    def is_ready(self, timeout: float = 1) -> bool:
        with closing(http.client.HTTPConnection(self._host, self._port, timeout=timeout)) as connection:
            try:
                connection.request("GET", "/api/health")
                return connection.getresponse().status == http.client.OK
            except OSError, http.client.HTTPException:
                return False

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise GlossflowError(f"The Prefect server did not start, with PREFECT_HOME={self._home}.")
            time.sleep(0.01)
