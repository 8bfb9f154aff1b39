"""The step `adopt`."""

from dataclasses import asdict
from pathlib import Path

from storage import schemas
from storage.datasets import write_benchmark
from storage.details import AlignmentRecord
from storage.files import compute_digest, open_snapshot
from storage.manifest import OutputMetadata, Source
from storage.output import DatasetOutput
from storage.tables import write_table
from tasks.step import StepContext, create_spec, define_task, get_versions
from wsd_core import sources
from wsd_core.datasets import published
from wsd_core.languages import language_of
from wsd_core.settings import AlignSettings, SourceSettings, SplitSettings
from wsd_core.sources import arabglossbert

NAME = "adopt"


@define_task(NAME)
def adopt_pairs(
    context: StepContext, source: SourceSettings, align_settings: AlignSettings, split_settings: SplitSettings
) -> DatasetOutput:
    """Publish a benchmark's own pairs as a dataset."""
    language = language_of("ar", align_settings.lemmatiser, align_settings.database)
    credit = sources.apply_credit_overrides(arabglossbert.CREDIT, source)
    versions = {**language.grammar.versions, **get_versions("rapidfuzz", *sources.FORMATS[source.format].libraries)}
    with open_snapshot(str(source.path)) as file:

        def write_dataset(directory: Path) -> OutputMetadata:
            rows, progress = arabglossbert.read_pairs(file, source), context.progress.create_callback(NAME, "targets")
            pairs, senses = published.build_published_dataset(rows, credit.name, language, split_settings, progress)
            write_table(pairs.iloc[:0].assign(reason=""), schemas.REJECTS, directory, "rejects")
            alignment = AlignmentRecord(method="given", lemmatiser=language.grammar.lemmatiser, versions=versions)
            counts, details = write_benchmark(
                pairs, senses, language, directory, split="published", rejects={}, alignment=alignment
            )
            return OutputMetadata(
                language="ar",
                sources=[Source(**asdict(credit), unread_sheets=sources.find_unread_sheets(file, source))],
                counts=counts | {"entries": len(pairs), "kept": len(pairs), "rejected": 0},
                seed=split_settings.seed,
                details=details.to_dict(),
            )

        key_fields = asdict(source) | {"path": file.name, "dev": split_settings.dev, "seed": split_settings.seed}
        spec = create_spec(NAME, __name__, {"pairs": compute_digest(file)}, key_fields, versions)
        return context.get_or_compute_output(spec, write_dataset, DatasetOutput)
