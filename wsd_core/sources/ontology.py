"""Reader for `Concepts.csv` of Birzeit University's Arabic Ontology, which has one row per synset."""

from collections.abc import Iterator
from pathlib import Path

from wsd_core.languages.language import Language
from wsd_core.settings import SourceSettings
from wsd_core.sheets.layout import Layout
from wsd_core.sheets.reading import Row, read_sheet
from wsd_core.sources.entries import Credit, Entry, Lexicon
from wsd_core.sources.table import generate_entries

LAYOUT = Layout(
    names={"concept": "conceptId", "lemma": "arabicSynset", "gloss": "gloss", "context": "example"},
    required=("concept", "lemma", "gloss", "context"),
)
_CREDIT = Credit(
    name="arabic-ontology",
    licence="Birzeit University's terms for the Arabic Ontology, which restrict redistribution and mixing",
    note="Most examples of the Arabic Ontology are templates, filled here with one synonym each.",
)


def read(path: Path, source: SourceSettings, language: Language | None) -> Lexicon:
    _, rows = read_sheet(path, LAYOUT.override_columns(source.columns), code_page="cp1256", sheet=source.sheet)
    return Lexicon((entry for row in rows for entry in _parse_concept(row, language)), _CREDIT)


def _parse_concept(row: Row, language: Language | None) -> Iterator[Entry]:
    non_null_cells = {column: [text for text in texts if text.strip() != "NULL"] for column, texts in row.cells.items()}
    return generate_entries(
        row._replace(cells=non_null_cells), row.get_text("concept").strip(), "", language, has_slots=True
    )
