"""Review decisions, keyed by entry content: they survive moving a row or renaming a file, but not editing the text."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from wsd_core.hashing import compute_content_id
from wsd_core.tables import map_rows

ENTRY_COLUMNS = ["source_lemma", "source_gloss", "source_context"]


class Decision(NamedTuple):
    """A verdict and a target span. Offsets count non-whitespace characters: spreadsheets may change whitespace."""

    accepted: bool
    start: int = 0
    end: int = 0

    @staticmethod
    def from_span(context: str, start: int, end: int) -> Decision:
        """Return a decision that accepts `context[start:end]` as the target."""
        return Decision(True, len(_remove_whitespace(context[:start])), len(_remove_whitespace(context[:end])))

    def resolve_span(self, context: str) -> tuple[int, int]:
        """Return the accepted target's character offsets in `context`."""
        offsets = [match.start() for match in re.finditer(r"\S", context)]
        return offsets[self.start], offsets[self.end - 1] + 1


type Decisions = Mapping[str, Decision]
"""Decisions by the result of `compute_entry_key`."""


def compute_entry_key(lemma: str, gloss: str, context: str) -> str:
    # pos is excluded, as a blank one is inferred from other rows. Spreadsheets upper-case the lemma "true".
    return compute_content_id(*map(_collapse_whitespace, (lemma.lower(), gloss, context)))


def compute_entry_keys(entries: pd.DataFrame) -> pd.Series:
    return map_rows(entries[ENTRY_COLUMNS], compute_entry_key)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _remove_whitespace(text: str) -> str:
    return "".join(text.split())
