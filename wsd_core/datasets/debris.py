"""Removal of stray punctuation, truncated clauses and embedded examples from a dictionary's texts."""

import re
from collections.abc import Container

from wsd_core.languages.language import Language

_STRAY_MARKS = re.compile(r":-(?![()])|\{\s*\}|\(\s*\)|\[\s*\]|(?<!:-)\((?![^)]*\))|\{(?![^}]*\})|^[)}]")
_CONTROL_CHARACTER = re.compile("[\x00-\x1f]")
_VERSE_BREAK = re.compile(r"(?<=[\u0621-\u064a])\s*\*\s*(?=[\u0621-\u064a])")
# A fast prefilter: every match of the three patterns above contains one of these characters.
_ANY_MARK = re.compile(r"[:{}()\[*\x00-\x1f]")
_EDGE_CHARACTERS = " :;,،؛•*/|"
_LIST_DASH = re.compile(r"^(?:[،,]\s*)?-\s|(?:[،,]\s*|\s)-$")
_CLAUSE = re.compile(r"(?:\be\.g\.|[^.;؛:])+[.;؛:]*")
_EXAMPLE_PREFIX = re.compile(r"^\W*(?:e\.g|for example|as in|مثل|نحو|يقال)\b")
_COMPLETE_CLAUSES = re.compile(r".*[,،;؛.]")


def strip_marks(text: str) -> str:
    """Return `text` without stray punctuation. No word is removed, because `map_span` relies on word indices."""
    if _ANY_MARK.search(text):
        text = _STRAY_MARKS.sub(" ", _VERSE_BREAK.sub("، ", _CONTROL_CHARACTER.sub(" ", text)))
    text = " ".join(text.split())
    text = (_LIST_DASH.sub("", text) if "-" in text else text).strip(_EDGE_CHARACTERS)
    if text[:1] + text[-1:] in ('""', "«»", "“”", "{}") and not re.search('["«»“”{}]', text[1:-1]):
        text = text[1:-1].strip(_EDGE_CHARACTERS)
    return text


def drop_truncated_clause(gloss: str) -> str:
    """Return a truncated `gloss` up to its last clause boundary, or "" if it has none."""
    match = _COMPLETE_CLAUSES.match(gloss)
    text = match[0] if match else ""
    return re.sub(r"\([^)]*$", "", text).strip(_EDGE_CHARACTERS + ".")


def remove_example_clauses(gloss: str, example_keys: Container[str], language: Language) -> str:
    """Return `gloss` without the clauses, except the first, whose key is in `example_keys`."""
    first_clause, *later_clauses = _CLAUSE.findall(gloss)
    kept_clauses = [
        clause for clause in later_clauses if language.compute_key(_EXAMPLE_PREFIX.sub("", clause)) not in example_keys
    ]
    return (
        "".join([first_clause, *kept_clauses]).strip(_EDGE_CHARACTERS)
        if len(kept_clauses) < len(later_clauses)
        else gloss
    )
