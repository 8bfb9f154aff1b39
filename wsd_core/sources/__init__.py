"""The registry of source formats. To add one, list its reader in `FORMATS` and in `settings.SourceSettings`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.languages.language import Language
from wsd_core.settings import SourceSettings
from wsd_core.sheets.layout import Layout
from wsd_core.sheets.reading import list_unread_sheets, read_sheet
from wsd_core.sources import arabglossbert, arramooz, lmf, ontology, raganato, semcor, table, wic_table, wordnet
from wsd_core.sources.corpus import Corpus
from wsd_core.sources.entries import Credit, Lexicon, build_entries_table

_VALIDATED_ROW_COUNT = 1000
_TABLE_LIBRARIES = ("chardet", "openpyxl", "python-calamine")


@dataclass(frozen=True, kw_only=True)
class Format:
    read: Callable[[Path, SourceSettings, Language | None], Lexicon] | None = None
    """Reads a lexicon. None for published pairs and corpora."""
    read_corpus: Callable[[Path, Path | None], Corpus] | None = None
    """Reads a corpus from its text file and, if the format has one, its gold key file."""
    get_default_path: Callable[[], str] | None = None
    language: str | None = None
    task: str = "gloss"
    layout: Layout | None = None
    """The columns, if the format is a table."""
    libraries: tuple[str, ...] = ()
    """The packages whose version can change the result of reading."""

    @property
    def is_table(self) -> bool:
        return self.layout is not None


FORMATS = {
    "table": Format(read=table.read, layout=table.LAYOUT, libraries=_TABLE_LIBRARIES),
    "arramooz": Format(read=arramooz.read, get_default_path=arramooz.get_default_path, language="ar"),
    "wordnet": Format(read=wordnet.read, get_default_path=wordnet.get_default_path, language="en"),
    "wn-lmf": Format(read=lmf.read),
    "arabic-ontology": Format(read=ontology.read, layout=ontology.LAYOUT, language="ar", libraries=_TABLE_LIBRARIES),
    "arabglossbert": Format(layout=arabglossbert.LAYOUT, language="ar", libraries=_TABLE_LIBRARIES),
    "semcor": Format(read_corpus=semcor.read_corpus, get_default_path=semcor.get_default_path, language="en"),
    "raganato": Format(read_corpus=raganato.read_corpus, language="en"),
    "mcl-wic": Format(task="wic"),
    "wic-table": Format(layout=wic_table.LAYOUT, task="wic", libraries=_TABLE_LIBRARIES),
    "dataset": Format(),
}


class ExtractedLexicon(NamedTuple):
    entries: pd.DataFrame
    credit: Credit
    language: str | None
    """A code, or the tag that the file declares, such as pt-BR."""


def detect_format(file: Path, source: SourceSettings, code_page: str | None) -> str:
    """Return `source.format`, or if that is "auto", the format inferred from the name and header of `file`."""
    if source.format != "auto":
        return source.format
    if file.suffix.lower() in (".data", ".zip") or source.languages:
        return "mcl-wic"
    if file.name.lower().endswith(raganato.SUFFIX) or source.gold:
        return "raganato"
    if file.name.lower().endswith(lmf.SUFFIXES):
        return "wn-lmf"
    if source.columns.keys() & wic_table.LAYOUT.names.keys() - table.LAYOUT.names.keys():
        return "wic-table"
    layouts = {"table": table.LAYOUT.override_columns(source.columns)}
    if not source.columns:
        layouts = {"arabglossbert": arabglossbert.LAYOUT, "arabic-ontology": ontology.LAYOUT} | layouts
    if source.columns.keys() <= wic_table.LAYOUT.names.keys():
        layouts["wic-table"] = wic_table.LAYOUT.override_columns(source.columns)
    # A lexicon may have two examples in a row, so it is tried first. It also comes last, to win a tie in an error.
    matched_layout, rows = read_sheet(
        file, *layouts.values(), layouts["table"], code_page=code_page, sheet=source.sheet
    )
    # Reading validates a row, so a malformed file usually fails here, before a flow starts.
    list(islice(rows, _VALIDATED_ROW_COUNT))
    return next(name for name, layout in layouts.items() if layout is matched_layout)


def read_lexicon(file: Path, source: SourceSettings, language: Language | None) -> ExtractedLexicon:
    source_format = FORMATS[detect_format(file, source, language.code_page if language else None)]
    if not source_format.read:
        raise InputError(f"{file.name} holds finished pairs or a corpus, not a lexicon. Build it with a recipe.")
    language = language or (language_of(source_format.language) if source_format.language else None)
    lexicon = source_format.read(file, source, language)
    credit = apply_credit_overrides(lexicon.credit, source)
    entries = build_entries_table(lexicon.entries, credit.name)
    if entries.empty:
        raise InputError(f"{file.name} has no entries.")
    return ExtractedLexicon(entries, credit, language.code if language else lexicon.language)


def find_unread_sheets(file: Path, source: SourceSettings) -> tuple[str, ...]:
    """Return the names of the non-empty sheets of `file` that the reader of `source.format` skips."""
    layout = FORMATS[source.format].layout
    return list_unread_sheets(file, layout.override_columns(source.columns), source.sheet) if layout else ()


def read_corpus(file: Path, gold_path: Path | None, source: SourceSettings) -> Corpus:
    reader = FORMATS[source.format].read_corpus
    assert reader
    corpus = reader(file, gold_path)
    return corpus._replace(credit=apply_credit_overrides(corpus.credit, source), split=source.split or corpus.split)


def apply_credit_overrides(credit: Credit, source: SourceSettings) -> Credit:
    """Return `credit` with the name and licence of `source`, where those are set."""
    return replace(credit, name=source.name or credit.name, licence=source.licence or credit.licence)


def extract(
    source_format: Any, path: Path | str | None = None, language: Language | None = None, **settings: Any
) -> pd.DataFrame:
    """Return the entries table of the lexicon at `path`, by default the installed copy of `source_format`."""
    file = str(path or get_installed_path(source_format))
    return read_lexicon(Path(file), SourceSettings(format=source_format, path=file, **settings), language).entries


def get_installed_path(source_format: str) -> str:
    get_path = FORMATS[source_format].get_default_path if source_format in FORMATS else None
    if get_path is None:
        raise InputError(f"The format {source_format!r} needs a path.")
    return get_path()
