"""Sentence boundaries."""

import re
from collections.abc import Iterable

import sentencex  # type: ignore[import-untyped]

_SPACE_AFTER_FULL_WIDTH_STOP = re.compile("(?<=[。！？]) ")


def split_sentences(text: str, language: str) -> list[str]:
    """Return the sentences of `text`, stripped. `language` is an ISO 639 code, and selects the abbreviations."""
    return [stripped for sentence in sentencex.segment(language, text) if (stripped := sentence.strip())]


def join_sentences(sentences: Iterable[str]) -> str:
    """Join with spaces, except after Chinese and Japanese sentence punctuation."""
    return _SPACE_AFTER_FULL_WIDTH_STOP.sub("", " ".join(sentences))
