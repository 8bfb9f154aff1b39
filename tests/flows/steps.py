"""Run a recipe's steps without a Prefect server, for tests of what the steps compute and cache."""

import uuid
from contextlib import contextmanager
from unittest.mock import patch

from prefect import Task

from flows.dataset_pipeline import build_dataset
from flows.recipes.loading import load_recipe
from flows.recipes.plan import create_plan
from flows.result import Result
from storage.leases import acquire_lease
from storage.workspace import Workspace
from tasks.cancellation import Cancellation
from tasks.paraphrase import paraphrase_dataset
from tasks.progress import ProgressReporter
from tasks.score import score_model
from tasks.step import StepContext
from tasks.train import train_model


class _LogOnlyReporter(ProgressReporter):
    def create_artifact(self, **fields):
        return None


def _call_task_function(task, quoted_context, *arguments):
    return task.fn(quoted_context.unquote(), *arguments)


@contextmanager
def open_step_context(workspace):
    """Yield a StepContext for the location `workspace`. Inside it, each task is a plain function call."""
    run_id, cancellation = uuid.uuid4(), Cancellation()
    with (
        patch.object(Task, "__call__", _call_task_function),
        patch.dict("os.environ", PREFECT__RUNTIME__TASK_RUN__ID=str(run_id)),
        acquire_lease(Workspace(workspace), str(run_id)) as lease,
    ):
        yield StepContext(lease.workspace, False, lease, _LogOnlyReporter(run_id, cancellation), cancellation)


def run_build_steps(recipe, workspace, *overrides):
    """Return the dataset of `recipe`."""
    plan = create_plan(load_recipe(str(recipe), overrides))
    with open_step_context(workspace) as context:
        dataset = build_dataset(context, plan)
        if plan.recipe.paraphrase:
            return paraphrase_dataset(context, dataset, plan.recipe.paraphrase, plan.recipe.align)
        return dataset


def run_train_steps(recipe, workspace, *overrides):
    """Return a Result with the dataset and the model of `recipe`."""
    dataset = run_build_steps(recipe, workspace, *overrides)
    [settings] = load_recipe(str(recipe), overrides).trainings
    with open_step_context(workspace) as context:
        return Result(dataset, train_model(context, dataset, settings))


def run_score_step(model, dataset, workspace):
    with open_step_context(workspace) as context:
        return score_model(context, model, dataset)


def run_all_steps(recipe, workspace, *overrides):
    """Return a Result with the dataset, the model and the scores of `recipe`."""
    result = run_train_steps(recipe, workspace, *overrides)
    return Result(result.dataset, result.model, run_score_step(result.model, result.dataset, workspace))
