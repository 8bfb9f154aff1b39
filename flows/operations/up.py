"""`glossflow up`: run and supervise a Prefect server, with its UI and deployments, and workers on one machine."""

import logging
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
lazy from prefect.settings import get_current_settings, temporary_settings

from flows.environment import disable_telemetry
from flows.operations import CPU, GPU
from flows.operations.deployments import DeploymentPlan, deploy, plan_deployments
from flows.operations.gpus import list_gpus
from flows.operations.processes import build_module_command, spawn_process, stop_processes
from flows.operations.server_process import ServerProcess, is_loopback, open_listener
from flows.operations.sessions import get_server_url_file
from storage.credentials import require_no_credentials
from storage.workspace import Workspace
from wsd_core.errors import GlossflowError, InputError

_SERVER_VARIABLES = {
    # In memory, a restart of the server would lose the lease of a recipe's run, and so cancel it.
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
    "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "3",
    "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "15",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
_MAX_RESTARTS, _RESTART_WINDOW_SECONDS = 5, 300
_LOGGER = logging.getLogger("glossflow")

type _ProcessFactory = Callable[[], subprocess.Popen[bytes]]


def run_services(
    recipes: Sequence[str],
    *,
    workspace: str | Path | None,
    host: str,
    port: int,
    pools: Sequence[str],
    on_ready: Callable[[str, list[DeploymentPlan]], None],
) -> None:
    """Run until interrupted. Call `on_ready` with the UI's URL and the deployed recipes once the server is up."""
    plan_deployments(recipes)
    require_no_credentials(Workspace(workspace).location)
    Workspace(workspace).require_writable()
    disable_telemetry()

    password = get_current_settings().server.api.auth_string
    if not ((password and password.get_secret_value()) or is_loopback(host)):
        raise InputError(
            f"Anyone who can connect to {host} could run any command on the workers. "
            "Set PREFECT_SERVER_API_AUTH_STRING=user:password first."
        )
    with _acquire_instance_lock(), open_listener(host, port) as listener, _Supervisor() as supervisor:
        server = ServerProcess(listener, _SERVER_VARIABLES)
        supervisor.add_process("server", lambda: ServerProcess(listener, _SERVER_VARIABLES).process, server.process)
        gpu_ids = list_gpus() if GPU in pools else []
        server.wait_until_ready()
        variables = {setting.name: value for setting, value in server.client_settings.items()}
        workers = {f"worker {CPU}": (CPU, "")} if CPU in pools else {}
        for gpu_id in (gpu_ids or [""]) if GPU in pools else ():
            workers[f"worker {GPU} {gpu_id}".strip()] = GPU, gpu_id
        with temporary_settings(server.client_settings):
            plans = deploy(recipes, workspace=workspace)
        for name, (pool, gpu_id) in workers.items():
            command = build_module_command("glossflow.cli.main", "worker", pool)
            supervisor.add_process(
                name, partial(spawn_process, command, variables | {"CUDA_VISIBLE_DEVICES": gpu_id}, stdout=sys.stderr)
            )
        get_server_url_file().write_text(server.api_url, encoding="utf-8")
        on_ready(server.url, plans)
        supervisor.restart_exited_processes()


@contextmanager
def _acquire_instance_lock() -> Iterator[None]:
    """Allow one `glossflow up` for each PREFECT_HOME, since two servers on one database would both schedule runs."""
    url_file = get_server_url_file()
    lock = FileLock(url_file.with_suffix(".lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"glossflow up is running already, with PREFECT_HOME={url_file.parent}.") from None
    except OSError as error:
        raise InputError(f"Cannot write to PREFECT_HOME={url_file.parent}: {error.strerror}.") from error
    try:
        yield
    finally:
        url_file.unlink(missing_ok=True)
        lock.release()


class _Supervisor:
    def __init__(self) -> None:
        self._processes: dict[str, tuple[subprocess.Popen[bytes], _ProcessFactory]] = {}

    def __enter__(self) -> _Supervisor:
        return self

    def __exit__(self, *error: object) -> None:
        """Stop the workers and then the server, which must record the final states of their runs."""
        processes = [process for process, _ in self._processes.values()]
        try:
            stop_processes(processes[1:])
        finally:
            stop_processes(processes[:1])

    def add_process(
        self, name: str, start_process: _ProcessFactory, process: subprocess.Popen[bytes] | None = None
    ) -> None:
        self._processes[name] = process or start_process(), start_process

    def restart_exited_processes(self) -> None:
        """Poll forever. Raise GlossflowError if processes exit too often."""
        exit_times: list[float] = []
        while True:
            time.sleep(0.5)
            for name, (process, start_process) in self._processes.items():
                if process.poll() is not None:
                    exit_times.append(now := time.monotonic())
                    if sum(now - exit_time < _RESTART_WINDOW_SECONDS for exit_time in exit_times) > _MAX_RESTARTS:
                        raise GlossflowError(f"The {name} keeps stopping, after {_MAX_RESTARTS} restarts. See its log.")
                    _LOGGER.warning("The %s has stopped with status %d. Starting it again.", name, process.returncode)
                    stop_processes([process])
                    self.add_process(name, start_process)
