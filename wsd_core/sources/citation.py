"""The infinitive particle or article that some dictionaries print with a headword: "to paint", "die Bank"."""

import re
from typing import NamedTuple

_INFINITIVE_PARTICLES = {"en": "to", "sv": "att", "nb": "å", "nn": "å", "da": "at", "is": "að", "ro": "a"}
_ARTICLES = {
    "de": "der die das",
    "fr": "le la les l' un une",
    "es": "el la los las",
    "it": "il lo la i gli le l'",
    "pt": "o a os as",
    "ca": "el la els les l'",
    "nl": "de het",
    "sv": "en ett",
    "da": "en et",
    "nb": "en ei et",
}
_POS_BY_MARKER = {
    (code, marker): pos
    for pos, markers_by_language in (("VERB", _INFINITIVE_PARTICLES), ("NOUN", _ARTICLES))
    for code, markers in markers_by_language.items()
    for marker in markers.split()
}
_MARKER_AND_WORD = re.compile(r"(?:\((\w{1,3})\) ?|(\w{1,3}) |([lL]['’]) ?)(\w.*)")
_PREPOSITIONAL_PHRASE = re.compile(r"(?:the|a|an|and|no|some|all|that|this|my|your|his|her|its|their|one['’]s)\b")
_IDIOM = re.compile(
    "to (?:advantage|bits|blame|boot|date|death|excess|hand|heart|order|perfection|pieces|scale|taste|wit)"
)


class CitationForm(NamedTuple):
    word: str
    """The headword without its marker."""
    pos: str
    """The part of speech that the marker implies."""
    may_be_idiom: bool
    """True if the headword has no part of speech and the marker may belong to it, as in "to date"."""


def parse_citation_form(headword: str, pos: str, language_code: str) -> CitationForm | None:
    """Return None if `headword` does not start with a marker that agrees with `pos`, which may be blank."""
    match = _MARKER_AND_WORD.fullmatch(headword)
    if not match:
        return None
    marker, word = (match[1] or match[2] or match[3]).replace("’", "'"), match[4]
    implied_pos = _POS_BY_MARKER.get((language_code, marker.lower()))
    if not implied_pos or pos not in ("", implied_pos) or _PREPOSITIONAL_PHRASE.match(word.lower()):
        return None
    # A capitalised article may be part of a name, as in "La Paz", and "a" is also a preposition.
    is_doubtful = (implied_pos == "NOUN" and not marker.islower()) or (not pos and marker == "a")
    return CitationForm(word, implied_pos, is_doubtful or (not pos and bool(_IDIOM.fullmatch(headword.lower()))))


def is_citation_marker(word: str, language_code: str) -> bool:
    """Return True for the second half of "Bank, die" and "paint, to"."""
    return (language_code, word) in _POS_BY_MARKER or (language_code, word) == ("en", "the")
