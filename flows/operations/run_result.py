"""The outcome of a deployed run, as it reaches the process that waits for it on another machine."""

from typing import Any

from pydantic import BaseModel

from flows.result import Result, Trial, UnfinishedError
from storage.leases import Lease
from storage.output import Output, open_output
from wsd_core.errors import GlossflowError, InputError
from wsd_core.translate.round_trip import Cost

type Outcome = Result | Output | GlossflowError


class RunResult(BaseModel):
    output: str | None = None
    """The directory of a flow that returns one Output."""
    directories: dict[str, str] = {}
    """Those of a Result by kind, which is partial if `error` is set."""
    trials: dict[str, dict[str, str]] = {}
    estimate: Cost | None = None
    error: str | None = None
    is_input_error: bool = False


def serialize_result(outcome: Outcome) -> RunResult:
    match outcome:
        case Output():
            return RunResult(output=outcome.folder)
        case Result():
            trials = {trial.name: trial.folders for trial in outcome.trials}
            return RunResult(directories=outcome.folders, trials=trials, estimate=outcome.estimate)
        case UnfinishedError():
            error_fields = serialize_result(outcome.cause).model_dump(include={"error", "is_input_error"})
            return serialize_result(outcome.finished).model_copy(update=error_fields)
        case _:
            return RunResult(error=str(outcome), is_input_error=isinstance(outcome, InputError))


def deserialize_result(record: RunResult, lease: Lease | None) -> Outcome:
    """Open the record's directories and add them to `lease`. The run has just verified their files."""

    def open_directory(directory: str) -> Any:
        if lease:
            lease.add_directory(directory)
        return open_output(directory, verify=False)

    def open_directories(directories: dict[str, str]) -> dict[str, Any]:
        return {kind: open_directory(directory) for kind, directory in directories.items()}

    if record.output:
        output: Output = open_directory(record.output)
        return output
    error = (InputError if record.is_input_error else GlossflowError)(record.error)
    if not record.directories:
        return error
    trials = tuple(Trial(name, **open_directories(directories)) for name, directories in record.trials.items())
    result = Result(**open_directories(record.directories), trials=trials, estimate=record.estimate)
    return result if record.error is None else UnfinishedError(error, result)
