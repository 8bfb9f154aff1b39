"""What all steps share: their context, the cache lookup, and the Prefect task around each."""

import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, Concatenate
from uuid import UUID

import pyarrow as pa
from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run
from prefect.states import Completed
from prefect.utilities.annotations import quote

from storage.error_classification import wrap_disk_full_errors
from storage.fingerprint import compute_code_fingerprint
from storage.leases import Lease
from storage.manifest import OutputMetadata, StepSpec
from storage.output import DatasetOutput, ModelOutput, Output, open_dataset, open_model, require_kind
from storage.workspace import Workspace, get_step_directory
from tasks.cancellation import Cancellation
from tasks.progress import ProgressReporter
from tasks.run_logging import log_message
from wsd_core.memory import collect_new_garbage

TASK_RUN_IDS: ContextVar[list[UUID]] = ContextVar("task_run_ids")
"""A caller that sets this to a list gets the id of each task run that starts."""

type OutputWriter = Callable[[Path], OutputMetadata]
"""Write a step's files into an empty directory, and return their metadata."""


@dataclass(frozen=True)
class StepContext:
    workspace: Workspace
    refresh: bool
    """Recompute outputs that are cached."""
    lease: Lease
    progress: ProgressReporter
    cancellation: Cancellation

    def open_dataset(self, directory: str, *, verify: bool = True) -> DatasetOutput:
        """Open a dataset, and protect it from gc until the run ends."""
        self.lease.add_directory(directory)
        return open_dataset(directory, verify=verify)

    def open_model(self, directory: str, *, verify: bool = True) -> ModelOutput:
        """Open a model, and protect it from gc until the run ends."""
        self.lease.add_directory(directory)
        return open_model(directory, verify=verify)

    def get_or_compute_output[OutputT: Output](
        self, spec: StepSpec, write_output: OutputWriter, output_class: type[OutputT]
    ) -> OutputT:
        """Return the cached output of `spec`, or else publish what `write_output` writes."""
        self.lease.add_directory(f"{self.workspace.location}/{get_step_directory(spec)}")
        if not self.refresh and (cached_output := self.workspace.find_output(spec)):
            log_message(f"{spec.step}: cached")
            return require_kind(cached_output, output_class)
        log_message(f"{spec.step}: started")
        start_time = time.monotonic()
        # Freeing memory here keeps a run's peak at one step's, and not the sum of all.
        with collect_new_garbage():
            output = self.workspace.publish_output(spec, write_output, refresh=self.refresh)
        pa.default_memory_pool().release_unused()
        log_message(f"{spec.step}: done in {time.monotonic() - start_time:.1f} s")
        return require_kind(output, output_class)


def create_spec(
    name: str,
    module: str,
    inputs: dict[str, str],
    settings: Mapping[str, Any] | None = None,
    versions: dict[str, str] | None = None,
) -> StepSpec:
    """Return the spec of the step stored as `name`, keyed by the code of `module` and of what that imports."""
    code = compute_code_fingerprint(module)
    return StepSpec(step=name, inputs=inputs, settings=dict(settings or {}), code=code, versions=versions or {})


def define_task[**P, OutputT: Output](
    name: str,
) -> Callable[[Callable[Concatenate[StepContext, P], OutputT]], Callable[Concatenate[StepContext, P], OutputT]]:
    """Return a decorator that runs a step as the Prefect task `name`, in the state Cached if its output is reused."""

    def wrap_step(
        step: Callable[Concatenate[StepContext, P], OutputT],
    ) -> Callable[Concatenate[StepContext, P], OutputT]:
        @task(name=name, task_run_name=name, description=step.__doc__, cache_policy=NO_CACHE, persist_result=False)
        def run_step(context: Any, arguments: Any, keywords: Any) -> Any:
            TASK_RUN_IDS.get([]).append(UUID(task_run.id))
            context.cancellation.raise_if_requested()
            with wrap_disk_full_errors(), context.progress.complete_bars_on_success():
                output = step(context, *arguments, **keywords)
            return Completed(name="Cached", data=output) if output.cached else output

        @wraps(step)
        def call_task(context: StepContext, /, *args: P.args, **kwargs: P.kwargs) -> OutputT:
            result = run_step(quote(context), args, kwargs)
            output: OutputT = result.result() if isinstance(result, State) else result
            return output

        return call_task

    return wrap_step


def get_versions(*distributions: str) -> dict[str, str]:
    return {name: version(name) for name in distributions}
