"""The outputs of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from storage.output import ComparisonOutput, DatasetOutput, ModelOutput, ScoresOutput
from wsd_core.errors import GlossflowError
from wsd_core.notebook_html import join_fragments
lazy from flows.summary_html import render_comparison, render_dataset, render_directories, render_parts
lazy from flows.summary_tables import build_score_tables
lazy from wsd_core.translate.round_trip import Cost


@dataclass(frozen=True)
class Trial:
    name: str
    model: ModelOutput
    scores: ScoresOutput | None = None

    @property
    def folders(self) -> dict[str, str]:
        return {output.KIND: output.folder for output in (self.model, self.scores) if output}


@dataclass(frozen=True)
class Result:
    """The outputs of a run. One that the run did not produce is None."""

    dataset: DatasetOutput
    model: ModelOutput | None = None
    scores: ScoresOutput | None = None
    comparison: ComparisonOutput | None = None
    trials: tuple[Trial, ...] = ()
    """One for each combination of a recipe's lists. `model` and `scores` are then those of the best on dev."""
    estimate: Cost | None = None
    """The cost computed by a dry run of paraphrasing."""

    @property
    def folders(self) -> dict[str, str]:
        outputs = (self.dataset, self.model, self.scores, self.comparison)
        return {output.KIND: output.folder for output in outputs if output}

    @property
    def counts(self) -> dict[str, int]:
        return self.dataset.manifest.counts

    def describe_trial(self, trial: Trial) -> str:
        return f"{trial.name} (the best on dev)" if trial.model == self.model else trial.name

    def __repr__(self) -> str:
        trials = f", {len(self.trials)} trials" if self.trials else ""
        return f"<Result with {', '.join(self.folders)}: {self.counts['pairs']:,} pairs{trials}>"

    def _repr_html_(self) -> str:
        fragments = [render_dataset(self.dataset)]
        if self.comparison:
            fragments.append(render_comparison(self.comparison.details.systems))
        elif self.scores:
            fragments.append(render_parts(build_score_tables(self.scores)))
        fragments += [render_directories(trial.folders, self.describe_trial(trial)) for trial in self.trials]
        return join_fragments(*fragments, render_directories(self.folders))


class UnfinishedError(GlossflowError):
    """A step failed with `cause`. The outputs of the steps before it are in `finished`."""

    def __init__(self, cause: GlossflowError, finished: Result) -> None:
        super().__init__(cause, finished)
        self.cause, self.finished = cause, finished

    def __str__(self) -> str:
        lines = (f"The {kind} directory is still there: {path}" for kind, path in self.finished.folders.items())
        return "\n".join([str(self.cause), *lines])


@contextmanager
def attach_partial_result(finished: Result) -> Iterator[None]:
    """Turn a GlossflowError into an UnfinishedError that carries `finished`."""
    try:
        yield
    except GlossflowError as error:
        raise UnfinishedError(error, finished) from error
