import zipfile

import pytest

from wsd_core.errors import InputError
from wsd_core.sheets.reading import Row, read_sheet
from wsd_core.sources.table import LAYOUT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in ("1", "+1", "1.00", "\u200f١", "TRUE", " Yes.", "نَعَم", "صحيح")),
        *((text, False) for text in ("0", "0E+00", "０", "F", "لا", "خطأ")),
    ],
)
def test_boolean_spellings(text, expected):
    assert Row("a.csv", 2, {"label": [text]}).parse_boolean("label") is expected


@pytest.mark.parametrize("text", ["-1", "−1", ".1", "<1", "0.5", "2", "nan", "inf", ""])
def test_numbers_other_than_0_and_1_are_not_booleans(text):
    with pytest.raises(InputError, match="row 2 has the label"):
        Row("a.csv", 2, {"label": [text]}).parse_boolean("label")


def test_a_markdown_fence_and_a_repeated_header_are_not_rows(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\nlemma,gloss,context\na,b,c\n\ufefflemma,gloss,context\nd,e,f\n```\n")
    assert [row.get_text("lemma") for row in read_sheet(tmp_path / "a.csv", LAYOUT).rows] == ["a", "d"]


def test_a_merged_ods_cell_is_repeated_in_every_spanned_row(tmp_path):
    def create_cell(text, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'

    padding = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        "".join(map(create_cell, ["lemma", "gloss", "context"])),
        create_cell("bank", 'table:number-rows-spanned="2"') + create_cell("a shore"),
        "<table:covered-table-cell/>" + create_cell("a lender"),
        "<table:table-cell/>" + create_cell("a row"),
    ]
    xml = f'<table:table-row table:number-rows-repeated="3">{padding}</table:table-row>'
    xml += "".join(f"<table:table-row>{padding}{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Words">{xml}</table:table>')
    assert [row.get_text("lemma") for row in read_sheet(tmp_path / "a.ods", LAYOUT).rows] == ["bank", "bank", ""]


@pytest.mark.parametrize("row", ["bank,land, or earth,We sat on the bank.", "bank,land,We sat on the bank, and ate."])
def test_a_row_shifted_by_an_unquoted_separator_is_refused(tmp_path, row):
    (tmp_path / "a.csv").write_text(f"lemma,gloss,context,notes\n{row}\nbank,a firm,The bank closed.,\n")
    with pytest.raises(InputError, match=r"row 2: the cell .* starts with a space"):
        list(read_sheet(tmp_path / "a.csv", LAYOUT).rows)


@pytest.mark.parametrize(
    "rows",
    [
        "bank,land, A steep bank.,\nbank,a firm,The bank closed.,old",
        "bank, land, A steep bank., new\nbank, a firm, The bank closed., old",
        'bank,land, A steep bank.,new\nbank,"a firm, a lender",The bank closed.,',
        "bank,land, A steep bank.,new\nbank,a firm,The bank closed.,old",
    ],
)
def test_a_leading_space_without_a_shift_is_accepted(tmp_path, rows):
    (tmp_path / "a.csv").write_text(f"lemma,gloss,context,notes\n{rows}\n")
    contexts = [row.get_text("context").strip() for row in read_sheet(tmp_path / "a.csv", LAYOUT).rows]
    assert contexts == ["A steep bank.", "The bank closed."]
