"""Columns and sheets that are not read cannot fail a build or exhaust its memory."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tests.lexicons import write_csv
from wsd_core.errors import InputError
from wsd_core.sheets import workbooks
from wsd_core.sheets.reading import list_unread_sheets, read_sheet
from wsd_core.sources.table import LAYOUT

HEADER = ["lemma", "gloss", "context"]
ROW = ["bank", "river land", "We sat on the bank."]


def read_rows(path, **options):
    return [[row.get_text(column) for column in HEADER] for row in read_sheet(path, LAYOUT, **options).rows]


def write_workbook(path, sheets, edit_workbook=lambda workbook: None):
    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        edit_workbook(workbook)
    return path


def repeat_value(value, row_count):
    return pa.DictionaryArray.from_arrays(pa.array([0] * row_count, pa.int32()), [value])


@pytest.mark.parametrize("note", ["sailorâ€™s beacon", "x" * 140_000], ids=["mojibake", "long"])
@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_an_unread_column_is_not_validated(tmp_path, note, suffix):
    path, record = tmp_path / f"words{suffix}", dict(zip([*HEADER, "notes"], [*ROW, note], strict=True))
    if suffix == ".csv":
        write_csv(path, [record.values()], record.keys())
    elif suffix == ".jsonl":
        path.write_text(json.dumps(record, ensure_ascii=False))
    else:
        pq.write_table(pa.Table.from_pylist([record]), path)
    assert read_rows(path) == [ROW]


def test_the_header_may_have_thousands_of_columns(tmp_path):
    names = [f"feature_{index}" for index in range(3000)]
    assert read_rows(write_csv(tmp_path / "wide.csv", [["0"] * 3000 + ROW], names + HEADER)) == [ROW]


def test_json_records_may_have_distinct_keys(tmp_path):
    records = (dict(zip(HEADER, ROW, strict=True)) | {f"key{index}": 1} for index in range(10_000))
    (tmp_path / "keys.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert read_rows(tmp_path / "keys.jsonl") == [ROW] * 10_000


def test_a_deeply_nested_cell_is_an_input_error(tmp_path):
    (tmp_path / "deep.jsonl").write_text('{"lemma": "a", "gloss": "b", "context": ' + "[" * 900 + "]" * 900 + "}")
    with pytest.raises(InputError, match="row 1: the context is not text"):
        read_rows(tmp_path / "deep.jsonl")


@pytest.mark.parametrize("is_list", [False, True])
def test_a_long_parquet_value_in_every_row_is_rejected_without_being_copied(tmp_path, is_list):
    row_count = 100_000
    contexts = repeat_value("x" * 1_000_000, row_count)
    contexts = pa.ListArray.from_arrays(list(range(row_count + 1)), contexts) if is_list else contexts
    table = pa.table([repeat_value("a", row_count), repeat_value("b", row_count), contexts], HEADER)
    pq.write_table(table, tmp_path / "long.parquet", store_schema=False, dictionary_pagesize_limit=10**7)
    with pytest.raises(InputError, match="row 1 has a context of more than 10,000 characters"):
        read_rows(tmp_path / "long.parquet")


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}])
def test_parquet_rows_are_numbered_across_row_groups(tmp_path, options):
    table = pa.table([["a", "b", None], ["x", "y", "z"], [["a 1", "a 2"], None, ["c"]]], HEADER)
    pq.write_table(table, tmp_path / "groups.parquet", row_group_size=2, **options)
    rows = read_sheet(tmp_path / "groups.parquet", LAYOUT).rows
    expected = [(1, ["a"], ["a 1", "a 2"]), (2, ["b"], []), (3, [], ["c"])]
    assert [(row.number, row.cells["lemma"], row.cells["context"]) for row in rows] == expected


def test_a_sheet_with_a_cell_in_the_last_corner_is_not_allocated(tmp_path):
    sheets = {"Words": [HEADER, ROW], "Notes": [["to do"]]}
    path = write_workbook(
        tmp_path / "a.xlsx", sheets, lambda workbook: workbook.worksheets()[1].write("XFD1048576", "x")
    )
    assert read_rows(path) == [ROW]
    assert list_unread_sheets(path, LAYOUT, None) == ("Notes",)


def test_a_long_shared_string_is_streamed(tmp_path, monkeypatch):
    path = write_workbook(tmp_path / "a.xlsx", {"Words": [[*HEADER, "notes"], *[[*ROW, "x" * 32_000]] * 2500]})
    monkeypatch.delattr(workbooks, "_list_loaded_worksheets")
    assert read_rows(path) == [ROW] * 2500


def test_both_workbook_readers_give_the_same_rows(tmp_path, monkeypatch):
    def edit_workbook(workbook):
        workbook.worksheets()[0].merge_range("B4:B5", "bank")
        workbook.worksheets()[1].hide()

    rows = [["Title"], [], ["", *HEADER], ["", "", "a\vb", 12], ["", "", True, 1.5], [], ["", *ROW]]
    path = write_workbook(tmp_path / "a.xlsx", {"Words": rows, "Old": [HEADER, ROW]}, edit_workbook)
    expected = [["bank", "a\vb", "12"], ["bank", "true", "1.5"], ROW]
    for budget in (10**9, -(10**9)):
        monkeypatch.setattr(workbooks, "_BASE_MEMORY_BUDGET", budget)
        assert read_rows(path) == expected
        assert [row.number for row in read_sheet(path, LAYOUT).rows] == [4, 5, 7]
        assert read_rows(path, sheet="Old") == [ROW]


def test_sheets_with_content_that_are_not_read_are_listed(tmp_path):
    sheets = {"A": [HEADER, ROW], "B": [ROW], "Empty": [], "Low": [*[[]] * 30, ROW], "Hidden": [HEADER, ROW]}
    path = write_workbook(tmp_path / "a.xlsx", sheets, lambda workbook: workbook.worksheets()[-1].hide())
    assert list_unread_sheets(path, LAYOUT, None) == ("B", "Low", "Hidden")
    assert list_unread_sheets(path, LAYOUT, "A") == ()
