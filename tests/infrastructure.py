"""Real services on loopback for tests: `glossflow up`, workers, an S3 server and PostgreSQL."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
lazy from s3fs import S3FileSystem

from tests.conftest import BIN_DIRECTORY, find_free_port

FINAL_STATES = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


def wait_until(get_value, timeout=150, interval=0.1):
    """Poll `get_value` until it returns a true value, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := get_value()):
        assert time.monotonic() < deadline, f"{get_value} returned no true value in {timeout} s"
        time.sleep(interval)
    return value


def require_executable(program, *directories):
    if path := shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *directories])):
        return path
    return (pytest.fail if os.environ.get("GLOSSFLOW_TEST_SERVERS") else pytest.skip)(f"{program} is not installed")


class BackgroundCommand:
    """A long-running glossflow command with its own working, temporary and Prefect directories, like a machine's."""

    def __init__(self, directory, *arguments, **variables):
        self.log = directory / "log"
        (directory / "tmp").mkdir(parents=True, exist_ok=True)
        (directory / "tasks.py").write_text("raise SystemExit('This file has hidden the package.')")
        default_variables = {
            "PREFECT_HOME": str(directory / "prefect"),
            "TMPDIR": str(directory / "tmp"),
            "CUDA_VISIBLE_DEVICES": "",
        }
        self.variables = default_variables | variables
        with self.log.open("w") as log:
            popen_options = {"cwd": directory, "stdout": log, "stderr": log, "start_new_session": True}
            self.process = psutil.Popen(
                [BIN_DIRECTORY / "glossflow", *map(str, arguments)], env=os.environ | self.variables, **popen_options
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.wait(90)

    def wait_for_log_message(self, message, count=1):
        def has_message():
            assert self.process.poll() is None, self.log.read_text()
            return self.log.read_text().count(message) >= count

        wait_until(has_message)
        return self.log.read_text()

    def wait_for_descendant(self, *arguments):
        def is_match(process):
            with suppress(psutil.Error):
                return process.cmdline()[-len(arguments) :] == list(arguments) or arguments[0] in process.cmdline()[:4]

        return wait_until(lambda: [child for child in self.process.children(recursive=True) if is_match(child)])[0]

    def send_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)


class ApiClient:
    def __init__(self, up, password=None):
        self.ui_url = up.wait_for_log_message("Ctrl-C stops").partition("UI is at ")[2].split()[0]
        self.url = f"{self.ui_url}/api"
        self._client = httpx.Client(base_url=self.url, auth=password and tuple(password.split(":")), timeout=120)

    def get_json(self, path):
        return self._send_request("GET", path)

    def post_json(self, path, **body):
        return self._send_request("POST", path, json=body)

    def _send_request(self, method, path, **content):
        def try_request():  # SQLite may be locked, and a killed server closes its connections.
            with suppress(httpx.TransportError):
                return (response := self._client.request(method, path, **content)).status_code != 503 and response

        return wait_until(try_request).raise_for_status().json()

    def start_run(self, deployment, **parameters):
        deployment_fields = self.get_json(f"/deployments/name/{deployment}")
        return self.post_json(f"/deployments/{deployment_fields['id']}/create_flow_run", parameters=parameters)["id"]

    def get_run(self, run_id):
        return self.get_json(f"/flow_runs/{run_id}")

    def wait_for_final_state(self, run_id):
        return wait_until(lambda: (run := self.get_run(run_id))["state_type"] in FINAL_STATES and run, interval=0.3)

    def list_child_runs(self, run_id):
        return self.post_json(
            "/flow_runs/filter", flow_runs={"parent_flow_run_id": {"any_": [run_id]}}, sort="START_TIME_ASC"
        )

    def wait_for_task_states(self, run_id, count):
        """Map each finished task's name to its state's name, once `count` tasks have finished."""

        def get_final_states():
            tasks = self.post_json("/task_runs/filter", flow_runs={"id": {"any_": [run_id]}})
            final_states = {task["name"]: task["state_name"] for task in tasks if task["state_type"] in FINAL_STATES}
            return len(final_states) >= count and final_states

        return wait_until(get_final_states)

    def get_artifacts(self, run_id):
        artifacts = self.post_json("/artifacts/filter", artifacts={"flow_run_id": {"any_": [run_id]}})
        return {artifact["key"]: artifact for artifact in artifacts}

    def get_worker_name(self, run_id):
        messages = wait_until(
            lambda: [message for message in self.get_log_messages(run_id) if message.startswith("Worker '")]
        )
        return messages[0].split("'")[1]

    def get_log_messages(self, run_id):
        return [
            record["message"] for record in self.post_json("/logs/filter", logs={"flow_run_id": {"any_": [run_id]}})
        ]


@contextmanager
def run_s3_server(directory):
    """Run SeaweedFS with the bucket `lab`, and yield the environment variables for its clients."""
    weed, key = (
        require_executable("weed", str(Path(__file__).parents[1] / ".servers/bin")),
        {"accessKey": "lab", "secretKey": "secret"},
    )
    admin = {"name": "admin", "credentials": [key | {"accessKey": "admin"}], "actions": ["Admin"]}
    user = {"name": "lab", "credentials": [key], "actions": ["Read", "Write", "List"]}
    (directory / "s3.json").write_text(json.dumps({"identities": [admin, user]}))
    port_names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = wait_until(
        lambda: (
            len(set((ports := {name: find_free_port() for name in port_names}).values())) == len(port_names) and ports
        )
    )
    command = [weed, "server", "-ip=127.0.0.1", f"-dir={directory}", "-s3", f"-s3.config={directory}/s3.json"]
    command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=64", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": key["accessKey"],
        "AWS_SECRET_ACCESS_KEY": key["secretKey"],
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:

            def has_bucket():
                assert process.poll() is None, "SeaweedFS did not start"
                with suppress(httpx.HTTPError, OSError):
                    httpx.get(variables["AWS_ENDPOINT_URL"])
                    fs = S3FileSystem(key="admin", secret="secret", endpoint_url=variables["AWS_ENDPOINT_URL"])
                    fs.makedirs("lab", exist_ok=True)
                    return fs.pipe_file("lab/ready", b"yes") or True

            wait_until(has_bucket)
            yield variables
        finally:
            process.kill()


@contextmanager
def run_postgres_server():
    """Run PostgreSQL, and yield its connection URL for Prefect."""
    initdb = require_executable("initdb", *map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    bin_directory, port = Path(initdb).resolve().parent, find_free_port()
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="postgres-") as directory:
        if user:
            shutil.chown(directory, user)
        popen_options = {"user": user, "cwd": directory, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(
            [bin_directory / "initdb", "-D", "data", "-U", "lab", "-E", "UTF8", "-N"], check=True, **popen_options
        )
        command = [bin_directory / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with subprocess.Popen(command, **popen_options) as process:
            try:
                probe_command = [bin_directory / "pg_isready", "-h", "127.0.0.1", "-p", str(port)]
                wait_until(lambda: subprocess.run(probe_command, **popen_options).returncode == 0)
                yield f"postgresql+asyncpg://lab@127.0.0.1:{port}/postgres"
            finally:
                process.send_signal(signal.SIGQUIT)
