"""Deployments on a server that has no worker."""

import os
import shutil
from contextlib import ExitStack
from functools import partialmethod

import pytest
lazy from prefect import flow
lazy from prefect.client.orchestration import get_client
lazy from prefect.deployments import run_deployment
lazy from prefect.runtime import flow_run
lazy from prefect.states import Crashed

from flows.operations import gpus, remote
from flows.operations.deployments import deploy
from flows.operations.launching import find_deployment
from flows.operations.pagination import fetch_all_pages
from flows.operations.stale_runs import StaleRunMonitor
from flows.recipes.loading import load_recipe
from flows.recipes.overrides import resolve_override_paths
from tests.conftest import get_workspace_runs
from wsd_core.errors import GlossflowError, InputError


@pytest.fixture
def client(server):
    with get_client(sync_client=True) as client:
        yield client
        for deployment in fetch_all_pages(client.read_deployments):
            client.delete_deployment(deployment.id)


def test_deploying_again_follows_the_recipe_and_keeps_a_pause(client, recipe, tmp_path):
    recipe_text = recipe.read_text()

    def deploy_schedule(schedule):
        recipe.write_text(f"{recipe_text}[schedule]\n{schedule}")
        deploy([recipe], workspace=tmp_path)
        [deployment] = [deployment for deployment in client.read_deployments() if deployment.name == "topics"]
        return deployment

    first = deploy_schedule('cron = "0 2 1 1 *"\ntimezone = "Asia/Hebron"')
    assert (first.entrypoint, first.path, first.work_pool_name) == ("flows.pipeline.run", None, "cpu")
    assert first.schedules[0].schedule.timezone == "Asia/Hebron"
    client.update_deployment_schedule(first.id, first.schedules[0].id, active=False)
    [updated_schedule] = deploy_schedule('cron = "0 3 1 1 *"').schedules
    assert (updated_schedule.schedule.cron, updated_schedule.active) == ("0 3 1 1 *", False)
    assert deploy_schedule("").schedules == []
    assert deploy_schedule('flow = "build"').entrypoint == "flows.pipeline.build"


def test_a_deployment_keeps_its_workspace_and_its_recipe(client, recipe, tmp_path, monkeypatch):
    def get_parameters():
        return {
            deployment.name: deployment.parameters for deployment in client.read_deployments() if deployment.parameters
        }

    deploy([recipe], workspace=tmp_path / "w")
    original_parameters = get_parameters()
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    deploy([recipe])
    with pytest.raises(InputError, match=f"runs {recipe}"):
        deploy([shutil.copy(recipe, ".")])
    assert get_parameters() == original_parameters
    recipe.write_text(recipe.read_text() + '[latest]\nname = "renamed"')
    deploy([recipe])
    assert get_parameters() == {"on-demand": original_parameters["on-demand"], "renamed": original_parameters["topics"]}


def test_a_deployed_recipe_keeps_its_workspace_under_another_flow(client, recipe, tmp_path):
    deploy([recipe], workspace=tmp_path / "own")
    deploy(["wordnet"], workspace=tmp_path / "shared")
    assert find_deployment("run", str(recipe)) == ("run/topics", str(tmp_path / "own"))
    assert find_deployment("build", str(recipe)) == ("build/on-demand", str(tmp_path / "own"))
    assert find_deployment("build", "semcor") == ("build/on-demand", str(tmp_path / "shared"))


def test_a_deployment_is_found_beyond_the_servers_first_page(client, recipe, tmp_path, monkeypatch):
    deploy([recipe], workspace=tmp_path)
    monkeypatch.setattr(type(client), "read_deployments", partialmethod(type(client).read_deployments, limit=2))
    assert "topics" not in [deployment.name for deployment in client.read_deployments()]
    assert find_deployment("run", str(recipe)) == ("run/topics", str(tmp_path))


def test_the_bundled_recipes_do_not_replace_a_users_recipe_of_the_same_name(client, recipe, tmp_path):
    user_recipe = recipe.rename(tmp_path / "arabic.toml")
    deploy([user_recipe], workspace=tmp_path)
    assert "wordnet" in [deployment.name for deployment in deploy(workspace=tmp_path)]
    assert client.read_deployment_by_name("run/arabic").parameters["recipe"] == str(user_recipe)
    with pytest.raises(InputError, match="another name"):
        deploy([user_recipe, "arabic"])


def test_a_wait_for_a_pool_without_workers_times_out(client, recipe, tmp_path):
    deploy([recipe], workspace=tmp_path)
    with pytest.raises(GlossflowError, match="glossflow worker cpu"):
        remote.run_on_workers("run/topics", {"unserved": {}}, wait_minutes=0.001)
    assert [run.state.is_cancelled() for run in get_workspace_runs(client, tmp_path)] == [True]


def test_the_children_of_a_crashed_run_are_cancelled(client, recipe, tmp_path):
    deploy([recipe], workspace=tmp_path)
    parent, child = flow(lambda: (flow_run.id, run_deployment("run/topics", timeout=0).id), name="parent")()
    StaleRunMonitor(client, 100).reconcile_runs()
    assert client.read_flow_run(child).state.is_scheduled()
    client.set_flow_run_state(parent, Crashed(), force=True)
    StaleRunMonitor(client, 100).reconcile_runs()
    assert client.read_flow_run(child).state.is_cancelled()


def test_each_worker_reserves_a_different_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(gpus, "_LOCK_DIRECTORY", tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    with ExitStack() as workers:
        assert [workers.enter_context(gpus.acquire_gpu(["2", "5"])) for _ in range(2)] == ["2", "5"]
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "5"
        with pytest.raises(InputError, match="has a worker already"):
            workers.enter_context(gpus.acquire_gpu(["2", "5"]))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("schedule.cron=nightly", "0 2 * * *"),
        ("schedule.cron=0 25 * * *", "hour"),
        ("schedule.cron=0 2 30 2 *", "0 2 30 2 *"),
        ("schedule.timezone=Mars/Olympus", "Asia/Hebron"),
        ("schedule.timezone=Asia", "Asia/Hebron"),
        ("schedule.corn=1", "schedule.cron"),
        ("latest.name=../steps", "letters"),
        ("latest.max_shrink=10", "from 0 to 1"),
    ],
)
def test_the_error_describes_an_invalid_setting(override, message):
    with pytest.raises(InputError) as caught:
        load_recipe("arabic", [override])
    assert message in str(caught.value)


def test_overrides_do_not_depend_on_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    overrides = ["source.path=كلمات.csv", "train.backbone=[./own, a/hub]", "train.seed=1,2", "split.dev=0.2"]
    expected_recipe, absolute_overrides = load_recipe("wordnet", overrides), resolve_override_paths(overrides)
    monkeypatch.chdir("/")
    assert load_recipe("wordnet", absolute_overrides) == expected_recipe
