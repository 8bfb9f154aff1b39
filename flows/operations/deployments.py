"""Create the work pools, and the deployments that run the installed package in them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

lazy from prefect import Flow
lazy from prefect.client.orchestration import SyncPrefectClient, get_client
lazy from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
lazy from prefect.client.schemas.filters import DeploymentFilter
lazy from prefect.client.schemas.responses import DeploymentResponse
lazy from prefect.client.schemas.schedules import CronSchedule
lazy from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
lazy from prefect.workers.process import ProcessWorker

from flows.operations import CPU, DEPLOYMENT_TAG, GPU, ON_DEMAND, POOLS
from flows.operations.pagination import fetch_all_pages
from flows.operations.sessions import open_persistent_session
from flows.recipes.loading import load_recipe
from flows.recipes.names import BUNDLED_RECIPES, get_recipe_name, resolve_recipe_name
from flows.recipes.schema import Recipe
from storage.credentials import require_no_credentials
from storage.files import exists
from storage.workspace import Workspace, get_configured_workspace
from wsd_core.errors import InputError
lazy from flows import grid, pipeline, shards

_POOL_DESCRIPTIONS = {CPU: "Builds datasets, and waits for the pool gpu.", GPU: "Trains, scores and predicts."}


class DeploymentPlan(NamedTuple):
    name: str
    recipe: str
    settings: Recipe
    workspace: str = ""

    def __str__(self) -> str:
        schedule = self.settings.schedule
        trigger = f"{schedule.cron} ({schedule.timezone})" if schedule.cron else "on demand"
        return f"{schedule.flow}/{self.name}: {trigger}, in {self.workspace}"


def plan_deployments(recipes: Sequence[str | Path]) -> list[DeploymentPlan]:
    """Validate `recipes`, by default the bundled ones, and return a plan for each, without contacting the server."""
    plans: dict[str, DeploymentPlan] = {}
    for recipe in dict.fromkeys(map(resolve_recipe_name, recipes or list(BUNDLED_RECIPES))):
        if not (recipe in BUNDLED_RECIPES or recipe.lower().endswith(".toml")):
            raise InputError(f"{recipe} is not a .toml recipe or one of these: {', '.join(BUNDLED_RECIPES)}.")
        require_no_credentials(recipe)
        settings = load_recipe(recipe)
        name = settings.latest.name or get_recipe_name(recipe)
        if name in plans:
            raise _create_name_error(recipe, f"{plans[name].recipe} has the same name, {name}")
        if name == ON_DEMAND or set(name) & set("%&><"):
            raise _create_name_error(recipe, f"its name, {name!r}, must not be {ON_DEMAND} or contain any of % & > <")
        plans[name] = DeploymentPlan(name, recipe, settings)
    return list(plans.values())


def _create_name_error(recipe: str, cause: str) -> InputError:
    return InputError(f"{recipe} cannot be deployed: {cause}. Give it another name with latest.name.")


def deploy(recipes: Sequence[str | Path] = (), *, workspace: str | Path | None = None) -> list[DeploymentPlan]:
    """Create or update the pools, a deployment for each recipe, and one for each flow.

    Without `workspace` or GLOSSFLOW_WORKSPACE, an existing deployment keeps its stored workspace.
    """
    plans = plan_deployments(recipes)
    require_no_credentials(get_configured_workspace(workspace))
    with open_persistent_session(), get_client(sync_client=True) as client:
        existing, configured_workspace = list_deployments(client), get_configured_workspace(workspace)
        on_demand_workspaces = [previous.parameters["workspace"] for previous in existing if previous.name == ON_DEMAND]
        default_workspace = configured_workspace or (
            on_demand_workspaces[0] if on_demand_workspaces else Workspace().location
        )
        plans = list(
            _assign_workspaces(plans, existing, configured_workspace, default_workspace, are_explicit=bool(recipes))
        )
        ensure_pools(client)
        recipe_flows = (pipeline.run, pipeline.train, pipeline.build, pipeline.paraphrase)
        flow: Flow[..., Any]
        for flow in (grid.run_trial, grid.evaluate_model, shards.predict_shard):
            _create_deployment(client, flow, GPU, GPU, {})
        for flow in (*recipe_flows, pipeline.score, shards.predict):
            _create_deployment(client, flow, ON_DEMAND, CPU, {"workspace": default_workspace})
        for name, recipe, settings, recipe_workspace in plans:
            flow = getattr(pipeline, settings.schedule.flow)
            deployment_id = _create_deployment(
                client, flow, name, CPU, {"workspace": recipe_workspace, "recipe": recipe}, settings
            )
            # If the recipe's flow or name has changed, its previous deployment would still be scheduled.
            for previous in _find_replaced_deployments(existing, name, recipe):
                if previous.id != deployment_id:
                    with suppress(ObjectNotFound):
                        client.delete_deployment(previous.id)
    return plans


def _assign_workspaces(
    plans: list[DeploymentPlan],
    existing: list[DeploymentResponse],
    configured_workspace: str | None,
    default_workspace: str,
    *,
    are_explicit: bool,
) -> Iterator[DeploymentPlan]:
    """Yield `plans` with their workspaces. Raise InputError if another recipe file has a plan's name."""
    for plan in plans:
        replaced = _find_replaced_deployments(existing, plan.name, plan.recipe)
        other_recipes = [path for deployment in replaced if (path := deployment.parameters["recipe"]) != plan.recipe]
        if other_recipes and not are_explicit:  # A user's recipe has priority over a bundled one of that name.
            continue
        if conflicts := [other for other in other_recipes if other not in BUNDLED_RECIPES and exists(other)]:
            raise _create_name_error(plan.recipe, f"the deployment {plan.name} runs {conflicts[0]}")
        for path in (source.path for source in plan.settings.sources if source.path and not exists(source.path)):
            logging.getLogger("glossflow").warning(
                "Warning: the source %s of %s is not on this machine.", path, plan.name
            )
        yield plan._replace(
            workspace=configured_workspace or (replaced[0].parameters["workspace"] if replaced else default_workspace)
        )


