"""The step `split`."""

from dataclasses import asdict
from pathlib import Path

from storage import schemas
from storage.manifest import OutputMetadata
from storage.output import Output
from storage.tables import read_table, write_table
from tasks.step import StepContext, create_spec, define_task
from wsd_core.datasets.split import split
from wsd_core.settings import SplitSettings

NAME = "split"


@define_task(NAME)
def split_examples(context: StepContext, aligned: Output, settings: SplitSettings) -> Output:
    """Assign each example to train, dev or test."""

    def write_examples(directory: Path) -> OutputMetadata:
        examples, rejects = split(read_table(aligned, "examples"), settings)
        write_table(examples, schemas.SPLIT_EXAMPLES, directory, "examples")
        write_table(rejects, schemas.REJECTS, directory, "rejects")
        return aligned.derive_metadata({"kept": len(examples), "rejected": len(rejects)}, seed=settings.seed)

    spec = create_spec(NAME, __name__, {"examples": aligned.digest}, asdict(settings))
    return context.get_or_compute_output(spec, write_examples, Output)
