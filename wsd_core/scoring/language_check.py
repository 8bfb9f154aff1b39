"""Detect a test set whose language differs from the model's training language."""

from collections.abc import Iterable
from typing import TypedDict

import pandas as pd

from wsd_core.languages import get_language_without_lemmatiser, parse_language_code

_UNDETERMINED = "und"


class LanguageMismatch(TypedDict):
    model: str
    data: list[str]
    """The other languages of the test set. "und" is a language that only its script shows to be another."""


def find_language_mismatch(
    model_language: str, data_languages: Iterable[str], lemmas: pd.Series
) -> LanguageMismatch | None:
    """Return the test set's languages other than `model_language`, or None if it has none.

    A table of sentence pairs names no language and is read in the model's, so the script of `lemmas` is checked too.
    """
    language = get_language_without_lemmatiser(model_language)
    other_languages = sorted(set(map(parse_language_code, data_languages)) - {language.code})
    unique_lemmas = lemmas[lemmas != ""].unique()
    if not other_languages and 2 * sum(not language.letter.search(lemma.lower()) for lemma in unique_lemmas) > len(
        unique_lemmas
    ):
        other_languages = [_UNDETERMINED]
    return LanguageMismatch(model=language.code, data=other_languages) if other_languages else None


def describe_language_mismatch(mismatch: LanguageMismatch | None) -> str:
    """Return a warning, or an empty string for None."""
    if not mismatch:
        return ""
    data = "another script" if mismatch["data"] == [_UNDETERMINED] else ", ".join(mismatch["data"])
    return (
        f"The model's language is {mismatch['model']}, and the test set has text in another language ({data}). "
        "These scores measure cross-lingual transfer."
    )
