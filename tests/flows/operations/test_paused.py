"""Waiting for a run that a paused pool or queue blocks ends with a timeout error."""

import pytest
lazy from prefect.client.orchestration import get_client
lazy from prefect.deployments import run_deployment
lazy from prefect.states import Running

from flows.operations import remote
from flows.operations.deployments import deploy
from flows.operations.pagination import fetch_all_pages
from tests.conftest import get_workspace_runs
from wsd_core.errors import GlossflowError


@pytest.fixture
def client(server, tmp_path):
    with get_client(sync_client=True) as client:
        deploy(["wordnet"], workspace=tmp_path)
        yield client
        for deployment in fetch_all_pages(client.read_deployments):
            client.delete_deployment(deployment.id)
        client.delete_work_pool("cpu")


def test_only_a_pause_that_blocks_the_run_ends_the_wait(client, tmp_path, monkeypatch):

    def patch_resource(path, **fields):
        client.request("PATCH", path, json=fields).raise_for_status()

    monkeypatch.setattr(remote, "_BLOCKER_CHECK_INTERVAL_SECONDS", 0)
    client.send_worker_heartbeat("cpu", "worker", heartbeat_interval_seconds=600)
    for path, blocking_fields, default_fields, message in [
        ("/work_pools/cpu", {"is_paused": True}, {"is_paused": False}, "The pool cpu is paused"),
        ("/work_pools/cpu/queues/default", {"is_paused": True}, {"is_paused": False}, "queue .* is paused"),
        ("/work_pools/cpu", {"concurrency_limit": 0}, {"concurrency_limit": None}, "limit of 0"),
    ]:
        patch_resource(path, **blocking_fields)
        with pytest.raises(GlossflowError, match=message):
            remote.run_on_workers("run/wordnet", {"blocked": {}}, wait_minutes=0.001)
        patch_resource(path, **default_fields)
    assert [run.state.is_cancelled() for run in get_workspace_runs(client, tmp_path)] == [True] * 3

    # Workers are still offered the runs of a paused deployment.
    client.pause_deployment(client.read_deployment_by_name("run/wordnet").id)
    run = run_deployment("run/wordnet", timeout=0)
    assert run.id in [offer.flow_run.id for offer in client.get_scheduled_flow_runs_for_work_pool("cpu")]
    client.set_flow_run_state(run.id, Running(), force=True)
    patch_resource("/work_pools/cpu", is_paused=True)
    assert remote._RunPoller(client, "cpu", 0, print).poll_finished_runs([run.id]) == []
    client.delete_flow_run(run.id)
