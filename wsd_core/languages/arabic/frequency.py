"""Corpus frequencies of Arabic lemmas, from the list that comes with Arramooz."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import cache
from typing import NamedTuple

from wsd_core.languages.arabic.lemmatisers import get_arramooz_database_path, load_arramooz_plurals
from wsd_core.languages.arabic.spelling import Word, has_spelling_conflict, normalise, parse_word

_PLURAL_SHARE = 0.2
_ALEFS = str.maketrans("أإآ", "ااا")


class ListedLemma(NamedTuple):
    vocalised: str
    word_class: str
    """Such as "verb", "noun", "adj" or "noun_prop"."""
    frequency: int


def fold_alefs(text: str) -> str:
    return text.translate(_ALEFS)


def find_lemmas(spelling: str) -> list[ListedLemma]:
    """Return the listed lemmas with this undiacritised `spelling`, whatever the hamza on an alef."""
    return _load_frequency_list().get(fold_alefs(spelling), [])


def find_broken_plurals(spelling: str, excluded_singular: str) -> list[ListedLemma]:
    """Return the broken plurals with this undiacritised `spelling`, each with a share of its singular's frequency."""
    return [
        ListedLemma(plural, "noun", int(_PLURAL_SHARE * get_frequency(parse_word(singular), "NOUN")))
        for singular, plural in _index_broken_plurals().get(spelling, ())
        if normalise(singular) != excluded_singular
    ]


@cache
def _index_broken_plurals() -> dict[str, list[tuple[str, str]]]:
    index = defaultdict(list)
    for pairs in load_arramooz_plurals().values():
        for singular, plural in pairs:
            index[normalise(plural)].append((singular, plural))
    return dict(index)


def get_frequency(lemma: Word, pos: str) -> int:
    """Return the summed frequency of the lemmas that agree with `lemma`'s diacritics and `pos`, which may be ""."""
    return sum(
        listed.frequency
        for listed in find_lemmas(lemma.plain)
        if (not pos or (listed.word_class == "verb") == (pos == "VERB"))
        and not has_spelling_conflict(parse_word(listed.vocalised), lemma)
    )


@cache
def _load_frequency_list() -> dict[str, list[ListedLemma]]:
    lemmas = defaultdict(list)
    path = get_arramooz_database_path().with_name("wordfreq.sqlite")
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        for spelling, *fields in database.execute("SELECT unvocalized, vocalized, word_type, freq FROM wordfreq"):
            lemmas[fold_alefs(spelling)].append(ListedLemma(*fields))
    return dict(lemmas)
