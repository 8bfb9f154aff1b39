"""Writing CSV files and XLSX forms, with text escaped so that a spreadsheet never evaluates it as a formula."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
lazy import xlsxwriter

from wsd_core.errors import InputError
from wsd_core.tables import iterate_rows

TARGET_MARKS = ("[[", "]]")
_MAX_XLSX_ROWS = 1_048_575
_MAX_CELL_LENGTH = 32_767
"""In UTF-16 code units. XlsxWriter truncates or omits a longer cell without raising."""
# XLSX stores these as _xHHHH_. XlsxWriter escapes them twice in rich text, which changes the text.
_ESCAPED_IN_XLSX = re.compile("[\\x00-\\x08\\x0b-\\x1f\\ufffe\\uffff]|_x[0-9A-Fa-f]{4}_")
_FORMULA = r"^(?:[\t\r]|[' \t\r\n]*[-=+@])"


class MarkedText(NamedTuple):
    """A text with a highlighted target span."""

    before: str
    target: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}{TARGET_MARKS[0]}{self.target}{TARGET_MARKS[1]}{self.after}"


@dataclass(frozen=True, kw_only=True)
class Form:
    """The appearance and answer choices of a review sheet."""

    column_widths: Mapping[str, int]
    answer_column: str
    choices: Sequence[str]
    instructions: Sequence[str]


def _escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{text}" if re.match(_FORMULA, text) else text


def compute_formula_mask(texts: pd.Series) -> pd.Series:
    """Return True for each of `texts` that a spreadsheet would evaluate as a formula."""
    return texts.str.contains(_FORMULA)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    def escape_column(column: pd.Series) -> pd.Series:
        if isinstance(column.dtype, pd.StringDtype):
            return (
                column.mask(is_formula, "'" + column) if (is_formula := compute_formula_mask(column)).any() else column
            )
        if column.dtype != object:
            return column
        texts = (_escape_formula(str(cell)) if isinstance(cell, str | MarkedText) else cell for cell in column)
        return pd.Series(texts, index=column.index, dtype=object)

    # The byte-order mark makes Excel read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table.columns)
        writer.writerows(iterate_rows(pd.DataFrame({name: escape_column(column) for name, column in table.items()})))


def write_form(path: Path, table: pd.DataFrame, form: Form, *, right_to_left: bool) -> None:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        write_csv(path, table)
    elif suffix != ".xlsx":
        raise InputError(f"A sheet must be an .xlsx or a .csv file; got {path.name}.")
    elif len(table) > _MAX_XLSX_ROWS:
        raise InputError(f"{len(table):,} rows exceed the .xlsx limit of {_MAX_XLSX_ROWS:,}. Write a .csv file.")
    else:
        _check_cell_lengths(table)
        _write_workbook(path, table, form, right_to_left)


def _check_cell_lengths(table: pd.DataFrame) -> None:
    for row_number, row in enumerate(iterate_rows(table), start=2):
        for column, cell in zip(table.columns, row, strict=True):
            if (length := len(str(cell).encode("utf-16-le")) // 2) > _MAX_CELL_LENGTH:
                raise InputError(
                    f"The {column} of row {row_number} has {length:,} characters, and an .xlsx cell holds at most "
                    f"{_MAX_CELL_LENGTH:,}. Write a .csv file."
                )


def _write_workbook(path: Path, table: pd.DataFrame, form: Form, right_to_left: bool) -> None:
    with path.open("wb") as file, xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet("Review")
        base_style = {"num_format": "@", "text_wrap": True, "valign": "top", "reading_order": 2 if right_to_left else 1}
        text_format, answer_format = (
            workbook.add_format(base_style),
            workbook.add_format(base_style | {"bg_color": "#FFF8DC", "border": 1}),
        )
        header_format, default_format = (
            workbook.add_format(base_style | {"bold": True, "bottom": 1}),
            workbook.add_format(),
        )
        target_format = workbook.add_format({"bold": True, "font_color": "#C00000"})
        if right_to_left:
            sheet.right_to_left()
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
        widths = [form.column_widths.get(name, 14) for name in table.columns]
        for column_index, name in enumerate(table.columns):
            sheet.set_column(column_index, column_index, widths[column_index], text_format)
            sheet.write_string(0, column_index, name, header_format)
        for row_number, row in enumerate(iterate_rows(table), start=1):
            # Not every spreadsheet application adjusts the row height to wrapped text.
            line_count = max(len(str(cell)) // width + 1 for cell, width in zip(row, widths, strict=True))
            sheet.set_row(row_number, 15 * min(line_count, 12) + 3)
            for column_index, cell in enumerate(row):
                value = str(cell)
                allows_rich_text = not _ESCAPED_IN_XLSX.search(value)
                if isinstance(cell, MarkedText) and allows_rich_text:
                    fragments = [
                        cell.before + TARGET_MARKS[0],
                        target_format,
                        cell.target,
                        TARGET_MARKS[1] + cell.after,
                    ]
                    sheet.write_rich_string(row_number, column_index, *fragments, text_format)
                elif not value.startswith("<r>"):
                    sheet.write_string(
                        row_number,
                        column_index,
                        value,
                        answer_format if table.columns[column_index] == form.answer_column else text_format,
                    )
                elif allows_rich_text:  # `write_string` would emit a text that starts with <r> as raw XML.
                    sheet.write_rich_string(row_number, column_index, value[:1], default_format, value[1:], text_format)
                else:  # Import removes the apostrophe, as it does in CSV.
                    sheet.write_string(row_number, column_index, f"'{value}", text_format)
        answer_index = list(table.columns).index(form.answer_column)
        validation = {"validate": "list", "source": list(form.choices), "show_error": False}
        sheet.data_validation(1, answer_index, max(1, len(table)), answer_index, validation)
        instructions_sheet = workbook.add_worksheet("How to")
        instructions_sheet.set_column(0, 0, 110, workbook.add_format({"text_wrap": True}))
        instructions_sheet.write_column(0, 0, form.instructions)
