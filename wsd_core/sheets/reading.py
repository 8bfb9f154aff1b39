"""Reading a table in any supported format as numbered rows of named text cells."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from wsd_core.errors import InputError
from wsd_core.languages.language import INVISIBLE
from wsd_core.sheets import delimited, records
from wsd_core.sheets.decoding import decode_file, reject_mojibake
from wsd_core.sheets.headers import create_header_error, find_header, find_layout
from wsd_core.sheets.layout import MAX_ROWS_ABOVE_HEADER, Layout, normalise_name
from wsd_core.sheets.records import RawTable, format_scalar, select_columns
from wsd_core.sheets.workbooks import WORKBOOK_SUFFIXES, Worksheet, list_worksheets

MAX_LINE_LENGTH = 100_000
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_MISSING_VALUE_MARKERS = ("", "na", "n/a", "#n/a", "nan", "none", "null", "<na>")
_BOOLEAN_BY_NAME = {
    **dict.fromkeys(("true", "t", "yes", "y", "vrai", "wahr", "نعم", "صحيح", "صح"), True),
    **dict.fromkeys(("false", "f", "no", "n", "faux", "falsch", "لا", "خطا"), False),
}


class Row(NamedTuple):
    filename: str
    number: int
    cells: dict[str, list[str]]
    """A cell has several values when it is a list, or when its column is numbered."""

    def __str__(self) -> str:
        return f"{self.filename}, row {self.number}"

    def get_text(self, column: str) -> str:
        """Return the single value of `column`, or "" if it is blank or absent."""
        values = self.cells.get(column) or [""]
        if len(values) > 1:
            raise InputError(f"{self} has several values for the {column}; expected one.")
        return values[0]

    def parse_boolean(self, column: str, error_hint: str = "") -> bool:
        """Return `column` as a boolean. `error_hint` is appended to the error for any other value."""
        text = self.get_text(column)
        value = {0: False, 1: True, None: _BOOLEAN_BY_NAME.get(normalise_name(text))}.get(_parse_integer(text))
        if value is None:
            raise InputError(f"{self} has the {column} {text!r}. It must be true, false, 1 or 0.{error_hint}")
        return value

    def parse_span(self, start_column: str, end_column: str) -> tuple[int, int] | None:
        """Return the two offsets, or None if both cells are blank or hold a missing-value marker such as NA."""
        texts = self.get_text(start_column).strip(), self.get_text(end_column).strip()
        if all(text.lower() in _MISSING_VALUE_MARKERS for text in texts):
            return None
        start, end = map(_parse_integer, texts)
        if start is None or end is None or min(start, end) < 0:
            raise InputError(f"{self}: a span must be two non-negative integers; got {texts[0]!r} and {texts[1]!r}.")
        return start, end


def _parse_integer(text: str) -> int | None:
    """Return the value of "12", "12.0" or "1.2E+01" in any script's digits, or None if `text` is no integer."""
    try:
        number = float(_INVISIBLE.sub("", text))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


class Table(NamedTuple):
    layout: Layout
    rows: Iterator[Row]


def read_sheet(path: Path, *layouts: Layout, code_page: str | None = None, sheet: str | None = None) -> Table:
    """Return the first of `layouts` that matches a header in `path`, and an iterator over the rows below it."""
    if path.is_dir():
        raise InputError(f"{path.name} is a directory. Specify the path of a table file.")
    _check_file_size(path)
    suffix = path.suffix.lower()
    if sheet and suffix not in WORKBOOK_SUFFIXES:
        raise InputError(f"{path.name} is not a workbook, so it has no sheet {sheet!r}.")
    if suffix in _DELIMITED_SUFFIXES:
        table = _open_delimited(*decode_file(path, code_page), layouts, path.name)
    elif suffix in WORKBOOK_SUFFIXES:
        _, table = _select_worksheet(list_worksheets(path), layouts, sheet, path.name)
    elif suffix in _JSON_SUFFIXES:
        table = records.open_json(decode_file(path, code_page)[0], path.name)
    elif suffix in (".parquet", ".pq"):
        table = records.open_parquet(path)
    else:
        raise InputError(f"{path.name} is not a .csv, .tsv, .xlsx, .jsonl or .parquet file. Save it as one of those.")
    layout = find_layout(table.header, layouts)
    if not layout:
        raise create_header_error(path.name, [[table.header]], layouts)
    return Table(layout, _read_named_rows(table, layout, layout.resolve_columns(table.header, path.name), path.name))


def list_unread_sheets(path: Path, layout: Layout, sheet: str | None) -> tuple[str, ...]:
    """Return the names of the non-empty sheets that `read_sheet` skips, or () if the user specified `sheet`."""
    if sheet or path.suffix.lower() not in WORKBOOK_SUFFIXES or len(worksheets := list_worksheets(path)) == 1:
        return ()
    selected_name, _ = _select_worksheet(worksheets, [layout], None, path.name)
    return tuple(
        worksheet.name for worksheet in worksheets if worksheet.name != selected_name and _has_values(worksheet, 0)
    )


