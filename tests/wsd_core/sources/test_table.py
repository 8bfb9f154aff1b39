import io
import json
import re
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lexicons import build_lexicon, write_csv
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.sources import extract

EXPECTED_ROWS = [["null", "NOUN", "nothing, zero", "a null result"], ["عين", "", "نبع", ""]]
HEADER = ["word", "pos", "def", "ex"]
ARABIC_CSV = "الكلمة,قسم الكلام,التعريف,المثال\nعين,اسم,ينبوع ماء,لا نشرب إلا من العين\nكتب,فعل,خط,يكتب الولد كثيرا\n"


def read_entries(tmp_path, content, name="lexicon.csv", language="ar", **settings):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    entries = extract("auto", tmp_path / name, language_of(language), **settings)
    return entries[["source_lemma", "pos", "source_gloss", "source_context"]].to_numpy().tolist()


def create_workbook(merged_range=None, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merged_range:
            sheet.merge_cells(merged_range)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        'lemma,pos,gloss,context\nnull,NOUN,"nothing, zero",a null result\nعين,,نبع,\n',
        "\ufeffWord;POS;Definition;Example\r\nnull;noun (countable);nothing, zero;a null result\r\n;;;\r\nعين;;نبع\r\n",
        "My lexicon\n\nex\tnote\tdef\theadword\tpos\na null result\tx\tnothing, zero\tnull\tnoun\n\t\tنبع\tعين\t\n",
        'lemma, pos, gloss, context, label\nnull, n, "nothing, zero", a null result, TRUE\nعين,,نبع,,1',
        'sep=؛\n"Draft\nالكلمة؛نوع الكلمة؛المَعْنَى؛\u200fأمثلة\nnull؛اسم؛nothing, zero؛a null result\nعين؛؛نبع؛\n',
        "Head_word:|Part of Speech|Meaning (short)|Example 1|Example 2\rnull|ＮＯＵＮ|nothing, zero||a null result\r"
        "Head_word:|Part of Speech|Meaning (short)|Example 1|Example 2\rعين||نبع||\r",
    ],
    ids=["plain", "spreadsheet", "title and tabs", "labels", "Arabic names", "unusual names and a repeated header"],
)
def test_delimited_text_dialects_give_the_same_entries(tmp_path, content):
    assert read_entries(tmp_path, content) == EXPECTED_ROWS


def test_parquet_is_read(tmp_path):
    table = pd.DataFrame(EXPECTED_ROWS, columns=HEADER).replace("", None).assign(label=1.0, extra=[{"a": 1}, {"a": 2}])
    assert read_entries(tmp_path, table.to_parquet(), "lexicon.parquet") == EXPECTED_ROWS
    typed_table = table.assign(
        ex=[["a null result"], []], pos=table["pos"].astype("category"), word=table["word"].str.encode("utf-8")
    )
    assert read_entries(tmp_path, typed_table.to_parquet(), "lexicon.parquet") == EXPECTED_ROWS


@pytest.mark.parametrize("template", ["{0}\n\n{1}\n", "[{0},\n{1}]", "# made by hand\n{0}{1}"])
def test_json_variants_are_read(tmp_path, template):
    first, second = (
        dict(zip(HEADER, EXPECTED_ROWS[0], strict=True)),
        {"Word": ["عين"], "def": "نبع", "ex": float("nan")},
    )
    assert (
        read_entries(tmp_path, template.format(json.dumps(first, indent=1), json.dumps(second)), "lexicon.jsonl")
        == EXPECTED_ROWS
    )


def test_a_workbook_with_a_cover_a_title_and_typed_cells(tmp_path):
    rows = [
        ["My words"],
        [],
        [None, *HEADER],
        *([None, *row] for row in EXPECTED_ROWS),
        [None, True, "", 12, "so true"],
    ]
    content = create_workbook(Cover=[["Read me"]], Words=rows)
    assert read_entries(tmp_path, content, "lexicon.xlsx") == [*EXPECTED_ROWS, ["true", "", "12", "so true"]]


def test_an_open_document_spreadsheet(tmp_path):
    def format_row(row):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        rows = "".join(map(format_row, [HEADER, *EXPECTED_ROWS]))
        archive.writestr("content.xml", f'<table:table table:name="Words">{rows}</table:table>')
    assert read_entries(tmp_path, file.getvalue(), "lexicon.ods") == EXPECTED_ROWS


def test_a_merged_lemma_cell_applies_to_every_spanned_row(tmp_path):
    content = create_workbook("A2:A3", Words=[HEADER, ["bank", "", "a shore"], [None, "", "a lender"]])
    assert [row[0] for row in read_entries(tmp_path, content, "lexicon.xlsx")] == ["bank", "bank"]


