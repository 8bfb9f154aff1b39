"""The Prefect flows that users start. Their parameters are plain text, so a form or a schedule can supply them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from prefect import flow
from prefect.runtime import flow_run

from flows.dataset_pipeline import build_dataset
from flows.grid import evaluate_model, run_grid
from flows.operations.artifacts import publish_changes_artifact, publish_dataset_artifacts, publish_scores_artifact
from flows.operations.executors import create_executor, require_success
from flows.operations.latest import LatestPointerUpdater, create_pointer_updater
from flows.operations.tracking import create_step_context, get_root_run, is_deployed, is_subflow, track_flow_run
from flows.parameters import (
    DataLocation,
    Device,
    GoldLocation,
    ModelLocation,
    Overrides,
    RecipeName,
    Refresh,
    WorkspaceLocation,
)
from flows.recipes.names import DEFAULT_RECIPE, get_recipe_name
from flows.recipes.plan import RunPlan, create_plan, use_plan, validate_device, validate_machine, validate_training
from flows.recipes.schema import Recipe
from flows.result import Result, UnfinishedError, attach_partial_result
from flows.scoring_inputs import get_paraphrase_settings, resolve_test_data
from storage.files import resolve_location
from tasks.paraphrase import paraphrase_dataset, select_texts
from tasks.score import score_model
from tasks.step import StepContext
from tasks.train import train_model
from tasks.translation import create_round_trips
from wsd_core.errors import GlossflowError
from wsd_core.settings import AlignSettings, ParaphraseSettings, SourceSettings
from wsd_core.task_types import WIC


def _create_run_namer(flow_name: str) -> Callable[[], str]:
    return lambda: f"{flow_name} {get_recipe_name(flow_run.parameters['recipe'])}"


@flow(name="build", flow_run_name=_create_run_namer("build"), persist_result=False)
@track_flow_run
def build(
    workspace: WorkspaceLocation,
    recipe: RecipeName = DEFAULT_RECIPE,
    overrides: Overrides = (),
    refresh: Refresh = False,
) -> Result:
    """Turn a recipe's sources into an audited dataset."""
    context = create_step_context(refresh=refresh)
    with use_plan(recipe, overrides) as plan:
        dataset = build_dataset(context, plan)
    if plan.recipe.paraphrase:
        dataset = paraphrase_dataset(context, dataset, plan.recipe.paraphrase, plan.recipe.align)
    pointers, result = _create_pointer_updater(context, recipe, overrides, plan), Result(dataset=dataset)
    block_reason = pointers.get_block_reason(dataset)
    publish_dataset_artifacts(context.progress, pointers.name, dataset)
    if pointers.updates_dataset:
        publish_changes_artifact(
            context.progress, pointers.name, pointers.find_previous_dataset(dataset), dataset, block_reason
        )
    if block_reason and is_deployed():  # Nobody reads an unattended run's warnings.
        raise UnfinishedError(GlossflowError(block_reason), result)
    pointers.update_dataset_pointers(dataset, block_reason)
    return result


@flow(name="paraphrase", flow_run_name=_create_run_namer("paraphrase"), persist_result=False)
@track_flow_run
def paraphrase(
    workspace: WorkspaceLocation,
    recipe: RecipeName,
    overrides: Overrides = (),
    refresh: Refresh = False,
    dry_run: bool = False,
) -> Result:
    """Add paraphrases to a dataset directory or to a recipe's dataset, or only estimate what that would cost."""
    context = create_step_context(refresh=refresh)
    with use_plan(recipe, overrides) as plan:
        dataset, settings = build_dataset(context, plan), plan.recipe.paraphrase or ParaphraseSettings()
    if dry_run:
        trips = create_round_trips(context.workspace, settings, dry_run=True)
        return Result(dataset=dataset, estimate=trips.estimate(select_texts(dataset, settings)))
    dataset = paraphrase_dataset(context, dataset, settings, plan.recipe.align)
    publish_dataset_artifacts(context.progress, "paraphrase", dataset)
    return Result(dataset=dataset)


