"""Arabic morphological analysers. Each is loaded on first use, and caches its result for each word."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache, partial
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from wsd_core.errors import InputError
from wsd_core.languages.arabic.spelling import normalise


class WordClass(Enum):
    PAST = auto()
    """A verb in the citation form: third person masculine singular, past tense, active."""
    VERB = auto()
    IMPERATIVE = auto()
    NOUN = auto()
    ADJECTIVE = auto()
    """An adjective or a noun for a person. Both have a feminine."""
    DERIVED = auto()
    """A noun that a derivational pattern allows, attested or not."""
    PROPER_NOUN = auto()
    PARTICLE = auto()


class Analysis(NamedTuple):
    word: str
    """The word with the diacritics of this analysis."""
    lemma: str
    word_class: WordClass


@dataclass(frozen=True, eq=False)
class Lemmatiser:
    name: str
    versions: Mapping[str, str]
    analyse: Callable[[str], frozenset[Analysis]]
    """Return the analyses of an undiacritised word."""
    get_plurals: Callable[[str], Iterable[tuple[str, str]]] = lambda lemma: ()
    """Return the listed (singular, broken plural) pairs of an undiacritised lemma."""


def get_arramooz_database_path() -> Path:
    return Path(str(distribution("arramooz-pysqlite").locate_file("arramooz/data/arabicdictionary.sqlite")))


def build_null_lemmatiser() -> Lemmatiser:
    return Lemmatiser("none", {}, lambda word: frozenset())


def build_farahidi_lemmatiser() -> Lemmatiser:
    """Return farahidi with Arramooz's broken plurals, because it lacks common ones such as مكاتب and زملاء."""
    versions = {name: version(name) for name in ("farahidi", "arramooz-pysqlite")}
    return Lemmatiser(
        "farahidi", versions, _analyse_with_farahidi, lambda lemma: load_arramooz_plurals().get(lemma, ())
    )


_WORD_CLASS_BY_NOUN_TYPE = {
    "اسم علم": WordClass.PROPER_NOUN,
    **dict.fromkeys(("اسم جامد", "مصدر أصلي", "مصدر صناعي"), WordClass.NOUN),
    **dict.fromkeys(
        ("اسم فاعل", "اسم مفعول", "صفة مشبهة", "مبالغة اسم الفاعل", "نسبة", "اسم تفضيل"), WordClass.ADJECTIVE
    ),
}


@cache
def _analyse_with_farahidi(word: str) -> frozenset[Analysis]:
    def get_word_class(analysis: Any) -> WordClass:
        if analysis.pos == "اسم":
            return _WORD_CLASS_BY_NOUN_TYPE.get(analysis.type, WordClass.DERIVED)
        if analysis.pos != "فعل":
            return WordClass.PARTICLE
        if analysis.tense == "أمر" or analysis.emphatic:
            return WordClass.IMPERATIVE
        is_citation_form = (analysis.tense, analysis.pronoun, analysis.voice) == ("ماض", "هو", "معلوم")
        return WordClass.PAST if is_citation_form else WordClass.VERB

    # The question particle is rare, and would make أعمال a form of عمال.
    analyses = (
        analysis
        for analysis in _load_farahidi_analyser().analyze(word)
        if not any(clitic.form[:1] == "أ" for clitic in analysis.proclitics)
    )
    return frozenset(Analysis(analysis.diacritized, analysis.lemma, get_word_class(analysis)) for analysis in analyses)


@cache
def _load_farahidi_analyser() -> Any:
    from farahidi import Analyzer

    return Analyzer()