def test_two_matching_sheets_require_the_sheet_setting(tmp_path):
    content = create_workbook(Old=[HEADER, EXPECTED_ROWS[0]], New=[HEADER, *EXPECTED_ROWS])
    with pytest.raises(InputError, match="several sheets: Old, New"):
        read_entries(tmp_path, content, "lexicon.xlsx")
    assert read_entries(tmp_path, content, "lexicon.xlsx", sheet="New") == EXPECTED_ROWS


def convert_to_presentation_forms(text):
    forms = {unicodedata.normalize("NFKC", chr(code)): chr(code) for code in range(0xFE8D, 0xFEFD)}
    return "".join(forms.get(letter, letter) for letter in text.replace("لا", "\ufefb"))


@pytest.mark.parametrize(
    "content",
    [
        *(ARABIC_CSV.encode(encoding) for encoding in ("cp1256", "utf-16", "utf-16-le", "utf-16-be", "utf-8-sig")),
        ARABIC_CSV.replace("ي", "ی").replace("ك", "ک"),
        ARABIC_CSV.replace("ي", "يــ"),
        re.sub("[^,\n]+", "\u202b\\g<0>\u202c\u200f", ARABIC_CSV),
        convert_to_presentation_forms(ARABIC_CSV),
    ],
    ids=["cp1256", "utf-16", "le", "be", "bom", "Persian letters", "tatweel", "direction marks", "ligatures"],
)
def test_arabic_encodings_and_letter_variants_give_the_same_pairs(tmp_path, content):
    def build_pairs(file_content):
        read_entries(tmp_path, file_content)
        pairs = build_lexicon(extract("auto", tmp_path / "lexicon.csv", language_of("ar")), "ar").pairs
        return pairs[["pair_id", "lemma", "pos", "gloss", "context", "target_start", "target_end"]].to_numpy().tolist()

    assert len(build_pairs(ARABIC_CSV)) == 2
    assert build_pairs(content) == build_pairs(ARABIC_CSV)


def test_the_code_page_follows_the_language(tmp_path):
    content = "lemma,gloss,context\ncafé,a place – small,the café’s door\n".encode("cp1252")
    assert read_entries(tmp_path, content, language="en") == [["café", "", "a place – small", "the café’s door"]]


