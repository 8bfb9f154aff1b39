"""Training and scoring as child flow runs, and a grid of them."""

from dataclasses import asdict, replace
from typing import Any

from prefect import flow

from flows.operations.executors import create_executor
from flows.operations.tracking import create_step_context, track_flow_run
from flows.recipes.plan import validate_machine
from flows.recipes.schema import GRID_SETTINGS, Recipe
from flows.result import Result, Trial, UnfinishedError, attach_partial_result
from storage.output import ScoresOutput
from tasks.compare import compare_scores
from tasks.score import score_model
from tasks.step import StepContext
from tasks.train import train_model
from wsd_core.errors import GlossflowError, InputError
from wsd_core.settings import TrainSettings


@flow(name="trial", flow_run_name="trial {name}", persist_result=False)
@track_flow_run
def run_trial(
    workspace: str, dataset: str, settings: dict[str, Any], name: str, scored: bool = True, refresh: bool = False
) -> Result:
    """Train one combination of settings on a dataset, and score it. Other flows start this one."""
    context, train_settings = create_step_context(refresh=refresh), TrainSettings(**settings)
    dataset_output = context.open_dataset(dataset)
    validate_machine([train_settings])
    model = train_model(context, dataset_output, train_settings)
    with attach_partial_result(result := Result(dataset_output, model)):
        return replace(
            result, scores=score_model(context, model, dataset_output, train_settings.device) if scored else None
        )


@flow(name="evaluate", flow_run_name="evaluate", persist_result=False)
@track_flow_run
def evaluate_model(
    workspace: str, model: str, dataset: str, device: str = "auto", refresh: bool = False
) -> ScoresOutput:
    """Run the model for a deployed `score`, which starts this flow."""
    context = create_step_context(refresh=refresh)
    return score_model(context, context.open_model(model), context.open_dataset(dataset), device)


def run_grid(context: StepContext, build_result: Result, recipe: Recipe, title: str, *, scored: bool) -> Result:
    """Run a trial for each of `recipe.trainings`. A failed trial does not stop the others."""
    varied = [name for name in GRID_SETTINGS if len({getattr(settings, name) for settings in recipe.trainings}) > 1]
    shared = {"workspace": context.workspace.location, "dataset": build_result.dataset.folder}
    labels, calls = [], {}
    for settings in recipe.trainings:
        labels.append(label := ", ".join(f"{name} {getattr(settings, name)}" for name in varied))
        run_name = f"{title}, {label}" if label else title
        options = {"settings": asdict(settings), "name": run_name, "scored": scored, "refresh": context.refresh}
        calls[f"trial {run_name}"] = {**shared, **options}
    executor = create_executor(context, recipe.schedule.wait_minutes)
    outcomes = dict(zip(labels, executor.run_flows(run_trial, calls).values(), strict=True))
    if varied:
        return _combine_trials(context, build_result, outcomes)
    if isinstance(outcome := outcomes[""], GlossflowError):
        raise outcome if isinstance(outcome, UnfinishedError) else UnfinishedError(outcome, build_result)
    return outcome


def _combine_trials(context: StepContext, build_result: Result, outcomes: dict[str, Result | GlossflowError]) -> Result:
    trials, errors = [], {}
    for label, outcome in outcomes.items():
        if isinstance(outcome, GlossflowError):
            errors[label] = outcome.cause if isinstance(outcome, UnfinishedError) else outcome
        elif outcome.model:
            trials.append(Trial(label, outcome.model, outcome.scores))
    result = replace(build_result, trials=tuple(trials))
    if trials:
        best = max(trials, key=_get_dev_score)
        result = replace(result, model=best.model, scores=best.scores)
    scores = [trial.scores for trial in trials if trial.scores and "outcomes.parquet" in trial.scores.manifest.files]
    if len(scores) > 1:
        result = replace(result, comparison=compare_scores(context, result.dataset, scores))
    if errors:
        raise UnfinishedError(_combine_errors(errors, len(outcomes)), result)
    return result


def _get_dev_score(trial: Trial) -> float:
    assert trial.model.details.best
    return trial.model.details.best.score


def _combine_errors(errors: dict[str, GlossflowError], run_count: int) -> GlossflowError:
    error_class = InputError if all(isinstance(error, InputError) for error in errors.values()) else GlossflowError
    causes = dict.fromkeys(map(str, errors.values()))
    return error_class("\n".join([f"{len(errors)} of {run_count} runs failed: {'; '.join(errors)}.", *causes]))
