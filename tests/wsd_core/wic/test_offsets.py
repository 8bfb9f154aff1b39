import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lexicons import write_csv
from wsd_core.languages import get_language_without_lemmatiser, language_of
from wsd_core.settings import SourceSettings
from wsd_core.sources import mcl_wic, wic_table
from wsd_core.task_types import WIC
from wsd_core.wic.datasets import describe_dataset
from wsd_core.wic.pairs import build_pair_table

UNIT_SIZES = {"utf-32-le": 4, "utf-16-le": 2, "utf-8": 1}


def count_units(text, encoding):
    return len(text.encode(encoding)) // UNIT_SIZES[encoding]


def locate_encoded(lemma, before, target, after, language, encoding):
    span = count_units(before, encoding), count_units(before + target, encoding)
    return wic_table.locate_target(lemma, before + target + after, "", language, (span,))


@pytest.mark.parametrize("encoding", UNIT_SIZES)
@pytest.mark.parametrize(
    ("code", "lemma", "before", "target", "after"),
    [
        ("en", "bank", "😀😀 my ", "bank", " raised its fees"),
        ("en", "bank", "😀😀😀 a bank by the ", "banks", ""),
        ("en", "bat", "🎉🎉🎉🎉 new ", "bat", " for the match"),
        ("en", "give up", "“🎉” she ", "gave up", " at last"),
        ("fr", "été", "Déjà l'hiver après un ", "été", " très sec"),
        ("ar", "عين", "😀 شربنا من ", "العين", " الباردة في الصباح الباكر قبل أن نرحل"),
        ("zh", "银行", "𠮷😀我去", "银行", "取钱了然后回家"),
    ],
)
def test_offsets_in_any_unit_select_the_target(code, lemma, before, target, after, encoding):
    language = get_language_without_lemmatiser(code) if code == "zh" else language_of(code)
    expected = ((len(before), len(before + target)),)
    assert locate_encoded(lemma, before, target, after, language, encoding) == (expected, "")


@given(words=st.lists(st.sampled_from(["😀", "🎉🎉", "café", "the", "—", "𝒜"]), max_size=8), data=st.data())
def test_any_prefix_gives_the_target(words, data):
    before, encoding = " ".join([*words, ""]), data.draw(st.sampled_from(list(UNIT_SIZES)))
    spans, reason = locate_encoded("bank", before, "bank", " was on its own", language_of("en"), encoding)
    assert (spans, reason) == (((len(before), len(before) + 4),), "")


@pytest.mark.parametrize(
    ("lemma", "context", "span", "expected"),
    [
        ("bank", "my bank raised its fees", (5, 9), "bank"),
        ("bank", "my bank raised its fees", (4, 8), "bank"),
        ("bank", "my bank raised its fees", (8, 14), None),
        ("bank", "my firm raised its fees", (5, 9), None),
        ("bank", "😀😀😀😀😀 une rive verte", (15, 19), None),
        ("bank", "😀 une rive verte", (6, 10), "rive"),
        ("give", "she gave up at last", (4, 11), "gave up"),
    ],
)
def test_a_span_is_never_widened_to_a_neighbouring_word(lemma, context, span, expected):
    [(start, end)], reason = wic_table.locate_target(lemma, context, "", language_of("en"), (span,))
    assert (None if reason == "span_off_lemma" else context[start:end]) == expected


def test_byte_offsets_in_a_table_may_exceed_the_length_in_code_points(tmp_path):
    header = ("lemma", "sentence1", "sentence2", "start1", "end1", "start2", "end2")
    path = write_csv(tmp_path / "pairs.csv", [("عين", "شربنا من عين", "عين جارية", 16, 22, 0, 6)], header)
    [pair] = wic_table.read_pairs(path, SourceSettings(path="-"), language_of("ar"))
    assert (pair.spans, pair.reason) == ((((9, 12),), ((0, 3),)), "")


@pytest.mark.parametrize(
    ("sentence", "span", "is_reported"),
    [
        ("A crane stood.", (2, 7), False),
        ("Two cranes stood.", (4, 10), False),
        ("A crane stood.", (8, 13), True),
        ("Two cranes stood.", (11, 16), True),
        ("A crane stood.", (3, 8), True),
        ("😀😀 A crane stood.", (7, 12), True),
    ],
)
def test_a_data_file_keeps_its_offsets_and_the_audit_reports_wrong_ones(tmp_path, sentence, span, is_reported):
    record = {
        "id": "dev.en-en.0",
        "lemma": "crane",
        "pos": "NOUN",
        "sentence1": "The crane rose.",
        "sentence2": sentence,
    }
    path = tmp_path / "dev.en-en.data"
    path.write_text(json.dumps([record | {"start1": 4, "end1": 9, "start2": span[0], "end2": span[1]}]))
    pairs = build_pair_table(mcl_wic.read_test_file([path]), "test")
    assert (pairs["start2"][0], pairs["end2"][0]) == span
    finding = '1 pairs break "every target\'s offsets on its lemma", such as dev.en-en.0.'
    assert describe_dataset(pairs, {}, published=True)["findings"] == ([finding] if is_reported else [])
    assert WIC.read_prediction_rows(path, "en", None, None)[0].reason == ("span_off_lemma" if is_reported else "")


@pytest.mark.parametrize("offsets", [("", ""), ("NA", "NA"), (20, 24), ("20.0", "2.4E+01"), ("٢٠", "٢٤")])
def test_markup_is_removed_and_the_offsets_follow(tmp_path, offsets):
    header = ("lemma", "sentence1", "sentence2", "start1", "end1")
    path = write_csv(
        tmp_path / "pairs.csv", [("<b>bank</b>", "Tom &amp; I, the <b>bank</b>.", "a bank", *offsets)], header
    )
    [pair] = wic_table.read_pairs(path, SourceSettings(path="-"), language_of("en"))
    assert (pair.lemma, pair.contexts[0], pair.spans[0], pair.reason) == ("bank", "Tom & I, the bank.", ((13, 17),), "")
    [use] = WIC.read_prediction_rows(path, "en", None, None)
    assert (use.contexts[0], use.spans[0]) == ("Tom &amp; I, the <b>bank</b>.", ((20, 24),))
