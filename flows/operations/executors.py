"""Where a flow's child runs execute: in its own process or, if it is deployed, on the workers of the pool gpu."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from prefect import Flow

from flows.operations import GPU
from flows.operations.remote import run_on_workers
from flows.operations.tracking import is_deployed
from flows.recipes.settings import ScheduleSettings
from tasks.run_logging import log_message
from tasks.step import StepContext
from wsd_core.errors import GlossflowError

type ParametersByName = Mapping[str, Mapping[str, Any]]


class Executor(Protocol):
    def run_flows[ResultT](
        self, flow: Flow[..., ResultT], calls: ParametersByName
    ) -> dict[str, ResultT | GlossflowError]:
        """Run `flow` once for each entry of `calls`, and return each run's result or error under the same name."""


class LocalExecutor:
    def run_flows[ResultT](
        self, flow: Flow[..., ResultT], calls: ParametersByName
    ) -> dict[str, ResultT | GlossflowError]:
        outcomes: dict[str, ResultT | GlossflowError] = {}
        for number, (name, parameters) in enumerate(calls.items(), start=1):
            log_message(f"Run {number} of {len(calls)}: {name}")
            try:
                outcomes[name] = flow(**parameters)
            except GlossflowError as error:
                outcomes[name] = error
                log_message(f"Run {number} of {len(calls)} failed")
        return outcomes


@dataclass(frozen=True)
class DeploymentExecutor:
    context: StepContext
    wait_minutes: float

    def run_flows[ResultT](
        self, flow: Flow[..., ResultT], calls: ParametersByName
    ) -> dict[str, ResultT | GlossflowError]:
        with self.context.progress.complete_bars_on_success():
            return run_on_workers(
                f"{flow.name}/{GPU}",
                calls,
                context=self.context,
                wait_minutes=self.wait_minutes,
                progress=self.context.progress.create_callback(flow.name, "runs"),
            )


def create_executor(context: StepContext, wait_minutes: float = ScheduleSettings.wait_minutes) -> Executor:
    return DeploymentExecutor(context, wait_minutes) if is_deployed() else LocalExecutor()


def require_success[ResultT](outcomes: Mapping[str, ResultT | GlossflowError]) -> list[ResultT]:
    """Return the results in `outcomes`, or raise the first error."""
    results = []
    for outcome in outcomes.values():
        if isinstance(outcome, GlossflowError):
            raise outcome
        results.append(outcome)
    return results
