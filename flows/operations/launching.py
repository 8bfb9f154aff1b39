"""Start a flow for a command or a Python call: in this process, or through a deployment."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

lazy from prefect import Flow
lazy from prefect.client.orchestration import get_client
lazy from prefect.exceptions import Abort, CancelledRun

from flows.operations import AWAITED_TAG, ON_DEMAND
from flows.operations.deployments import list_deployments
from flows.operations.sessions import open_persistent_session, open_session
from flows.recipes.names import get_recipe_name
from flows.recipes.overrides import resolve_override_paths
from storage.credentials import require_no_credentials
from storage.error_classification import wrap_storage_errors
from storage.workspace import Workspace, get_configured_workspace
from wsd_core.errors import GlossflowError, InputError
from wsd_core.memory import use_raised_gc_threshold
from wsd_core.settings import ParaphraseSettings
lazy from flows.operations.remote import run_on_workers
lazy from tasks.translation import load_secret


def run_flow[ResultT](
    import_flow: Callable[[], Flow[..., ResultT]],
    parameters: Mapping[str, Any],
    *,
    workspace: str | Path | None,
    deployed: bool,
    paraphrase_settings: ParaphraseSettings | None,
) -> ResultT:
    """Run the flow that `import_flow` returns. It is a function so that a temporary server starts during the import."""
    run = _run_deployment if deployed else _run_in_process
    return run(import_flow, dict(parameters), workspace, paraphrase_settings)


def _run_in_process[ResultT](
    import_flow: Callable[[], Flow[..., ResultT]],
    parameters: dict[str, Any],
    location: str | Path | None,
    paraphrase_settings: ParaphraseSettings | None,
) -> ResultT:
    workspace = Workspace(location)
    # Resolving a URL replaces its credentials with placeholders.
    parameters["overrides"] = [
        resolve_override_paths([override])[0] if "://" in override else override for override in parameters["overrides"]
    ]
    workspace.require_writable()
    with use_raised_gc_threshold(), open_session(import_flow):
        _require_secret_block(paraphrase_settings)
        try:
            result: ResultT = import_flow()(workspace=workspace.location, **parameters)
        except (Abort, CancelledRun) as error:
            raise GlossflowError(f"The run was stopped by the Prefect server. {error}") from error
        return result


def _run_deployment[ResultT](
    import_flow: Callable[[], Flow[..., ResultT]],
    parameters: dict[str, Any],
    location: str | Path | None,
    paraphrase_settings: ParaphraseSettings | None,
) -> ResultT:
    parameters["overrides"] = resolve_override_paths(parameters["overrides"])
    require_no_credentials([parameters, get_configured_workspace(location)])
    with open_persistent_session(), wrap_storage_errors():
        _require_secret_block(paraphrase_settings)
        flow_name, recipe = import_flow().name, parameters.get("recipe")
        deployment, deployed_workspace = find_deployment(flow_name, recipe)
        parameters["workspace"] = get_configured_workspace(location) or deployed_workspace
        run_name = f"{flow_name} {get_recipe_name(recipe or parameters.get('file') or '')}".strip()
        log = logging.getLogger("glossflow").info
        outcomes = run_on_workers(deployment, {run_name: parameters}, log=log, max_restarts=0, tags=[AWAITED_TAG])
    outcome: ResultT | GlossflowError = outcomes[run_name]
    if isinstance(outcome, GlossflowError):
        raise outcome
    return outcome


def find_deployment(flow_name: str, recipe: str | None) -> tuple[str, str]:
    """Return the name and the workspace of the deployment to run.

    The recipe's own deployment is preferred, so that its runs are serialised. Its workspace is used for every flow.
    """
    with get_client(sync_client=True) as client:
        deployments = list_deployments(client)
    recipe_deployments = [
        deployment for deployment in deployments if recipe and deployment.parameters.get("recipe") == recipe
    ]
    candidates = [*recipe_deployments, *(deployment for deployment in deployments if deployment.name == ON_DEMAND)]
    matches = [deployment for deployment in candidates if str(deployment.entrypoint).endswith(f".{flow_name}")]
    if not matches:
        raise InputError(f"The Prefect server has no deployment of {flow_name}. Run glossflow deploy.")
    return f"{flow_name}/{matches[0].name}", (recipe_deployments or matches)[0].parameters["workspace"]


def _require_secret_block(settings: ParaphraseSettings | None) -> None:
    """Fail before the flow starts, so that a key given in place of the block's name is not stored as a parameter."""
    if settings and settings.secret:
        load_secret(settings.secret)
