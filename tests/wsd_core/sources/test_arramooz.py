"""The definitions here are written for the tests, in the dictionary's layout."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsd_core.errors import InputError
from wsd_core.sources import extract
from wsd_core.sources.arramooz import Sense, parse_definition


def apply_csv_quoting(text):
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        pytest.param(
            'بَابٌ-بَابٌ [ب و ب] (مص. بَابَ). 1."فَتَحَ البَابَ" : أَيْ مَدْخَلُ الدَّارِ. "بَابٌ وَاسِعٌ". (فلان). 2."بَابُ الكِتَابِ": قِسْمُهُ.',
            [Sense(["مَدْخَلُ الدَّارِ"], ["فَتَحَ البَابَ", "بَابٌ وَاسِعٌ"]), Sense(["قِسْمُهُ"], ["بَابُ الكِتَابِ"])],
            id="numbered",
        ),
        pytest.param('بَابٌ-بَابٌ [ب و ب]. "باب الدار" : مدخلها.', [Sense(["مدخلها"], ["باب الدار"])], id="header"),
        pytest.param(
            'باب، ة - ج: أبواب، مؤنث: بابة. "باب الدار" : مدخلها.', [Sense(["مدخلها"], ["باب الدار"])], id="forms"
        ),
        pytest.param("ج: أبواب. (هن). : مدخل البيت. ن. مدخل.", [Sense(["مدخل البيت"])], id="no example"),
        pytest.param(
            ": مَا يُدْخَلُ مِنْ. وَقِيلَ غَيْرُهُ.", [Sense(["مَا يُدْخَلُ مِنْ"])], id="final nun is not the abbreviation of see"
        ),
        pytest.param("(منسوب إلى الباب).", [Sense()], id="header only"),
        pytest.param(
            '"باب الدار" : مدخلها. "باب البيت" : منفذه.',
            [Sense(["مدخلها", "منفذه"], ["باب الدار", "باب البيت"])],
            id="two glosses under one number are one sense",
        ),
        pytest.param(
            '1."باب الدار" : مدخلها.الحديد آية 13نص فيه باب (قرآن). 2. يوسف آية 5 نص آخر للباب (قرآن) : منفذ.',
            [Sense(["مدخلها"], ["باب الدار", "نص فيه باب"]), Sense(["منفذ"], ["نص آخر للباب"])],
            id="scripture",
        ),
        pytest.param(
            '"باب الدار" : مدخلها. طرقت الباب ليلا*فما فتحوا (شاعر).',
            [Sense(["مدخلها"], ["باب الدار", "طرقت الباب ليلا*فما فتحوا"])],
            id="verse",
        ),
        pytest.param(
            ": شهر عدد أيامه 31. وهو حار.", [Sense(["شهر عدد أيامه 31"])], id="a quantity is not a sense number"
        ),
        pytest.param('(مص. باب). باب الدار" : مدخلها.', [Sense(["مدخلها"], ["باب الدار"])], id="no opening mark"),
        pytest.param('"باب الدار" : مدخلها".', [Sense(["مدخلها"], ["باب الدار"])], id="stray mark"),
        pytest.param(
            '"باب الدار" : مدخلها، ومنف',
            [Sense(["مدخلها، ومنف"], ["باب الدار"], is_gloss_truncated=True)],
            id="truncated gloss",
        ),
        pytest.param(
            '"باب الدار" : مدخلها. "فتح الب',
            [Sense(["مدخلها"], ["باب الدار"], truncated_example="فتح الب")],
            id="truncated example",
        ),
        pytest.param(
            '"باب مفتوح" : عكس "باب مغلق".',
            [Sense([], ["باب مفتوح"], unparsed_text=': عكس "باب مغلق".')],
            id="a quoted opposite is not an example",
        ),
    ],
)
def test_parse_definition(definition, expected):
    assert parse_definition(apply_csv_quoting(definition)) == expected


@given(
    st.lists(st.sampled_from(['"', ":", ".", " ", "1.", "2.", "(", ")", "باب", "آية 3", "*", "ج:", "-", "[", "(قرآن)"]))
)
def test_any_text_parses_to_senses_without_quotation_marks_in_examples(fragments):
    senses = parse_definition(apply_csv_quoting("".join(fragments)))
    assert senses
    assert not any('"' in example for sense in senses for example in sense.examples)


def test_entries_have_source_refs_defects_and_irregular_forms(tmp_path):
    with closing(sqlite3.connect(tmp_path / "custom.sqlite")) as database, database:
        database.execute("CREATE TABLE nouns (id, vocalized, broken_plural, definition)")
        rows = [(7, "قَاضِي", "قُضَاة;مؤ:", apply_csv_quoting('1."قاض عادل" : حاكم. 2."سم قا')), (8, "باب", None, " ")]
        database.executemany("INSERT INTO nouns VALUES (?, ?, ?, ?)", rows)
    table = extract("arramooz", tmp_path / "custom.sqlite")
    assert table[["source_ref", "source_context", "forms", "defect"]].to_numpy().tolist() == [
        ["7.1", "قاض عادل", "قُضَاة|قَاض|قاضي|قاضية", ""],
        ["7.2", "سم قا", "قُضَاة|قَاض|قاضي|قاضية", "context_cut_off"],
    ]


def test_a_non_database_file_raises_input_error(tmp_path):
    (tmp_path / "notes.sqlite").write_text("not a database, though long enough to be taken for one")
    with pytest.raises(InputError, match="not an Arramooz database"):
        extract("arramooz", tmp_path / "notes.sqlite")
