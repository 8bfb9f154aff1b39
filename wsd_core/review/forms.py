"""Row ids, target marking and answer parsing, shared by the doubtful-target sheet and the sample sheet."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_id
from wsd_core.sheets.layout import Layout, normalise_name
from wsd_core.sheets.reading import MAX_LINE_LENGTH, Row
from wsd_core.sheets.writing import MarkedText

_MAX_REPORTED_ERRORS = 10


def create_layout(*columns: str) -> Layout:
    names = {column: column for column in ("id", *columns)}
    error_hint = "Use a sheet from `review export`."
    return Layout(
        names=names, required=tuple(names), max_cell_length=MAX_LINE_LENGTH, allows_mojibake=True, error_hint=error_hint
    )


def mark_target(context: str, start: Any, end: Any) -> MarkedText | str:
    """Return `context` with the span from `start` to `end` marked, or unchanged if the span is missing or empty."""
    if pd.isna(start) or start == end:
        return context
    return MarkedText(context[: int(start)], context[int(start) : int(end)], context[int(end) :])


def create_row_id(language: str, key: str, *displayed_cells: object) -> str:
    """Return an id that ends in a checksum of `displayed_cells`, so that an import can detect edits to them."""
    return f"{language}-{key}-{_compute_checksum(*displayed_cells)}"


def parse_row_id(row: Row) -> tuple[str, str]:
    """Return the language code and the content key in the id of `row`."""
    match = re.fullmatch("([a-z]{2,3})-([0-9a-f]{20})-[0-9a-f]{4}", row.get_text("id").strip())
    if not match:
        raise InputError(f"{row} has the id {row.get_text('id')!r}, which `review export` did not write.")
    return match[1], match[2]


def is_unmodified(row: Row, *cells: object) -> bool:
    """Return True if `cells` match the checksum in the id of `row`."""
    return row.get_text("id").strip().endswith(_compute_checksum(*cells))


def _compute_checksum(*cells: object) -> str:
    # CSV export escapes formula-like text with a leading apostrophe.
    return compute_content_id(*("".join(str(cell).split()).lstrip("'") for cell in cells))[:4]


def parse_answer(row: Row, column: str, answers: Mapping[bool, str]) -> bool | None:
    """Return the key of `answers` whose space-separated words include the cell, or None if the cell is blank."""
    text = row.get_text(column).strip()
    matching_answers = [
        answer for answer, words in answers.items() if normalise_name(text) in map(normalise_name, words.split())
    ]
    if text and not matching_answers:
        choices = " or ".join(words.split()[0] for words in answers.values())
        raise InputError(f"{row} has {text!r} under {column}. Write {choices}, or leave it blank.")
    return matching_answers[0] if text else None


def process_rows(rows: Iterable[Row], process_row: Callable[[Row], None]) -> None:
    """Call `process_row` on all `rows`, then raise one `InputError` that lists the errors, if there were any."""
    errors = []
    for row in rows:
        try:
            process_row(row)
        except InputError as error:
            errors.append(str(error))
    if errors:
        if (omitted_count := len(errors) - _MAX_REPORTED_ERRORS) > 0:
            errors[_MAX_REPORTED_ERRORS:] = [f"And {omitted_count:,} more rows."]
        raise InputError("\n".join([*errors, "Nothing was imported."]))
