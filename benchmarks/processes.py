"""Run a job in a new process, and measure its wall time and peak memory."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from flows.operations.processes import stop_processes
from tests.services import KEY

EXECUTABLE = Path(sys.executable).with_name("glossflow")
_EXCLUDED_VARIABLE_PREFIXES = ("PREFECT_", "GLOSSFLOW_WORKSPACE", "AZURE_TRANSLATOR_", "LIBRETRANSLATE_")
_STARTUP_TIMEOUT_SECONDS = 300
# Summing the memory of a process tree is CPU-intensive, so it is polled less often than one process.
_POLL_INTERVAL_SECONDS, _TREE_POLL_INTERVAL_SECONDS = 0.02, 0.5


class Job(NamedTuple):
    """Input paths are absolute. Each run has an empty working directory, for its workspace and outputs."""

    description: str
    command: list[object]
    python: str
    """The equivalent Python call, such as "flows.api.build('wordnet')"."""
    baseline: str = ""
    is_flow: bool = True


class Measurement(NamedTuple):
    seconds: float
    memory: int
    status: str
    """One of "done", "failed", "timeout" and "out of memory"."""

    def format_cells(self):
        time_by_status = {"done": f"{self.seconds:.1f} s", "timeout": f"over {self.seconds:.0f} s"}
        return time_by_status.get(self.status, self.status), f"{self.memory / 1e6:,.0f} MB"

    def format_speedup(self, baseline):
        if not baseline or self.status != "done" or baseline.status not in ("done", "timeout"):
            return ""
        return f"{'' if baseline.status == 'done' else 'over '}{baseline.seconds / self.seconds:.2f}"


class ProcessRunner:
    def __init__(self, directory, services):
        self._directory, self._services, self._server = directory, services, None
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(_EXCLUDED_VARIABLE_PREFIXES)
        }
        paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment |= {"PREFECT_HOME": str(directory / "prefect"), "PYTHONPATH": os.pathsep.join(paths)}
        self.environment["AZURE_TRANSLATOR_KEY"] = KEY

    @cached_property
    def server_environment(self):
        """Start `glossflow up`, wait until it is idle, and return the environment variables of its clients."""
        log_path = self._directory / "up.log"
        with log_path.open("w") as file:
            command = [EXECUTABLE, "up", "wordnet", "--port=0", f"--workspace={self._directory / 'workspace'}"]
            self._server = subprocess.Popen(
                command, env=self.environment, stdout=file, stderr=file, start_new_session=True
            )
        self._services.callback(stop_processes, [self._server])
        start_time, cpu_usage = time.monotonic(), 1.0
        # The workers are still importing modules when the server reports that it is ready.
        while "Ctrl-C" not in log_path.read_text() or cpu_usage > 0.3:
            if self._server.poll() is not None or time.monotonic() - start_time > _STARTUP_TIMEOUT_SECONDS:
                sys.exit(f"glossflow up did not start:\n{log_path.read_text()}")
            previous_cpu_seconds = self._get_server_cpu_seconds()
            time.sleep(1)
            cpu_usage = self._get_server_cpu_seconds() - previous_cpu_seconds
        return self.environment | {"PREFECT_API_URL": (self._directory / "prefect/glossflow-up.url").read_text()}

    def _get_server_cpu_seconds(self):
        with suppress(psutil.Error):
            return sum(sum(process.cpu_times()[:2]) for process in self._list_server_processes())
        return float("inf")

    def _list_server_processes(self):
        return set(psutil.Process(self._server.pid).children(recursive=True))

    def measure_median(self, job, interface, repeat, **limits):
        """Return the median of `repeat` runs of `job`, or the first unsuccessful run."""
        runs = [self._measure_once(job, interface, **limits)]
        while len(runs) < repeat and runs[-1].status == "done":
            runs.append(self._measure_once(job, interface, **limits))
        return sorted(runs)[len(runs) // 2] if runs[-1].status == "done" else runs[-1]

    def _measure_once(self, job, interface, **limits):
        with TemporaryDirectory(dir=self._directory) as working_directory:
            environment = self.server_environment if job.is_flow and interface != "baseline" else self.environment
            command = [EXECUTABLE, *job.command]
            if interface in ("python", "baseline"):
                call = job.python if interface == "python" else job.baseline
                module = call.partition("(")[0].rpartition(".")[0]
                # Exhaust the result if it is an iterator.
                command = [sys.executable, "-c", f"import {module}; x = {call}; hasattr(x, '__next__') and list(x)"]
            elif interface == "deployed":
                command += ["--deployed", "--workspace=workspace"]
            elif interface == "temporary":
                environment = self.environment | {"PREFECT_HOME": str(self._directory / "temporary")}
            elif interface == "rerun":
                first_run = self._measure_command(command, working_directory, environment, **limits)
                if first_run.status != "done":
                    return first_run
            for output_file in Path(working_directory).glob("out*"):
                output_file.unlink()
            list_workers = self._list_server_processes if interface == "deployed" else set
            return self._measure_command(command, working_directory, environment, list_workers, **limits)

    def _measure_command(
        self, command, working_directory, environment, list_external_processes=set, *, memory_limit=0, timeout=0
    ):
        """Run `command`. Memory includes its descendants and any new process in `list_external_processes()`."""
        log_path, existing_processes = self._directory / "run.log", list_external_processes()
        peak_memory, status = 0, ""
        with log_path.open("w") as file:
            start_time = last_tree_poll_time = time.monotonic()
            child = subprocess.Popen(
                list(map(str, command)),
                cwd=working_directory,
                env=environment,
                stdout=subprocess.DEVNULL,
                stderr=file,
                start_new_session=True,
            )
        try:
            process = psutil.Process(child.pid)
            while not status and child.poll() is None:
                with suppress(psutil.Error):
                    peak_memory = max(peak_memory, process.memory_info().rss)
                    if time.monotonic() - last_tree_poll_time > _TREE_POLL_INTERVAL_SECONDS:
                        last_tree_poll_time = time.monotonic()
                        new_processes = list_external_processes() - existing_processes
                        if others := [*process.children(recursive=True), *new_processes]:
                            peak_memory = max(peak_memory, sum(map(_get_proportional_memory, [process, *others])))
                status = "out of memory" if 0 < memory_limit < peak_memory else status
                status = "timeout" if 0 < timeout < time.monotonic() - start_time else status
                time.sleep(_POLL_INTERVAL_SECONDS)
            elapsed_seconds = time.monotonic() - start_time
        finally:
            stop_processes([child])
        if not status and child.returncode:
            print(f"{' '.join(map(str, command))}\n{log_path.read_text()[-2000:]}", file=sys.stderr)
        return Measurement(elapsed_seconds, peak_memory, status or ("failed" if child.returncode else "done"))


def _get_proportional_memory(process):
    """Return the proportional set size of `process`, which divides shared pages, or outside Linux its RSS."""
    memory = process.memory_full_info()
    return getattr(memory, "pss", memory.rss)
