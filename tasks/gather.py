"""The step `gather`."""

import shutil
from pathlib import Path

from storage.files import get_filesystem
from storage.manifest import OutputMetadata
from storage.output import Output
from tasks.prediction import ANSWERS_FILE
from tasks.step import StepContext, create_spec, define_task
from wsd_core.hashing import compute_content_id

NAME = "gather"


@define_task(NAME)
def gather_answers(context: StepContext, shards: Output, shard_answers: list[Output]) -> Output:
    """Concatenate the answers of all shards, in order."""

    def write_answers(directory: Path) -> OutputMetadata:
        with (directory / ANSWERS_FILE).open("wb") as destination:
            for answers in shard_answers:
                fs, path = get_filesystem(answers.folder)
                with fs.open(f"{path}/{ANSWERS_FILE}") as source:
                    shutil.copyfileobj(source, destination)
        return shards.derive_metadata(shards.manifest.counts)

    spec = create_spec(NAME, __name__, {"answers": compute_content_id(*(answers.digest for answers in shard_answers))})
    return context.get_or_compute_output(spec, write_answers, Output)