def _find_replaced_deployments(existing: list[DeploymentResponse], name: str, recipe: str) -> list[DeploymentResponse]:
    recipe_deployments = (
        deployment for deployment in existing if "recipe" in deployment.parameters and deployment.name != ON_DEMAND
    )
    return [
        deployment
        for deployment in recipe_deployments
        if deployment.name == name or deployment.parameters["recipe"] == recipe
    ]


def ensure_pools(client: SyncPrefectClient) -> None:
    template = ProcessWorker.get_default_base_job_template()
    for name in POOLS:
        pool = WorkPoolCreate(
            name=name, type="process", base_job_template=template, description=_POOL_DESCRIPTIONS[name]
        )
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(pool)
        if (pool_type := client.read_work_pool(name).type) != "process":
            raise InputError(f"The work pool {name} has the type {pool_type!r}; glossflow requires 'process'.")


def list_deployments(client: SyncPrefectClient) -> list[DeploymentResponse]:
    return fetch_all_pages(
        client.read_deployments, deployment_filter=DeploymentFilter.model_validate({"tags": {"all_": [DEPLOYMENT_TAG]}})
    )


def _create_deployment(
    client: SyncPrefectClient,
    flow: Flow[..., Any],
    name: str,
    pool: str,
    parameters: dict[str, str],
    recipe: Recipe | None = None,
) -> UUID:
    schedules = []
    if recipe and recipe.schedule.cron:
        cron_schedule = CronSchedule(cron=recipe.schedule.cron, timezone=recipe.schedule.timezone)
        # The server matches schedules by slug, so a paused schedule stays paused.
        schedules.append(DeploymentScheduleCreate(schedule=cron_schedule, slug="recipe"))
    return client.create_deployment(
        client.create_flow(flow),
        name,
        version=version("glossflow"),
        description=(recipe and recipe.description) or flow.description,
        # With a module path and no working directory, no local file can shadow the installed package.
        entrypoint=f"{flow.fn.__module__}.{flow.fn.__name__}",
        pull_steps=[],
        work_pool_name=pool,
        tags=[DEPLOYMENT_TAG],
        parameters=parameters,
        parameter_openapi_schema=flow.parameters.model_dump_for_openapi(),
        schedules=schedules,
        concurrency_limit=1 if recipe else None,
    )
