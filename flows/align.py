"""Find lemmas in their contexts. These calls need no Prefect and no workspace."""

from collections.abc import Iterator, Mapping
from functools import partial

from flows.locations import Location
from storage.files import open_local_copy, resolve_location
from wsd_core.align import combine
from wsd_core.align.combine import Alignment
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.languages.language import Language
from wsd_core.languages.typography import is_case_significant
from wsd_core.sheets.reading import read_sheet
from wsd_core.sources.cells import extract_headword, normalise_pos
from wsd_core.sources.uses_table import USES_LAYOUT


def align(
    lemma: str,
    context: str,
    language: str,
    *,
    pos: str = "",
    method: str = "combined",
    lemmatiser: str = "default",
    database: Location | None = None,
) -> Alignment:
    """Return the offsets of `lemma` in `context`, as `start` and `end`, and whether the match is `accepted`.

    Args:
        lemma: The headword, as a lexicon lists it.
        context: The sentence.
        language: A language code, such as "ar".
        pos: The part of speech, such as "NOUN".
        method: "combined", or the name of one matcher.
        lemmatiser: "farahidi" or "camel" for Arabic, "simplemma", or "none".
        database: A database file for the lemmatiser camel.
    """
    if not (isinstance(lemma, str) and isinstance(context, str)):
        raise InputError(f"lemma and context must be str; got {type(lemma).__name__} and {type(context).__name__}.")
    rules = _load_language(language, lemmatiser, database)
    return combine.align(extract_headword(lemma), context, rules, pos=normalise_pos(pos), method=method)


def align_file(
    file: Location,
    language: str,
    *,
    method: str = "combined",
    lemmatiser: str = "default",
    database: Location | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> Iterator[tuple[str, str, Alignment]]:
    """Yield the lemma, context and alignment of each row of the table `file`, in order.

    An invalid row raises InputError before the first result. The other parameters are those of `align` and `build`.
    """
    rules = _load_language(language, lemmatiser, database)
    with open_local_copy(resolve_location(file)) as path:
        _, rows = read_sheet(path, USES_LAYOUT.override_columns(columns or {}), code_page=rules.code_page, sheet=sheet)
        uses = [(row.get_text("lemma"), row.get_text("context"), normalise_pos(row.get_text("pos"))) for row in rows]
    is_case_sensitive = is_case_significant((extract_headword(lemma), context) for lemma, context, _ in uses)
    align_row = partial(combine.align, language=rules, method=method, is_case_significant=is_case_sensitive)
    return ((lemma, context, align_row(extract_headword(lemma), context, pos=pos)) for lemma, context, pos in uses)


def _load_language(code: str, lemmatiser: str, database: Location | None) -> Language:
    if database and lemmatiser != "camel":
        raise InputError(f"database={str(database)!r} requires lemmatiser='camel'; got {lemmatiser!r}.")
    return language_of(code, lemmatiser, resolve_location(database) if database else None)