def read_lines(path: Path, code_page: str | None) -> list[str]:
    """Return the lines of a plain text file, which is Unicode or in a legacy encoding of `code_page`'s script."""
    if path.suffix.lower() in {*_DELIMITED_SUFFIXES, *WORKBOOK_SUFFIXES, *_JSON_SUFFIXES, ".parquet", ".data"} - {
        ".txt"
    }:
        raise InputError(
            f"{path.name} is a table. Give a text file with one sentence per line, "
            "or a dataset created by glossflow build."
        )
    _check_file_size(path)
    lines = re.split(r"\r\n?|\n", decode_file(path, code_page)[0])
    for number, line in enumerate(lines, start=1):
        reject_mojibake(line, f"{path.name}, line {number}")
        if len(line) > MAX_LINE_LENGTH or "\0" in line:
            raise InputError(
                f"{path.name}, line {number} is not text, or exceeds the limit of {MAX_LINE_LENGTH:,} characters."
            )
    return lines


def _check_file_size(path: Path) -> None:
    if path.stat().st_size > records.MAX_BYTES:
        raise InputError(f"{path.name} has more than {records.MAX_BYTES:,} bytes, which is the limit.")


def _open_delimited(text: str, encoding: str, layouts: Sequence[Layout], filename: str) -> RawTable:
    lines = delimited.get_header_candidates(text)
    for index, line in enumerate(lines):
        for separator in delimited.SEPARATORS:
            if find_layout(header := delimited.split_line(line, separator), layouts):
                return RawTable(header, partial(delimited.read_columns, text, separator, index, filename))
    grids = [[delimited.split_line(line, separator) for line in lines] for separator in delimited.SEPARATORS]
    raise create_header_error(filename, grids, layouts, encoding)


def _select_worksheet(
    worksheets: Sequence[Worksheet], layouts: Sequence[Layout], sheet: str | None, filename: str
) -> tuple[str, RawTable]:
    """Return the name and table of `sheet`, or else of the one visible sheet that has a header and rows."""
    candidates = {
        worksheet.name: worksheet
        for worksheet in worksheets
        if (worksheet.name == sheet if sheet else worksheet.is_visible)
    }
    if sheet and not candidates:
        raise InputError(
            f"{filename} has no sheet {sheet!r}. It has: {', '.join(worksheet.name for worksheet in worksheets)}."
        )
    grids = {
        name: [list(map(format_scalar, row)) for row in worksheet.read_rows(MAX_ROWS_ABOVE_HEADER + 1, None)]
        for name, worksheet in candidates.items()
    }
    header_indices = {name: index for name, grid in grids.items() if (index := find_header(grid, layouts)) is not None}
    if not header_indices:
        raise create_header_error(filename, list(grids.values()), layouts)
    names = list(header_indices)
    if len(names) > 1:
        names = [name for name in names if _has_values(candidates[name], header_indices[name] + 1)] or names[:1]
    if len(names) > 1:
        raise InputError(
            f"{filename} has such a table in several sheets: {', '.join(names)}. Choose one with --sheet NAME."
        )
    [name] = names

    def read_columns(indices: Sequence[int]) -> records.Rows:
        rows = enumerate(candidates[name].read_rows(None, max(indices) + 1), start=1)
        return select_columns((row for row in islice(rows, header_indices[name] + 1, None) if row[1]), indices)

    return name, RawTable(grids[name][header_indices[name]], read_columns)


def _has_values(worksheet: Worksheet, first_row_index: int) -> bool:
    rows = islice(worksheet.read_rows(None, None), first_row_index, None)
    return any(format_scalar(value).strip() for row in rows for value in row)


def _read_named_rows(
    table: RawTable, layout: Layout, indices_by_column: dict[str, list[int]], filename: str
) -> Iterator[Row]:
    columns = [column for column, indices in indices_by_column.items() for _ in indices]
    indices = [index for indices in indices_by_column.values() for index in indices]
    header = [table.header[index] for index in indices]
    for number, values in table.read_columns(indices):
        row = Row(filename, number, {column: [] for column in indices_by_column})
        for column, value in zip(columns, values, strict=True):
            row.cells[column] += _read_cell(value, row, column, layout)
        has_text = any(text.strip() for cell in row.cells.values() for text in cell)
        if table.keeps_empty_rows or (has_text and not _is_repeated_header(values, header)):
            yield row


def _is_repeated_header(values: Sequence[Any], header: Sequence[str]) -> bool:
    """Concatenated files repeat the header, after a byte-order mark if each file has one."""
    pairs = zip(values, header, strict=True)
    return all(isinstance(value, str) and value.strip('\ufeff "') == name.strip('\ufeff "') for value, name in pairs)


def _read_cell(value: Any, row: Row, column: str, layout: Layout) -> list[str]:
    """Return the non-empty texts of a scalar or a flat list, after validating them."""
    try:
        texts = [text for item in (value if isinstance(value, list) else [value]) if (text := format_scalar(item))]
        if sum(map(len, texts)) > layout.max_cell_length:
            raise InputError(
                f"{row} has a {column} of more than {layout.max_cell_length:,} characters, which is the limit."
            )
        joined = " ".join(texts)
        joined.encode()  # JSON can hold a lone surrogate.
    except (TypeError, UnicodeError) as error:
        raise InputError(f"{row}: the {column} is not text, or a list of texts.") from error
    if not (joined.isascii() or layout.allows_mojibake):
        reject_mojibake(joined, row)
    return texts
