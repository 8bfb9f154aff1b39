"""The output of lexicon readers: one row per lemma, gloss and example, in the source's original spelling."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

import pandas as pd

from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_ids
from wsd_core.tables import build_table_from_rows

MAX_ENTRIES = 5_000_000
MAX_TEXT_LENGTH = 10_000
_TEXT_NAMES = {"source_lemma": "lemma", "source_gloss": "gloss", "source_context": "example"}


class Defect(StrEnum):
    """A problem that only the source's reader can detect. The cleaning step decides how it is handled."""

    NONE = ""
    GLOSS_CUT_OFF = "gloss_cut_off"
    CONTEXT_CUT_OFF = "context_cut_off"
    UNREADABLE = "unreadable"
    AMBIGUOUS_SLOT = "ambiguous_slot"
    NOT_LEXICALIZED = "not_lexicalized"
    SEVERAL_SENSES = "several_senses"
    LABELLED_FALSE = "labelled_false"


class Entry(NamedTuple):
    source_ref: str
    """The entry's location in the source: a row number or a sense key."""
    source_lemma: str
    pos: str
    source_gloss: str
    source_context: str = ""
    """Empty for a sense without an example."""
    forms: str = ""
    """Irregular forms of the lemma that the source lists, separated by "|"."""
    defect: str = Defect.NONE
    template: str = ""
    """The original example, if it has a slot instead of the target."""
    slot_start: int = 0
    slot_end: int = 0
    """The span of the word that filled the slot, in `source_context`."""
    given_split: str = ""
    """The split that the source assigns: train, dev, test, or empty."""


@dataclass(frozen=True, kw_only=True)
class Credit:
    name: str
    licence: str = "not stated"
    note: str = ""
    """A caveat that is displayed with scores on this data."""


class Lexicon(NamedTuple):
    """The return value of a lexicon reader."""

    entries: Iterable[Entry] | pd.DataFrame
    """A table has the fields of `Entry` as columns, and may omit those with a default."""
    credit: Credit
    language: str | None = None


def require_unique_names(source_names: list[str]) -> None:
    name, count = Counter(source_names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} sources are called {name!r}. Set a unique `name` for each in the recipe.")


def _check_lengths(entry: Entry, source: str) -> Entry:
    """Return `entry`, or raise InputError if its lemma, gloss or example is longer than MAX_TEXT_LENGTH."""
    for field, name in _TEXT_NAMES.items():
        if (length := len(getattr(entry, field))) > MAX_TEXT_LENGTH:
            raise InputError(
                f"{source}, {entry.source_ref[:100]}: the {name} has {length:,} characters, "
                f"and the limit is {MAX_TEXT_LENGTH:,}. Shorten it or remove the entry."
            )
    return entry


def build_entries_table(entries: Iterable[Entry] | pd.DataFrame, source: str) -> pd.DataFrame:
    """Return `entries` as a table with `source` and `entry_id`. The first-sense baseline relies on their order."""
    dtypes = {name: "int32" if name.startswith("slot_") else "str" for name in Entry._fields}
    if not isinstance(entries, pd.DataFrame):
        entries = build_table_from_rows(
            islice((_check_lengths(entry, source) for entry in entries), MAX_ENTRIES + 1), dtypes
        )
    missing_columns = {name: default for name, default in Entry._field_defaults.items() if name not in entries}
    table = entries.assign(**missing_columns)[list(dtypes)].astype(dtypes).assign(source=source)
    if len(table) > MAX_ENTRIES:
        raise InputError(f"{source} has more than {MAX_ENTRIES:,} entries, which is the limit.")
    for column in _TEXT_NAMES:
        if (is_too_long := table[column].str.len() > MAX_TEXT_LENGTH).any():
            _check_lengths(Entry(*table.loc[is_too_long, list(dtypes)].iloc[0]), source)
    content = table[["source", "source_lemma", "pos", "source_gloss", "source_context"]]
    ids = compute_content_ids(content.assign(repeat=0))
    if (is_duplicate := ids.duplicated()).any():
        occurrence_index = ids[is_duplicate].groupby(ids[is_duplicate]).cumcount() + 1
        ids[is_duplicate] = compute_content_ids(content[is_duplicate].assign(repeat=occurrence_index))
    return table.assign(entry_id=ids)
