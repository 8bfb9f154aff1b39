"""The step `clean`."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from storage import schemas
from storage.manifest import Manifest, OutputMetadata
from storage.output import Output
from storage.tables import read_table, write_in_background, write_table
from tasks.step import StepContext, create_spec, define_task, get_versions
from wsd_core.datasets.clean import clean
from wsd_core.datasets.pairs import check_size_limits
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_id
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.settings import CleanSettings
from wsd_core.sources.entries import require_unique_names

NAME = "clean"


@define_task(NAME)
def clean_entries(context: StepContext, extracted: list[Output], settings: CleanSettings) -> Output:
    """Clean the entries of all sources, and list their senses."""
    manifests = [output.manifest for output in extracted]
    language = manifests[0].language

    def write_entries(directory: Path) -> OutputMetadata:
        _require_compatible_sources(manifests)
        tables = (read_table(output, "entries") for output in extracted)
        entries, senses, rejects = clean(pd.concat(tables), get_language_without_lemmatiser(language), settings)
        with write_in_background() as submit:
            submit(write_table, entries, schemas.CLEAN_ENTRIES, directory, "entries")
            submit(write_table, senses, schemas.SENSES, directory, "senses")
            submit(write_table, rejects, schemas.REJECTS, directory, "rejects")
            check_size_limits(entries.loc[entries["context"] != "", ["lemma", "pos", "context"]], senses)
        return OutputMetadata(
            language=language,
            language_tag=manifests[0].language_tag,
            sources=[source for manifest in manifests for source in manifest.sources],
            earlier_steps=[manifest.spec for manifest in manifests],
            counts={"kept": len(entries), "rejected": len(rejects), "senses": len(senses)},
        )

    inputs = {"entries": compute_content_id(*(output.digest for output in extracted))}
    # Arramooz tells an Arabic word without a hamza from a misspelling.
    versions = get_versions("arramooz-pysqlite") if language == "ar" else {}
    spec = create_spec(NAME, __name__, inputs, asdict(settings), versions)
    return context.get_or_compute_output(spec, write_entries, Output)


def _require_compatible_sources(manifests: list[Manifest]) -> None:
    require_unique_names([source.name for manifest in manifests for source in manifest.sources])
    if len({manifest.language for manifest in manifests}) > 1:
        languages = ", ".join(f"{manifest.sources[0].name} in {manifest.language}" for manifest in manifests)
        raise InputError(f"A recipe's sources must have one language, and these have several: {languages}.")
