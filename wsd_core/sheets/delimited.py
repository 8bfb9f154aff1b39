"""Parsing CSV and other delimited text. Malformed quoting raises an error instead of merging rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from wsd_core.errors import InputError
from wsd_core.sheets.layout import MAX_ROWS_ABOVE_HEADER
from wsd_core.sheets.records import MAX_BYTES, Rows, select_columns

SEPARATORS = ",\t;|؛،"
MAX_HEADER_LENGTH = 1_000_000
_QUOTED_TABS = re.compile(r'(?:(?: *"(?:[^"]|"")*+"|[^"\t\r\n]*+)(?:[\t\r\n]|\Z))*+')
_QUOTING_HINT = "Put a cell that holds quotation marks in quotes, and double the marks inside it."


def get_header_candidates(text: str) -> list[str]:
    """Return the candidate header lines of `text`. A line longer than `MAX_HEADER_LENGTH` is returned empty."""
    lines = (line.rstrip("\n") for line in islice(_iter_lines(text, newline=None), MAX_ROWS_ABOVE_HEADER + 1))
    return [line if len(line) <= MAX_HEADER_LENGTH else "" for line in lines]


def _iter_lines(text: str, newline: str | None) -> Iterator[str]:
    # StringIO would copy the text at four bytes per character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=newline)


def split_line(line: str, separator: str) -> list[str]:
    return next(_create_reader([line], delimiter=separator, skipinitialspace=True), [])


def _create_reader(lines: Iterable[str], **dialect: Any) -> Any:
    # The csv module's field limit also applies to columns that are not read. It can only be set per process.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    return csv.reader(lines, **dialect)


def parse_rows(text: str, separator: str, header_index: int, filename: str) -> Rows:
    """Yield the rows below line `header_index`, with spreadsheet row numbers. Earlier lines are not parsed."""
    lines = _iter_lines(text, newline="")
    *preamble, header = islice(lines, header_index + 1)
    column_count = len(split_line(header.rstrip("\r\n"), separator))
    has_literal_quotes = separator == "\t" and _has_literal_quotes(
        text[sum(map(len, preamble)) + len(header) :], header.count("\t")
    )
    reader = _create_reader(
        lines,
        delimiter=separator,
        # Spaces are part of a cell, and offsets count them, unless they pad every separator or precede a quote.
        skipinitialspace=f"{separator} " in header or bool(re.search(f'(?m)^[^"\n]*[{separator}] +"', text)),
        quoting=csv.QUOTE_NONE if has_literal_quotes else csv.QUOTE_MINIMAL,
        strict=True,
    )
    # After a line break in a cell, separators without a space indicate a row merged by an unclosed quote.
    merged_row_pattern = re.compile(rf"\n(?:[^\n{separator}]*[{separator}](?! )){{{min(2, header.count(separator))}}}")
    line_number = header_index + 2
    try:
        for row_number, row in enumerate(reader, start=line_number):
            if any("\n" in cell and merged_row_pattern.search(cell) for cell in row):
                raise InputError(
                    f"{filename}, line {line_number}: a quotation mark stays open into the next row. {_QUOTING_HINT}"
                )
            if any(cell.strip() for cell in row[column_count:]):
                raise InputError(
                    f"{filename}, row {row_number} has more cells than the header. "
                    "Quote a cell that contains the separator."
                )
            if row != ["```"]:  # The closing fence of a table that was copied from Markdown.
                yield row_number, row
            line_number = header_index + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{filename}, line {line_number}: a quotation mark is not closed at the end of its cell. {_QUOTING_HINT}"
        ) from error


def read_columns(text: str, separator: str, header_index: int, filename: str, indices: Sequence[int]) -> Rows:
    """Yield the values at `indices` of each row below line `header_index`."""
    rows = parse_rows(text, separator, header_index, filename)
    # Prose contains no tabs, so they cannot shift a cell.
    return select_columns(
        rows if separator == "\t" else _reject_shifted_rows(rows, separator, indices, filename), indices
    )


def _reject_shifted_rows(rows: Rows, separator: str, indices: Sequence[int], filename: str) -> Rows:
    """Yield `rows`, then raise `InputError` if an unquoted `separator` shifted a value into a column not in `indices`.

    The evidence is a cell with a leading space, in a file where at least half of the rows have none.
    """
    row_count = padded_row_count = 0
    last_read_index = max(indices)
    first_shift: tuple[int, str] | None = None
    has_quoted_separator, has_full_rows = False, True
    widths: set[int] = set()
    for number, row in rows:
        yield number, row
        if not any(row):
            continue
        row_count += 1
        widths.add(len(row))
        has_full_rows = has_full_rows and bool(row[-1])
        has_quoted_separator = has_quoted_separator or any(separator in cell for cell in row)
        padded_indices = [index for index, cell in enumerate(row) if index and cell[:1] == " " and cell.strip()]
        padded_row_count += bool(padded_indices)
        if padded_indices and not first_shift:
            index = padded_indices[0]
            has_unread_value = any(
                cell.strip() for later, cell in enumerate(row[index:], index) if later not in indices
            )
            if index <= last_read_index + 1 and row[index - 1] and has_unread_value:
                first_shift = number, row[index]
    # In a file that quotes separators, or always fills its last column, a shifted row would have too many cells.
    is_regular = len(widths) == 1 and (has_quoted_separator or (has_full_rows and row_count > 1))
    if first_shift and not is_regular and 2 * padded_row_count <= row_count:
        raise InputError(
            f"{filename}, row {first_shift[0]}: the cell {first_shift[1][:40]!r} starts with a space, so an unquoted "
            f"{separator!r} may have shifted the cells. Quote a cell that contains the separator, or remove the space."
        )


def _has_literal_quotes(text: str, tab_count: int) -> bool:
    """Return True if tab-separated `text` has quotation marks that are invalid as CSV quoting, and so are data."""
    if '"' not in text or '""' in text or _QUOTED_TABS.fullmatch(text):
        return False
    return all(line.count("\t") == tab_count for line in _iter_lines(text, newline=None) if '"' in line)
