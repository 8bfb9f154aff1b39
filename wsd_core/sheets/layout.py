"""The expected columns of a table, and their matching against a header row."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from wsd_core.errors import InputError
from wsd_core.languages.arabic.spelling import fold, normalise

MAX_ROWS_ABOVE_HEADER = 20
MAX_CELL_LENGTH = 10_000
_MAX_NAME_LENGTH = 100


@lru_cache(maxsize=2**16)
def normalise_name(name: str) -> str:
    """Return the comparison key of `name`: equal for "Head_word:" and "headword", and for المثال and مثال."""
    return re.sub(r"\bال|[\W_]", "", fold(normalise(name)))


@lru_cache(maxsize=2**10)
def _list_name_variants(name: str) -> set[str]:
    """Return the keys of `name` with and without a bracketed note, number or plural s, and of A and B in "A / B"."""
    alternatives = (re.sub(r"[(\[].*", "", alternative) for alternative in [name, *name.split("/")])
    return {re.sub(r"s?\d*$", "", normalise_name(alternative)) for alternative in alternatives} | {normalise_name(name)}


class _HeaderIndex(NamedTuple):
    """A header's column indices under three kinds of key, from the strictest to the loosest."""

    by_name: dict[str, list[int]]
    by_unnumbered_name: dict[str, list[int]]
    by_variant: dict[str, list[int]]

    def find_columns(self, names: str, excluded: Collection[int] = ()) -> list[int]:
        """Return the indices of the columns that have one of the space-separated `names`, except `excluded`."""
        keys = set(map(normalise_name, names.split()))
        for indices_by_key in (self.by_unnumbered_name, self.by_variant):
            if indices := {index for key in keys for index in indices_by_key.get(key, ()) if index not in excluded}:
                return sorted(indices)
        return []


@lru_cache(maxsize=4)
def _index_header(header: tuple[str, ...]) -> _HeaderIndex:
    header_index = _HeaderIndex(defaultdict(list), defaultdict(list), defaultdict(list))
    for index, cell in enumerate(header):
        if 0 < len(cell) < _MAX_NAME_LENGTH:
            header_index.by_name[normalise_name(cell)].append(index)
            header_index.by_unnumbered_name[re.sub(r"\d+$", "", normalise_name(cell))].append(index)
            for variant in _list_name_variants(cell):
                header_index.by_variant[variant].append(index)
    return header_index


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The columns that a reader expects, and the header names that identify them."""

    names: Mapping[str, str]
    """The space-separated header names of each column."""
    fallback_names: Mapping[str, str] = field(default_factory=dict)
    """Header names that are tried only if none of `names` matches."""
    required: tuple[str, ...]
    repeatable: tuple[str, ...] = ()
    """Columns that may be repeated, as in "example 1" and "example 2"."""
    overrides: Mapping[str, str] = field(default_factory=dict)
    """The header name that the user specified for a column, or "" to ignore the column."""
    max_cell_length: int = MAX_CELL_LENGTH
    allows_mojibake: bool = False
    error_hint: str = "Name the column with {}."
    """Appended to a header error. `{}` is replaced by the --column options that would resolve it."""

    def override_columns(self, overrides: Mapping[str, str]) -> Layout:
        """Return a copy that reads each column in `overrides` from the header name that it maps to."""
        columns = {}
        for column, name in overrides.items():
            matching_columns = [
                canonical_name
                for canonical_name, aliases in self.names.items()
                if column.lower() in (canonical_name, *aliases.split())
            ]
            if not matching_columns:
                raise InputError(f"Unknown column {column!r}. Choose from: {', '.join(self.names)}.")
            columns[matching_columns[0]] = name
        return replace(self, overrides=columns)

    def match_columns(self, header: Sequence[str]) -> dict[str, list[int]]:
        """Return the indices in `header` of each column that it contains."""
        header_index, indices_by_column = _index_header(tuple(header)), {}
        for column, name in self.overrides.items():
            candidates = header_index.by_name.get(normalise_name(name), []) if name else []
            indices_by_column[column] = [index for index in candidates if header[index].strip() == name] or candidates
        overridden_indices = {index for indices in indices_by_column.values() for index in indices}
        for column in self.names.keys() - self.overrides.keys():
            indices = header_index.find_columns(self.names[column], overridden_indices)
            indices_by_column[column] = indices or header_index.find_columns(
                self.fallback_names.get(column, ""), overridden_indices
            )
        return {column: indices_by_column[column] for column in self.names if indices_by_column[column]}

    def find_missing_columns(self, header: Sequence[str]) -> list[str]:
        """Return the required and overridden columns that `header` lacks."""
        indices_by_column = self.match_columns(header)
        required_columns = dict.fromkeys([*self.required, *(column for column, name in self.overrides.items() if name)])
        return [column for column in required_columns if column not in indices_by_column]

    def resolve_columns(self, header: Sequence[str], filename: str) -> dict[str, list[int]]:
        """Return `match_columns(header)`. Raises `InputError` if a column matches several headers ambiguously."""
        indices_by_column = self.match_columns(header)
        # If the header has "definition 2", then "example 2" belongs to it and not to the first definition.
        gloss_indices = _index_header(tuple(header)).find_columns(self._get_all_names("gloss"))
        has_numbered_glosses = len(gloss_indices) > 1 and any(
            re.search(r"\d", header[index]) for index in gloss_indices
        )
        for column, indices in indices_by_column.items():
            names = [header[index] for index in indices]
            is_series = column in self.repeatable and sum(not re.search(r"\d\W*$", name) for name in names) <= 1
            if len(indices) > 1 and (has_numbered_glosses or not is_series):
                raise InputError(
                    f"{filename} has several columns for the {column}: {' and '.join(map(repr, names[:5]))}. "
                    + ("If they are different senses, put each in a separate row. " if has_numbered_glosses else "")
                    + self.error_hint.format(f"--column {column}=NAME")
                )
        return indices_by_column

    def count_exact_matches(self, header: Sequence[str]) -> int:
        """Count the required columns that `header` names without an added number, plural or remark."""
        by_name = _index_header(tuple(header)).by_name
        names = (
            self.overrides.get(column, "").replace(" ", "") or self._get_all_names(column) for column in self.required
        )
        return sum(any(normalise_name(name) in by_name for name in column_names.split()) for column_names in names)

    def _get_all_names(self, column: str) -> str:
        return f"{self.names.get(column, '')} {self.fallback_names.get(column, '')}"
