"""Markup, placeholders, numbered senses, translations and labels in a table's cells."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lexicons import build_table, get_true_pairs
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.settings import PairSettings
from wsd_core.sources.bilingual import strip_translations
from wsd_core.sources.entries import Entry, build_entries_table
from wsd_core.sources.markup import strip_markup
from wsd_core.sources.numbering import match_examples, split_senses, strip_sense_number

LABELLED_HEADER = ("lemma", "gloss", "context", "label")


def test_markup_is_removed_from_every_column(tmp_path):
    rows = [
        ("<b>seal</b>", "a sea animal", "A seal swam by."),
        ("bank<sup>1</sup>", "<i>river</i>&nbsp;land<br>", "We sat on the <b>bank</b>.<br/>The bank&#39;s steep."),
    ]
    dataset = build_table(tmp_path, rows)
    assert get_true_pairs(dataset) == [
        ("bank", "river land", "The bank's steep."),
        ("bank", "river land", "We sat on the bank."),
        ("seal", "a sea animal", "A seal swam by."),
    ]
    assert not dataset.pairs.astype("str").sum(axis="columns").str.contains("[<&]").any()


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('<SPAN class="x">b</SPAN>ank <a href=/x/y>side</a>', "bank side"),
        ("&lt;b&gt;fish&lt;/b&gt; &amp;amp; chips", "fish & chips"),
        ("<hi>river</hi> land<!-- check --><script>alert(1)</script>", "river land"),
        ("[b][i]river[/i][/b] [[shore|land]], '''wet''' and **low**", "river land, wet and low"),
        ("<ol><li>a shore</li><li>a firm</li></ol>", "1. a shore\n2. a firm"),
        ("\x1b[1;32mriver land\x1b[0m", "river land"),
        ("<p>عضو&nbsp;البصر</p>", "عضو البصر"),
    ],
)
def test_strip_markup(cell, expected):
    assert strip_markup(cell) == expected


@pytest.mark.parametrize("cell", ["x < y and z > 1", "if a<b and c>d", "tell <sb> off", "R&D&copy", "2**3**4", "[sic]"])
def test_text_that_resembles_markup_is_unchanged(cell):
    assert strip_markup(cell) == cell


@pytest.mark.parametrize("gloss", ['"', "ditto", "Ditto.", "#N/A", "N/A", "n.a.", "#REF!", "〃", "NULL", "TBD", "نفسه"])
def test_a_placeholder_gloss_is_rejected(tmp_path, gloss):
    dataset = build_table(tmp_path, [("null", "none", "a null result"), ("null", gloss, "a null set")])
    assert get_true_pairs(dataset) == [("null", "none", "a null result")]
    assert (list(dataset.senses["gloss"]), list(dataset.rejects["reason"])) == (["none"], ["placeholder"])


def test_a_spreadsheet_error_is_not_a_lemma_or_pos(tmp_path):
    rows = [("#N/A", "n", "a shore", "a steep bank"), ("bank", "#N/A", "a shore", ""), ("bank", "n", "a firm", "")]
    dataset = build_table(tmp_path, rows, header=("lemma", "pos", "gloss", "context"))
    assert (list(dataset.senses["pos"]), list(dataset.rejects["reason"])) == (["NOUN", "NOUN"], ["placeholder"])


@pytest.mark.parametrize(
    "template",
    [
        *("1. {} 2. {}", "1) {}; 2) {}", "(1) {} (2) {}", "[1] {}\n[2] {}", "1- {} 2- {}", "1-{} 2-{}", "1.{};2.{}"),
        *("①{}②{}", "a) {} b) {}", "I. {} II. {}", "(i) {} (ii) {}", "1 {} 2 {}", "n. 1. {} 2. {}", "{}; 2. {}"),
        *(
            "١- {} ٢- {}",
            "۱) {} ۲) {}",
            "أ- {} ب- {}",
            "1 - {} 2 - {}",
            "1: {} 2: {}",
            "{} 2) {}",
            "أولا: {} ثانياً: {}",
        ),
    ],
)
@pytest.mark.parametrize("senses", [("river land", "a firm of 5 or more"), ("عضو البصر", "ينبوع الماء")])
def test_split_senses(template, senses):
    assert split_senses(template.format(*senses)) == dict(enumerate(senses, start=1))


def test_a_sense_may_end_in_a_preposition():
    assert split_senses("1. to rely on 2. to deposit money") == {1: "to rely on", 2: "to deposit money"}


@pytest.mark.parametrize(
    "gloss",
    [
        *("1 or 2 small things", "between 1.5 and 2.5 metres", "the sum of 1 and 2. A prime", "1-2 days of rest"),
        *("a test with two parts: (1) reading and (2) writing", "either (a) this or (b) that", "1. oder 2. Person"),
        *("a car with 2 doors", "vitamin A. Not vitamin B. A nutrient", "1 divided by 2 exactly so"),
    ],
)
def test_numbers_inside_one_sense_do_not_split_it(gloss):
    assert split_senses(gloss) == {}


@pytest.mark.parametrize(
    ("gloss", "language", "expected"),
    [("2. a firm", "en", "a firm"), ("٢- جاسوس", "ar", "جاسوس"), ("3. Person", "de", None), ("2-door car", "en", None)],
)
def test_strip_sense_number(gloss, language, expected):
    assert strip_sense_number(gloss, language) == (expected or gloss)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1. a x 2. b x 3. c x"], {1: ["a x"], 2: ["b x"], 3: ["c x"]}),
        (["3) c x", "1) a x"], {1: ["a x"], 3: ["c x"]}),
        (["1. a x 2. b x"], None),
        (["a x | b x | c x"], None),
        (["2. b x 4. d x"], None),
        (["3. c x 1. a x 2. b x"], {1: ["a x"], 2: ["b x"], 3: ["c x"]}),
    ],
)
def test_match_examples(cells, expected):
    assert match_examples([1, 2, 3], cells) == expected


def test_numbered_senses_get_their_numbered_examples(tmp_path):
    row = ("bank", "1. river land 2. a lender", "1. We sat on the bank. 2. The bank refused the loan.")
    assert get_true_pairs(build_table(tmp_path, [row])) == [
        ("bank", "a lender", "The bank refused the loan."),
        ("bank", "river land", "We sat on the bank."),
    ]


def test_unnumbered_examples_of_numbered_senses_are_rejected(tmp_path):
    rows = [
        ("عين", "١- عضو البصر ٢- ينبوع الماء", "دمعت عين الطفل|شربنا من عين باردة"),
        ("عين", "جاسوس", "أرسل القائد عينا على العدو"),
    ]
    dataset = build_table(tmp_path, rows, "ar")
    assert list(dataset.senses["gloss"]) == ["عضو البصر", "ينبوع الماء", "جاسوس"]
    assert (len(get_true_pairs(dataset)), list(dataset.rejects["reason"])) == (1, ["several_senses"])


@pytest.mark.parametrize(
    "gloss", ["• a shore • a firm", "a shore | a firm", "It has two meanings: 1. a shore 2. a firm"]
)
def test_a_list_of_senses_is_never_one_gloss(tmp_path, gloss):
    rows = [("bank", gloss, "a steep bank | a rich bank"), ("seal", "an animal", "a grey seal")]
    dataset = build_table(tmp_path, rows)
    assert (len(dataset.senses), list(dataset.rejects["reason"])) == (3, ["several_senses"])


def test_translations_are_removed_from_contexts(tmp_path):
    rows = [
        ("Hand", "Teil des Arms", "Gib mir die Hand ― Give me your hand"),
        ("Bank", "ein Sitz für mehrere", "Wir sitzen auf der Bank ― We sit on the bench"),
        ("Bank", "ein Geldinstitut", "Die Sparkasse ist zu ― The bank is shut"),
    ]
    dataset = build_table(tmp_path, rows, "de")
    assert [pair[2] for pair in get_true_pairs(dataset)] == ["Wir sitzen auf der Bank", "Gib mir die Hand"]
    assert list(dataset.rejects["source_context"]) == ["Die Sparkasse ist zu"]


@pytest.mark.parametrize(
    ("language", "lemma", "cell", "expected"),
    [
        *(
            ("de", "Bank", f"Die Sparkasse ist zu{translation}", "Die Sparkasse ist zu")
            for translation in (
                " – The bank is shut",
                " (The bank is shut)",
                " = the bank is shut",
                "|The bank is shut",
            )
        ),
        ("de", "Bank", "The bank is shut — Die Sparkasse ist zu", "Die Sparkasse ist zu"),
        ("de", "Tor", "das Tor = the gate", "das Tor"),
        ("de", "Hand", "in der Hand ― in hand", "in der Hand"),
        ("de", "Bank", "Die Bank ist zu. The bank is closed.", "Die Bank ist zu."),
        (
            "de",
            "Bank",
            "Die Bank ist zu - It is shut; eine alte Bank - an old bench",
            "Die Bank ist zu | eine alte Bank",
        ),
        ("de", "Bank", "Die Bank ist zu – wir kommen morgen wieder", None),
        ("de", "Bank", "Die Bank ist zu – also was nun", None),
        ("de", "Bank", "Er ging zur Bank (in New York)", None),
        ("en", "hand", "Give me your hand ― Gib mir deine Hand", "Give me your hand"),
        ("en", "hand", "Give me your hand - أعطني يدك", "Give me your hand"),
        ("en", "hand", "Give me your hand — it is cold", None),
        ("en", "joie de vivre", "She had one gift — joie de vivre", None),
        ("ar", "يد", "أعطني يدك Give me your hand", "أعطني يدك"),
        ("ar", "يد", "أعطني يدك (give me your hand)", "أعطني يدك"),
        ("ar", "حمض", "فحصوا الحمض النووي (DNA)", None),
    ],
)
def test_strip_translations(language, lemma, cell, expected):
    assert strip_translations(cell, [lemma], language_of(language)) == (expected or cell)


def test_quoted_examples_and_authors_are_removed_from_the_gloss(tmp_path):
    rows = [
        ("crane", 'a bird; "a crane stood there"', ""),
        ("crane", "a machine; ; - William Blake", '"two cranes stood idle" - William Blake'),
    ]
    assert get_true_pairs(build_table(tmp_path, rows)) == [
        ("crane", "a bird", "a crane stood there"),
        ("crane", "a machine", "two cranes stood idle"),
    ]


def test_a_gloss_with_only_false_rows_is_a_sense_without_an_example(tmp_path):
    rows = [
        ("bank", "a firm", "We sat on the bank.", 0),
        ("bank", "river land", "We sat on the bank.", 1),
        ("bank", "a sea mammal", "We sat on the bank.", 0),
        ("seal", "a sea mammal", "A seal swam past.", 1),
        ("seal", "a sea mammal", "He broke the seal.", 0),
    ]
    dataset = build_table(tmp_path, rows, header=LABELLED_HEADER, pair_settings=PairSettings(negatives="all"))
    assert list(dataset.senses.query("lemma == 'bank'")["gloss"]) == ["river land", "a firm"]
    assert list(dataset.pairs.query("~label")["gloss"]) == ["a firm"]
    assert list(dataset.rejects["reason"]) == ["gloss_of_other_lemma", "labelled_false"]
    assert len(dataset.cleaned) + len(dataset.rejects) == len(rows)


def test_a_pair_with_both_labels_is_rejected(tmp_path):
    rows = [("bank", "a firm", "The bank shut.", 1), ("bank", "a firm", "The bank shut.", 0), ("a", "b", "a c", 1)]
    dataset = build_table(tmp_path, rows, header=LABELLED_HEADER)
    assert list(dataset.rejects["reason"]) == ["conflicting_label", "labelled_false"]


def test_a_row_of_105_synonyms_is_read(tmp_path):
    synonyms = " | ".join(f"word{first}{second}" for first in "abcdefg" for second in "abcdefghijklmno")
    assert len(build_table(tmp_path, [(synonyms, "a gloss", ""), ("bank", "land", "a steep bank")]).senses) == 106


@pytest.mark.parametrize("field", ["source_gloss", "source_context"])
@pytest.mark.parametrize("container", [iter, pd.DataFrame])
def test_a_long_text_raises_input_error_in_every_format(field, container):
    entry = Entry("s1", "bank", "", "land")._replace(**{field: "x" * 1_000_000})
    with pytest.raises(InputError, match=r"words, s1: the \w+ has 1,000,000 characters, and the limit is 10,000"):
        build_entries_table(container([entry]), "words")


@given(st.text("12ab .)(-;<>/&\n①أ", max_size=30))
def test_split_senses_only_returns_parts_of_the_gloss(gloss):
    senses = split_senses(gloss)
    assert len(senses) != 1
    assert all(word in gloss for sense in senses.values() for word in sense.split())


def test_an_excel_control_escape_does_not_create_a_sense(tmp_path):
    rows = [("bank", "a firm", "The bank closed."), ("bank_x000D_", "a firm_x000D_", "The bank was new._x000D_")]
    dataset = build_table(tmp_path, rows)
    assert get_true_pairs(dataset) == [("bank", "a firm", "The bank closed."), ("bank", "a firm", "The bank was new.")]
    assert dataset.pairs["label"].all()


@pytest.mark.parametrize(
    "gloss",
    ["=VLOOKUP(A2,B:C,2)", "=IFERROR(VLOOKUP(A2,Definitions!$B:$C,2,FALSE),B2)", "=Sheet1!B2", "(blank)", "0"],
)
def test_a_formula_or_its_empty_result_is_a_placeholder(tmp_path, gloss):
    dataset = build_table(tmp_path, [("void", "blank", "a void space"), ("void", gloss, "a void set")])
    assert (list(dataset.senses["gloss"]), list(dataset.rejects["reason"])) == (["blank"], ["placeholder"])