@cache
def load_arramooz_plurals() -> dict[str, list[tuple[str, str]]]:
    query = (
        "SELECT vocalized, broken_plural FROM nouns WHERE broken_plural != '' UNION "
        "SELECT single, vocalized FROM nouns WHERE single != '' AND number = 'جمع تكسير'"
    )
    plurals: dict[str, list[tuple[str, str]]] = defaultdict(list)
    with closing(sqlite3.connect(f"{get_arramooz_database_path().as_uri()}?immutable=1", uri=True)) as database:
        for singular, forms in database.execute(query):
            # The column also holds bare endings, such as "+ات", and remarks after a colon.
            full_forms = (form for form in forms.split(";") if re.fullmatch("[\u0621-\u0652]{3,}", form))
            plurals[normalise(singular)] += [(singular, form) for form in full_forms]
    return plurals


def build_camel_lemmatiser(database: str | None = None) -> Lemmatiser:
    """Return camel-tools' analyser for the file `database`, by default the one that `camel_data` installed."""
    from wsd_core.hashing import compute_file_hash  # Imports pandas, which a language does not otherwise need.

    try:
        versions = {"camel-tools": version("camel-tools")}
    except PackageNotFoundError as error:
        raise InputError("The camel lemmatiser needs camel-tools. In a clone, run: pip install '.[camel]'") from error
    path = Path(database or _get_camel_directory() / "data/morphology_db/calima-msa-r13/morphology.db")
    if not path.is_file():
        advice = "" if database else " Run `camel_data -i morphology-db-msa-r13`, or name a .db file as the database."
        raise InputError(f"The camel lemmatiser's database, {path}, is not there.{advice}")
    with path.open("rb") as file:
        if not file.read(64).lstrip().startswith(b"###DEFINES###"):
            raise InputError(f"{path} is not a camel-tools morphology database.")
    versions["camel database"] = compute_file_hash(path)
    return Lemmatiser("camel", versions, partial(_analyse_with_camel, path.absolute(), versions["camel database"]))


@cache
def _analyse_with_camel(path: Path, digest: str, word: str) -> frozenset[Analysis]:
    analyses = _load_camel_analyser(path, digest).analyze(word)
    return frozenset(
        Analysis(analysis["diac"], analysis["lex"], _get_camel_word_class(analysis)) for analysis in analyses
    )


@lru_cache(maxsize=1)
def _load_camel_analyser(path: Path, digest: str) -> Any:
    """`digest` is only a cache key, so that a changed file at `path` is reloaded."""
    with _use_offline_catalogue():
        from camel_tools.morphology.analyzer import Analyzer
        from camel_tools.morphology.database import MorphologyDB
        from camel_tools.morphology.errors import MorphologyError
    try:
        return Analyzer(MorphologyDB(str(path), "a"))
    except (MorphologyError, ValueError) as error:
        raise InputError(f"{path} is corrupt: {error}.") from error


def _get_camel_directory() -> Path:
    return Path(os.environ.get("CAMELTOOLS_DATA", "~/.camel_tools")).expanduser()


@contextmanager
def _use_offline_catalogue() -> Iterator[None]:
    """Provide an empty data catalogue if there is none, because importing camel-tools would download one."""
    if (_get_camel_directory() / "catalogue.json").exists():
        yield
        return
    original_variables = {name: value for name, value in os.environ.items() if name == "CAMELTOOLS_DATA"}
    with TemporaryDirectory() as directory:
        Path(directory, "catalogue.json").write_text('{"version": "0", "packages": {}, "components": {}}')
        os.environ["CAMELTOOLS_DATA"] = directory
        try:
            yield
        finally:
            del os.environ["CAMELTOOLS_DATA"]
            os.environ.update(original_variables)


def _get_camel_word_class(analysis: dict[str, str]) -> WordClass:
    pos = analysis["pos"]
    if pos.startswith("adj") or (pos == "noun" and analysis.get("rat") == "r"):
        return WordClass.ADJECTIVE
    if pos != "verb":
        return WordClass.NOUN if pos.startswith("noun") else WordClass.PARTICLE
    features = "".join(analysis.get(name, "") for name in ("asp", "per", "gen", "num", "vox"))
    return (
        WordClass.IMPERATIVE if features.startswith("c") else WordClass.PAST if features == "p3msa" else WordClass.VERB
    )
