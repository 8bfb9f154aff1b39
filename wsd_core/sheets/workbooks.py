"""Reading the sheets of XLSX, XLS and ODS workbooks, in memory that is linear in the unpacked file size."""

import io
import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

lazy from openpyxl import load_workbook
lazy from openpyxl.utils.cell import range_boundaries
lazy from openpyxl.utils.escape import unescape
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from wsd_core.errors import InputError
from wsd_core.sheets.records import MAX_BYTES, MAX_CELLS

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_BYTES_PER_CELL = 32
_BASE_MEMORY_BUDGET = 64_000_000
_MAX_EXPANSION = 4
_CELL_COLUMN = re.compile(rb"""r=["']([A-Z]{1,3})\d""")
_CELL_ROW = re.compile(rb"""r=["'][A-Z]{1,3}(\d{1,9})""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_STRING_INDEX = re.compile(rb"""t=["']s["'][^<>]*>\s*<[\w:]+>(\d{1,9})""")
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
# openpyxl reports a damaged file with built-in exceptions. SyntaxError is the base of ElementTree's ParseError.
_PARSE_ERRORS = (zipfile.BadZipFile, zlib.error, expat.ExpatError, LookupError, SyntaxError, TypeError, ValueError)

type _MergedRange = tuple[tuple[int, int], tuple[int, int]]
"""The 0-based (row, column) of the top left and the bottom right cell."""


class Worksheet(NamedTuple):
    name: str
    is_visible: bool
    read_rows: Callable[[int | None, int | None], Iterator[Sequence[Any]]]
    """Yields rows from A1, given the row count and column count that are needed (None for all)."""


def list_worksheets(path: Path) -> list[Worksheet]:
    """Return the workbook's sheets. Each is parsed when its rows are first read."""
    with _translate_errors(path):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked_size = sum(member.file_size for member in archive.infolist())
                if unpacked_size > MAX_BYTES:
                    raise InputError(f"{path.name} unpacks to more than {MAX_BYTES:,} bytes, which is the limit.")
                if _estimate_calamine_memory(archive) > _BASE_MEMORY_BUDGET + _MAX_EXPANSION * unpacked_size:
                    return _list_streamed_worksheets(path)
        return _list_loaded_worksheets(path)


def _estimate_calamine_memory(archive: zipfile.ZipFile) -> int:
    """Return the bytes that calamine needs for an XLSX file.

    It allocates every cell of a sheet's bounding box, and copies a shared string into each cell that refers to it.
    """
    names = [name for name in archive.namelist() if name.lower().endswith(".xml")]
    string_tables = (archive.read(name) for name in names if "sharedstrings" in name.lower())
    string_sizes = dict(enumerate(len(item) for xml in string_tables for item in _SHARED_STRING.split(xml)[1:]))
    byte_count = 0
    for xml in (archive.read(name) for name in names if "worksheets/" in name.lower()):
        row_count = max(map(int, set(_CELL_ROW.findall(xml))), default=0)
        column_count = max(map(_parse_column_letters, set(_CELL_COLUMN.findall(xml))), default=0)
        byte_count += _BYTES_PER_CELL * row_count * column_count
        byte_count += sum(string_sizes.get(int(index), 0) for index in _SHARED_STRING_INDEX.findall(xml))
    return byte_count


def _parse_column_letters(letters: bytes) -> int:
    """Return 1 for A and 27 for AA, without the cost of importing openpyxl."""
    return sum((letter - ord("A") + 1) * int(26**power) for power, letter in enumerate(reversed(letters)))


def _list_loaded_worksheets(path: Path) -> list[Worksheet]:
    """Open the workbook with calamine, which loads an entire sheet at once and is the faster reader."""
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    is_ods = path.suffix.lower() == ".ods"  # calamine cannot read its merged ranges.
    ods_ranges = _read_ods_merged_ranges(path) if is_ods else {}
    load_sheet = cache(lambda name: workbook.get_sheet_by_name(name, load_merged_cells=not is_ods))

    def open_worksheet(name: str, is_visible: bool) -> Worksheet:
        def read_rows(row_count: int | None, column_count: int | None) -> Iterator[Sequence[Any]]:
            with _translate_errors(path):
                sheet = load_sheet(name)
                if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
                    raise InputError(
                        f"The sheet {name!r} of {path.name} spans more than {MAX_CELLS:,} cells, the limit."
                    )
                rows = sheet.to_python(skip_empty_area=False, nrows=row_count)
                return _fill_merged_cells(rows, ods_ranges.get(name, ()) if is_ods else sheet.merged_cell_ranges)

        return Worksheet(name, is_visible, read_rows)

    return [
        open_worksheet(sheet.name, sheet.visible == SheetVisibleEnum.Visible)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _read_ods_merged_ranges(path: Path) -> dict[str, list[_MergedRange]]:
    """Return the first column of each range that spans several rows, by sheet name."""
    with zipfile.ZipFile(path) as archive:
        xml = archive.read("content.xml")
    ranges = defaultdict[str, list[_MergedRange]](list)
    sheet_name, row_index, next_row_index, column_index = "", 0, 0, 0

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal sheet_name, row_index, next_row_index, column_index
        if tag == "table:table":
            sheet_name, next_row_index = attributes["table:name"], 0
        elif tag == "table:table-row":
            row_index, column_index = next_row_index, 0
            next_row_index += int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if (row_span := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                ranges[sheet_name].append(((row_index, column_index), (row_index + row_span - 1, column_index)))
            column_index += int(attributes.get("table:number-columns-repeated", 1))

    if b"number-rows-spanned" in xml:
        parser = expat.ParserCreate()
        parser.StartElementHandler = start_element
        parser.Parse(xml, True)
    return ranges


def _list_streamed_worksheets(path: Path) -> list[Worksheet]:
    """Open an XLSX workbook with openpyxl, which parses one row at a time."""
    content = path.read_bytes()
    with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions, which are not read.
        workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    cached_unescape = cache(unescape)

    def open_worksheet(sheet: Any) -> Worksheet:
        def read_rows(row_count: int | None, column_count: int | None) -> Iterator[Sequence[Any]]:
            with _translate_errors(path), zipfile.ZipFile(io.BytesIO(content)) as archive:
                # openpyxl's read-only mode has no API for merged ranges.
                references = _MERGED_RANGE.findall(archive.read(sheet._worksheet_path))
                bounds = (range_boundaries(reference.decode()) for reference in references)
                ranges = [((top - 1, left - 1), (bottom - 1, right - 1)) for left, top, right, bottom in bounds]
                sheet.reset_dimensions()
                rows = sheet.iter_rows(max_row=row_count, max_col=column_count, values_only=True)
                for row in _fill_merged_cells(rows, ranges):
                    is_empty = row.count(None) == len(row)
                    yield [] if is_empty else [cached_unescape(cell) if isinstance(cell, str) else cell for cell in row]

        return Worksheet(sheet.title, sheet.sheet_state == "visible", read_rows)

    return [open_worksheet(sheet) for sheet in workbook.worksheets]


def _fill_merged_cells(rows: Iterable[Sequence[Any]], ranges: Iterable[_MergedRange]) -> Iterator[Sequence[Any]]:
    """Repeat each merged cell's value in every row of its range, in the range's first column."""
    ranges_by_top = defaultdict(list)
    for (top, left), (bottom, _) in ranges:
        ranges_by_top[top].append((left, bottom))
    open_ranges: list[tuple[int, int, Any]] = []
    for index, row in enumerate(rows):
        if open_ranges := [(left, bottom, value) for left, bottom, value in open_ranges if index <= bottom]:
            row = [*row, *[None] * (max(left for left, _, _ in open_ranges) + 1 - len(row))]
            for left, _, value in open_ranges:
                row[left] = value
        open_ranges += [(left, bottom, row[left]) for left, bottom in ranges_by_top.get(index, ()) if left < len(row)]
        yield row


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (CalamineError, *_PARSE_ERRORS) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}") from error
