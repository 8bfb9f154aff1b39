"""The step `align`."""

from pathlib import Path

from storage import schemas
from storage.decisions import load_decisions
from storage.manifest import OutputMetadata
from storage.output import Output
from storage.tables import read_table, write_in_background, write_table
from tasks.step import StepContext, create_spec, define_task, get_versions
from wsd_core.datasets.targets import find_targets
from wsd_core.hashing import compute_content_id
from wsd_core.languages import language_of
from wsd_core.settings import AlignSettings

NAME = "align"


@define_task(NAME)
def align_examples(context: StepContext, cleaned: Output, settings: AlignSettings) -> Output:
    """Find the target word in each example, applying the workspace's review decisions."""
    language = language_of(cleaned.manifest.language, settings.lemmatiser, settings.database)
    decisions = load_decisions(context.workspace, language.code)

    def write_examples(directory: Path) -> OutputMetadata:
        senses = read_table(cleaned, "senses", ["lemma", "pos", "gloss_key"])
        entries = read_table(cleaned, "entries", where=("context", "!=", ""))
        progress = context.progress.create_callback(NAME, "examples")
        examples, rejects = find_targets(
            entries, senses, language, progress, method=settings.method, decisions=decisions
        )
        with write_in_background() as submit:
            submit(write_table, examples, schemas.EXAMPLES, directory, "examples")
            submit(write_table, rejects, schemas.REJECTS, directory, "rejects")
        return cleaned.derive_metadata({"kept": len(examples), "rejected": len(rejects)})

    spec = create_spec(
        NAME,
        __name__,
        inputs={"entries": cleaned.digest, "decisions": compute_content_id(*sorted(decisions.items()))},
        settings={"method": settings.method, "lemmatiser": language.grammar.lemmatiser},
        versions={**language.grammar.versions, **get_versions("rapidfuzz")},
    )
    return context.get_or_compute_output(spec, write_examples, Output)
