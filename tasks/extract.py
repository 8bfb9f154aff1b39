"""The step `extract`."""

from dataclasses import asdict
from pathlib import Path

from storage import schemas
from storage.files import compute_digest, open_snapshot
from storage.manifest import OutputMetadata, Source
from storage.output import Output
from storage.tables import write_table
from tasks.step import StepContext, create_spec, define_task, get_versions
from wsd_core import sources
from wsd_core.languages import language_of, parse_language_code
from wsd_core.settings import AlignSettings, SourceSettings

NAME = "extract"


@define_task(NAME)
def extract_entries(
    context: StepContext, source: SourceSettings, language_tag: str | None, align_settings: AlignSettings
) -> Output:
    """Read a lexicon into a table of entries. If `language_tag` is None, the file must name its language."""
    source_format = sources.FORMATS[source.format]
    # A table's reader asks the aligner where one example of a cell ends and the next begins.
    language = language_of(language_tag, align_settings.lemmatiser, align_settings.database) if language_tag else None
    versions = get_versions(*source_format.libraries)
    versions |= language.grammar.versions if language and source_format.is_table else {}
    with open_snapshot(source.path or sources.get_installed_path(source.format)) as file:

        def write_entries(directory: Path) -> OutputMetadata:
            entries, credit, lexicon_language = sources.read_lexicon(file, source, language)
            write_table(entries, schemas.ENTRIES, directory, "entries")
            return OutputMetadata(
                language=parse_language_code(str(lexicon_language)),
                language_tag=language_tag or lexicon_language,
                sources=[Source(**asdict(credit), unread_sheets=sources.find_unread_sheets(file, source))],
                counts={"entries": len(entries)},
            )

        key_fields = asdict(source) | {"path": file.name, "language": language_tag}
        spec = create_spec(NAME, __name__, {"lexicon": compute_digest(file)}, key_fields, versions)
        return context.get_or_compute_output(spec, write_entries, Output)