@given(gloss=st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Z"]), min_size=1))
def test_utf_8_is_never_detected_as_another_encoding(tmp_path_factory, gloss):
    path = write_csv(tmp_path_factory.getbasetemp() / "any.csv", [("NA", gloss, "nan")])
    assert read_entries(path.parent, path.read_bytes()) == [["NA", "", gloss, "nan"]]


def test_numbered_examples_with_numbered_definitions_raise_input_error(tmp_path):
    with pytest.raises(InputError, match="'ex' and 'ex 2'"):
        read_entries(tmp_path, "word,def,ex,def 2,ex 2\n", columns={"gloss": "def"})


def test_arabic_headword_notation_and_a_column_that_may_not_be_a_part_of_speech(tmp_path):
    rows = "طالب/ة,دارس,جاءت الطالبة,مذكر\nقلم ج أقلام,أداة,كسر القلم,اسم\nكَتَبَ - يَكْتُبُ,خط,كتبت له,فعل"
    read_entries(tmp_path, f"الكلمة,المعنى,المثال,النوع\n{rows}")
    dataset = build_lexicon(extract("auto", tmp_path / "lexicon.csv", language_of("ar")), "ar")
    assert dataset.senses[["lemma", "pos"]].to_numpy().tolist() == [["طالب", ""], ["قلم", "NOUN"], ["كتب", "VERB"]]
    assert len(dataset.pairs) == 3


def test_tabs_without_csv_quoting(tmp_path):
    content = 'lemma\tgloss\tcontext\nhi\ta greeting\t"Hi," she said\n'
    assert read_entries(tmp_path, content, "lexicon.tsv") == [["hi", "", "a greeting", '"Hi," she said']]


def test_columns_can_be_overridden_and_ignored(tmp_path):
    content = "word,Stichwort,def,ex,label\nx,null,zero,a null result,informal\n"
    entries = read_entries(tmp_path, content, columns={"lemma": "stichwort", "label": ""})
    assert entries == [["null", "", "zero", "a null result"]]
    with pytest.raises(InputError, match=r"these columns: Wort\. The closest row has 'word', 'Stichwort'"):
        read_entries(tmp_path, content, columns={"lemma": "Wort"})


@pytest.mark.parametrize(
    ("lemma", "context", "expected"),
    [
        ("car | auto", "a car", [("car", "a car"), ("auto", "a car")]),
        ("['car', 'auto']", "[]", [("car", ""), ("auto", "")]),
        ("tint/shade, hue", "", [("tint", ""), ("shade", ""), ("hue", "")]),
        ("and/or", "tea and/or milk", [("and/or", "tea and/or milk")]),
        ("go (went, gone)", "", [("go (went, gone)", "")]),
        ("run", "I run | they walk", [("run", "I run"), ("run", "they walk")]),
        ("run", "I run daily; she ran home", [("run", "I run daily"), ("run", "she ran home")]),
        ("run", "It rained; so we ran; alas", [("run", "It rained; so we ran; alas")]),
        ("run", "1. I run. 2. She ran.", [("run", "I run."), ("run", "She ran.")]),
        ("run", "we ran\nall the way", [("run", "we ran\nall the way")]),
        ("go, went, gone", "she went home", [("go", "she went home")]),
        ("run", "1- I run 2- she ran", [("run", "I run"), ("run", "she ran")]),
        ("عين", "هذه _عين_ جارية", [("عين", "هذه _عين_ جارية")]),
        ("carry", "he ~ied it", [("carry", "he carried it")]),
        ("make", "~ing tea", [("make", "making tea")]),
        ("ball", "they play foot~", [("ball", "they play foot~")]),
        ("run", "he ~s fast", [("run", "he runs fast")]),
        ("run", "I run ~5 km in snake_case", [("run", "I run ~5 km in snake_case")]),
    ],
)
def test_a_cell_with_several_values(tmp_path, lemma, context, expected):
    content = write_csv(tmp_path / "cells.csv", [(lemma, "a gloss", context)]).read_bytes()
    assert [(row[0], row[3]) for row in read_entries(tmp_path, content, language="en")] == expected


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("lemma,gloss,context\n", "lexicon.csv", "has no entries"),
        ("lemma,gloss\na,b\n", "lexicon.csv", "no header row"),
        ("lemma,word,gloss,context\n", "lexicon.csv", "several columns for the lemma"),
        ("lemma,gloss,context\na,b, c,d\n", "lexicon.csv", "row 2 has more cells"),
        ('lemma,gloss,context\na,"b,c\nd,e,f\n', "lexicon.csv", "line 2: a quotation mark is not closed"),
        ('lemma\tgloss\tcontext\na\tb\t"c\nd\te\tf"\n', "lexicon.tsv", "line 2: a quotation mark stays open"),
        ('{"lemma": "a", "def": "b", "ex": {"text": "c"}}', "lexicon.jsonl", "row 1: the context is not text"),
        ('{"lemma": "a", "def": "\\ud800", "ex": "c"}', "lexicon.jsonl", "row 1: the gloss is not text"),
        ('{"lemma": "a", "def": "b", "ex": "c"}\n{"lemma": ', "lexicon.jsonl", "line 2 is not JSON"),
        ("[" * 100_000, "lexicon.json", "nested too deeply"),
        ("word,def,ex,def 2,ex 2\n", "lexicon.csv", "'def' and 'def 2'. If they are different senses"),
        ("Word,Sense,Text,Example\n", "lexicon.csv", "no header row with these columns: gloss"),
        ('{"lemma": "a", "def": ["b", "c"], "ex": "a d"}', "lexicon.jsonl", "row 1 has a list of glosses"),
        ("lemma,gloss,context\n", "lexicon.xlsx", "cannot be read as a workbook"),
        ("lemma,gloss,context\n" + "|".join(map(str, range(1001))) + ",b,c", "lexicon.csv", "1,001 synonyms"),
        ("lemma,gloss,context\na,b," + "c" * 200_000, "lexicon.csv", "more than 10,000 characters"),
        ("lemma,gloss,context,label\na,b,c,maybe\n", "lexicon.csv", "row 2 has the label 'maybe'"),
        ("lemma,gloss,context\na,b," + "c" * 10_001, "lexicon.csv", "more than 10,000 characters"),
        ("lemma,gloss,context\ncafÃ©,b,c\n", "lexicon.csv", "row 2 has garbled letters"),
        (ARABIC_CSV.encode("utf-16")[:-1], "lexicon.csv", "not UTF-8, UTF-16 or Windows-1256 text"),
        ("lemma,gloss,context\n", "lexicon.parquet", "cannot be read as a Parquet"),
        ("lemma,gloss,context\n", "lexicon.docx", "not a .csv"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_invalid_table_error_reports_the_cause(tmp_path, content, name, message):
    with pytest.raises(InputError, match=message):
        read_entries(tmp_path, content, name)
