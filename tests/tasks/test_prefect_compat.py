"""The behaviour that glossflow needs from each of Prefect's undocumented interfaces."""

import asyncio
import subprocess
import sys
import uuid
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import pytest
from prefect import flow, get_run_logger
from prefect.blocks.system import Secret
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import LogFilter
from prefect.client.schemas.objects import FlowRun
from prefect.runtime import flow_run
from prefect.settings import PREFECT_LOGGING_TO_API_BATCH_INTERVAL, temporary_settings
from prefect.workers.process import ProcessWorker

from tasks import prefect_compat


@pytest.fixture
def client(server):
    with get_client(sync_client=True) as client:
        yield client
    prefect_compat.flush_events_and_logs(30)


def call_in_event_loop(function, *arguments):
    async def call_function():
        return function(*arguments)

    return asyncio.run(call_function())


def test_importing_the_module_does_not_import_prefect():
    code = "import sys, tasks.prefect_compat; assert 'prefect' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_deployment_run_starts_synchronously_inside_an_event_loop(client):
    deployment_id = client.create_deployment(client.create_flow_from_name("contract"), "sync")
    run = call_in_event_loop(prefect_compat.start_deployment_run, "contract/sync", "first", {"size": 1}, ["tagged"])
    assert (run.name, run.parameters, run.tags, run.state.is_scheduled()) == ("first", {"size": 1}, ["tagged"], True)
    client.delete_flow_run(run.id)
    client.delete_deployment(deployment_id)


@pytest.mark.usefixtures("server")
def test_a_secret_loads_synchronously_inside_an_event_loop():
    Secret(value="key").save("contract", overwrite=True)
    assert call_in_event_loop(prefect_compat.load_secret_value, "contract") == "key"


def test_queued_log_records_reach_the_server_on_flush(client):
    @flow
    def log_and_flush():
        get_run_logger().warning("queued record")
        prefect_compat.flush_events_and_logs(30)
        return client.read_logs(LogFilter(flow_run_id={"any_": [flow_run.id]}))

    with temporary_settings({PREFECT_LOGGING_TO_API_BATCH_INTERVAL: 600}):
        assert "queued record" in [record.message for record in log_and_flush()]


def test_the_server_app_answers_a_health_check():
    async def get_health():
        transport = httpx.ASGITransport(prefect_compat.create_server_app(ephemeral=True))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return await client.get("/api/health")

    assert asyncio.run(get_health()).json() is True


@pytest.mark.parametrize(("pool_command", "expected_command"), [(None, "default"), ("custom", "custom")])
def test_a_workers_jobs_get_the_command_and_variables(pool_command, expected_command):
    worker = ProcessWorker("contract")
    prefect_compat.configure_worker_jobs(worker, "default", {"ADDED": "1"})
    job = worker.job_configuration(command=pool_command, env={"KEPT": "2"})
    job.prepare_for_flow_run(FlowRun(flow_id=uuid.uuid4()))
    assert (job.command, job.env["ADDED"], job.env["KEPT"]) == (expected_command, "1", "2")


def test_the_next_cron_time_is_in_the_start_times_zone():
    zone = ZoneInfo("Asia/Hebron")
    start_time = datetime(2027, 1, 1, 3, tzinfo=zone)
    assert prefect_compat.get_next_cron_time("0 2 * * *", start_time) == datetime(2027, 1, 2, 2, tzinfo=zone)


@pytest.mark.parametrize(("cron", "message"), [("0 25 * * *", "range"), ("0 2 30 2 *", "next")])
def test_a_cron_expression_without_a_next_time_is_a_value_error(cron, message):
    with pytest.raises(ValueError, match=message):
        prefect_compat.get_next_cron_time(cron, datetime(2027, 1, 1))