@flow(name="train", flow_run_name=_create_run_namer("train"), persist_result=False)
@track_flow_run
def train(
    workspace: WorkspaceLocation,
    recipe: RecipeName = DEFAULT_RECIPE,
    overrides: Overrides = (),
    refresh: Refresh = False,
) -> Result:
    """Build a recipe's dataset, and fine-tune a model on it."""
    context = create_step_context(refresh=refresh)
    with use_plan(recipe, overrides) as plan:
        _validate_plan(plan)
        pointers = _create_pointer_updater(context, recipe, overrides, plan)
        result = build(workspace, recipe, overrides, refresh)
    if _needs_trials(plan):
        result = run_grid(context, result, plan.recipe, pointers.name, scored=False)
    else:
        with attach_partial_result(result):
            result = replace(result, model=train_model(context, result.dataset, plan.recipe.trainings[0]))
    pointers.update_model_pointers(result)
    return result


@flow(name="run", flow_run_name=_create_run_namer("run"), persist_result=False)
@track_flow_run
def run(
    workspace: WorkspaceLocation,
    recipe: RecipeName = DEFAULT_RECIPE,
    overrides: Overrides = (),
    refresh: Refresh = False,
) -> Result:
    """Build, train and score."""
    context = create_step_context(refresh=refresh)
    with use_plan(recipe, overrides) as plan:
        _validate_plan(plan)
        pointers = _create_pointer_updater(context, recipe, overrides, plan)
        result = (build if _needs_trials(plan) else train)(workspace, recipe, overrides, refresh)
    if result.model:
        with attach_partial_result(result):
            device = plan.recipe.trainings[0].device
            scores = score(workspace, result.model.folder, result.dataset.folder, refresh, device=device).scores
            result = replace(result, scores=scores)
    else:
        result = run_grid(context, result, plan.recipe, pointers.name, scored=True)
    publish_scores_artifact(context.progress, pointers.name, result)
    pointers.update_model_pointers(result)
    return result


@flow(name="score", flow_run_name="score", persist_result=False)
@track_flow_run
def score(
    workspace: WorkspaceLocation,
    model: ModelLocation,
    dataset: DataLocation,
    refresh: Refresh = False,
    gold: GoldLocation = None,
    device: Device = "auto",
    overrides: Overrides = (),
) -> Result:
    """Score a model on a dataset's test set, or on a benchmark's own files, beside the baselines."""
    validate_device(device)
    context = create_step_context(refresh=refresh)
    model_output = context.open_model(resolve_location(model))
    data = resolve_test_data(model_output, resolve_location(dataset), gold)
    paraphrase_settings = get_paraphrase_settings(model_output, overrides)
    if isinstance(data, SourceSettings):
        language = model_output.manifest.language if model_output.task_type is WIC else None
        data = build_dataset(context, create_plan(Recipe.model_validate({"source": [data], "language": language})))
    else:
        data = context.open_dataset(data.folder)
    if paraphrase_settings and not data.details.paraphrase:
        data = paraphrase_dataset(context, data, paraphrase_settings, AlignSettings())
    if is_deployed():
        directories = {"workspace": workspace, "model": model_output.folder, "dataset": data.folder}
        calls = {"evaluate": {**directories, "device": device, "refresh": refresh}}
        [scores] = require_success(create_executor(context).run_flows(evaluate_model, calls))
    else:
        scores = score_model(context, model_output, data, device)
    result = Result(dataset=data, model=model_output, scores=scores)
    if not is_subflow():
        publish_scores_artifact(context.progress, "", result)
    return result


def _validate_plan(plan: RunPlan) -> None:
    validate_training(plan)
    if not is_deployed():  # Otherwise each trial validates the worker that runs it.
        validate_machine(plan.recipe.trainings)


def _needs_trials(plan: RunPlan) -> bool:
    """Return True if training runs in child flows: on the pool gpu, or once for each combination of settings."""
    return is_deployed() or len(plan.recipe.trainings) > 1


def _create_pointer_updater(
    context: StepContext, recipe: str, overrides: Sequence[str], plan: RunPlan
) -> LatestPointerUpdater:
    return create_pointer_updater(context.workspace, recipe, overrides, plan.recipe, get_root_run().start_time)
