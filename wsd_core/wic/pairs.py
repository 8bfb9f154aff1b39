"""The table of word-in-context pairs."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import pandas as pd

from wsd_core.datasets.split import remove_spaces
from wsd_core.errors import InputError
from wsd_core.languages import get_language_without_lemmatiser, language_of
from wsd_core.languages.language import Language
from wsd_core.tables import build_table_from_rows, map_unique_texts
from wsd_core.wic.offsets import SpanResolver
from wsd_core.wic.uses import SIDES, Spans, format_ranges, iterate_uses

MAX_PAIRS = 2_000_000
DISPLAY_COLUMNS = ["pair_id", "lemma", "pos", "context1", "start1", "end1", "context2", "start2", "end2", "label"]
_SIDE_COLUMN_TYPES = {"context": "str", "start": "int32", "end": "int32", "ranges": "str", "language": "str"}
_COLUMN_TYPES = {
    "pair_id": "str",
    "lemma": "str",
    "pos": "str",
    "label": "boolean",
    "split": "str",
    "reason": "str",
    "row": "Int32",
    **{f"{name}{side}": dtype for side in SIDES for name, dtype in _SIDE_COLUMN_TYPES.items()},
}


class Pair(NamedTuple):
    pair_id: str
    lemma: str
    pos: str
    contexts: tuple[str, str]
    spans: tuple[Spans, Spans]
    languages: tuple[str, str]
    label: bool | None
    split: str
    reason: str = ""
    """The reject reason, or "" for a usable pair."""
    row: int | None = None


def build_pair_table(pairs: Iterable[Pair], source: str) -> pd.DataFrame:
    """Return `pairs` as a table. `start` and `end` hold a target's first span, and `ranges` all of several."""

    def flatten_pair(pair: Pair) -> tuple[object, ...]:
        sides = (
            (context, *(spans[0] if spans else (0, 0)), format_ranges(spans) if len(spans) > 1 else "", language)
            for context, spans, language in zip(pair.contexts, pair.spans, pair.languages, strict=True)
        )
        return *pair[:3], pair.label, pair.split, pair.reason, pair.row, *(cell for side in sides for cell in side)

    table = build_table_from_rows(map(flatten_pair, islice(pairs, MAX_PAIRS + 1)), _COLUMN_TYPES).assign(source=source)
    if len(table) > MAX_PAIRS:
        raise InputError(f"{source} has more than {MAX_PAIRS:,} pairs, which is the limit.")
    return table


def compute_sentence_keys(pairs: pd.DataFrame, column: str = "context") -> pd.DataFrame:
    """Return a key column for each side, which ignores punctuation, spacing, case and folded letters in `column`."""
    keys = pd.DataFrame("", index=pairs.index, columns=list(SIDES), dtype="str")
    for side in SIDES:
        for code, texts in pairs[f"{column}{side}"].groupby(pairs[f"language{side}"]):
            keys.loc[texts.index, side] = remove_spaces(
                map_unique_texts(texts, get_language_without_lemmatiser(str(code)).compute_source_key)
            )
    return keys


def find_misplaced_targets(pairs: pd.DataFrame) -> pd.Series:
    """Return True for each pair with offsets that miss its lemma, which is in the language of the first sentence."""
    is_misplaced = pd.Series(False, index=pairs.index)
    for code, rows in pairs.groupby("language1"):
        language = _get_best_language(str(code))
        for side in SIDES:
            same_language = rows[rows[f"language{side}"] == code]
            uses = zip(same_language["lemma"], same_language["pos"], iterate_uses(same_language, side), strict=True)
            flags = [SpanResolver(lemma, text, language, pos).is_misplaced(spans) for lemma, pos, (text, spans) in uses]
            is_misplaced[same_language.index[flags]] = True
    return is_misplaced


def _get_best_language(code: str) -> Language:
    """Return the language with its lemmatiser, or without if it has none, as Chinese in MCL-WiC."""
    try:
        return language_of(code)
    except InputError:
        return get_language_without_lemmatiser(code)


def get_language_pairs(pairs: pd.DataFrame) -> pd.Series:
    return pairs["language1"] + "-" + pairs["language2"]
