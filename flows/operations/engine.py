"""The entry point of a deployed run's process, which a worker starts in a temporary directory."""

import logging
import os
import runpy
from pathlib import Path

from flows.environment import log_to_terminal, prepare_process
from flows.operations.processes import exit_with_parent

if __name__ == "__main__":
    exit_with_parent()
    prepare_process()
    # The worker deletes this directory, and so the temporary files of a run that was killed.
    os.environ["TMPDIR"] = str(Path.cwd())
    # The retry delays double and total 8 minutes, which covers a restart of the server.
    os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "8")
    # Only glossflow's log is printed. Prefect's console handler exits the process if the worker's pipe is closed.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    log_to_terminal(logging.Formatter("%(asctime)s [%(process)d] %(message)s", "%Y-%m-%d %H:%M:%S"))
    runpy.run_module("prefect.engine", run_name="__main__")
