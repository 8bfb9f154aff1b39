"""Start and stop child processes that never outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import psutil

_PARENT_PID_VARIABLE = "GLOSSFLOW_PARENT"
_STOP_TIMEOUT_SECONDS = 20


def build_module_command(module: str, *arguments: object) -> list[str]:
    """Return the command that runs `module`. With -P, a tasks.py in the working directory cannot shadow the package."""
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def get_parent_variables() -> dict[str, str]:
    """Return the environment variables that `exit_with_parent` reads in a child process."""
    return {_PARENT_PID_VARIABLE: str(os.getpid())}


def spawn_process(command: list[str], variables: Mapping[str, str], **popen_options: Any) -> subprocess.Popen[bytes]:
    """Start `command` in a new session, so that Ctrl-C reaches only the parent, which stops its children in order."""
    environment = {**os.environ, **variables, **get_parent_variables()}
    return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, start_new_session=True, **popen_options)


def exit_with_parent() -> None:
    """Start a thread that terminates this process when its parent has exited, even after SIGKILL."""
    if not (parent_pid := os.environ.pop(_PARENT_PID_VARIABLE, None)):
        return

    def monitor_parent() -> None:
        while os.getppid() == int(parent_pid):
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_STOP_TIMEOUT_SECONDS)
        os._exit(1)

    threading.Thread(target=monitor_parent, daemon=True).start()


def stop_processes(children: Iterable[subprocess.Popen[bytes]]) -> None:
    """Send SIGTERM to `children`, and SIGKILL to their process groups once they have exited or timed out."""
    children, deadline = list(children), time.monotonic() + _STOP_TIMEOUT_SECONDS
    try:
        for child in children:
            child.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0, deadline - time.monotonic()))
        # The runs of a killed worker terminate themselves, and need time to report their final states.
        while time.monotonic() < deadline and any(_has_live_process(child.pid) for child in children):
            time.sleep(0.1)
    finally:
        for child in children:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


def _has_live_process(process_group_id: int) -> bool:
    for process in psutil.process_iter():
        with suppress(ProcessLookupError, psutil.Error):
            if os.getpgid(process.pid) == process_group_id and process.status() != psutil.STATUS_ZOMBIE:
                return True
    return False
