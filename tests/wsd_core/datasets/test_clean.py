import pytest

from tests.lexicons import make_entries
from wsd_core.datasets.clean import clean
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.settings import CleanSettings

OPTIONAL_RULE_CASES = [
    ("en", ("bank", "Bank.", "the bank is shut"), "gloss_repeats_lemma", "gloss_repeats_lemma"),
    ("en", ("bank", "see shore", "the bank is steep"), "cross_reference", "cross_reference"),
    ("ar", ("ضفة", "ن. شاطئ", "ضفة النهر"), "cross_reference", "cross_reference"),
    ("en", ("bank", "a shore", "bank!"), "one_word_context", "one_word_context"),
    ("en", ("take off", "to leave", "take off"), "one_word_context", "one_word_context"),
    ("en", ("bank", "where the river bank rises", "River bank"), "context_in_gloss", "context_in_gloss"),
    ("en", ("bank", "the side of a riv", "a steep bank", "", "gloss_cut_off"), "gloss_cut_off", "cut_off"),
    ("en", ("bank", "a shore", "the bank is st", "", "context_cut_off"), "context_cut_off", "cut_off"),
]
MANDATORY_RULE_CASES = [
    ("en", ("", "a shore", "a steep bank"), "empty_lemma"),
    ("en", ("bank", " - ", "a steep bank"), "empty_gloss"),
    ("en", ("bank", "a shore", "..."), "empty_context"),
    ("en", ("bank", 'a "shore', "", "", "unreadable"), "unreadable"),
]


def clean_rows(rows, language="en", **settings):
    return clean(make_entries(rows), language_of(language), CleanSettings(**settings))


@pytest.mark.parametrize(
    ("language", "row", "reason"), [case[:3] for case in OPTIONAL_RULE_CASES] + MANDATORY_RULE_CASES
)
def test_each_reject_has_its_reason(language, row, reason):
    result = clean_rows([row], language)
    assert (len(result.entries), list(result.rejects["reason"])) == (0, [reason])


@pytest.mark.parametrize(("language", "row", "reason", "rule"), OPTIONAL_RULE_CASES)
def test_a_rule_can_be_turned_off(language, row, reason, rule):
    assert reason not in list(clean_rows([row], language, **{rule: False}).rejects["reason"])


@pytest.mark.parametrize(
    ("language", "row", "gloss"),
    [
        ("en", ("bank", "shore", "a steep bank"), "shore"),
        ("en", ("visit", "see someone", "we visit mum"), "see someone"),
        ("en", ("meet", "see socially", "we meet often"), "see socially"),
        ("en", ("set", "a group, as {1, 2} :-)", "an empty set"), "a group, as {1, 2} :-)"),
        ("en", ("behold", "see with care", "behold the king"), "see with care"),
        ("en", ("bank", ":- a shore { }; see also coast", "a steep bank"), "a shore"),
        ("en", ("bank", "a shore; e.g. a steep bank", "A steep bank."), "a shore"),
        ("en", ("bank", "a shore, the side of a riv", "a steep bank", "", "gloss_cut_off"), "a shore"),
        ("ar", ("ضِفَّة", "جَانِبُ النَّهْرِ(، ج: ضِفَاف", "ضفة عالية"), "جانب النهر"),
        ("ar", ("ضفة", "جانب النهر؛ نحو ضفة عالية", "ضفة عالية"), "جانب النهر"),
    ],
)
def test_a_gloss_is_normalised_and_its_source_text_is_kept(language, row, gloss):
    result = clean_rows([row], language)
    assert (list(result.entries["gloss"]), list(result.entries["source_gloss"])) == ([gloss], [row[1]])


def test_debris_stays_when_the_rule_is_off():
    assert list(clean_rows([("bank", ":- a shore", "")], debris=False).senses["gloss"]) == [":- a shore"]


def test_equal_glosses_are_one_sense_and_a_duplicate_is_rejected():
    rows = [("عَيْن", "نبعُ الماء", "عين جارية"), ("عين", "نبع الماء.", "عين، جارية"), ("عين", "جاسوس", "")]
    result = clean_rows(rows, "ar")
    assert result.senses[["lemma", "gloss", "sense_rank"]].to_numpy().tolist() == [
        ["عين", "نبع الماء", 1],
        ["عين", "جاسوس", 2],
    ]
    assert list(result.rejects["reason"]) == ["duplicate"]


def test_a_sense_is_kept_if_its_example_is_rejected():
    assert list(clean_rows([("bank", "a shore", "bank")]).senses["gloss"]) == ["a shore"]


def test_a_rejected_row_does_not_make_a_valid_one_a_duplicate():
    rows = [("bank", "a shore", "a steep bank", "", "unreadable"), ("bank", "a shore", "a steep bank")]
    assert list(clean_rows(rows).rejects["reason"]) == ["unreadable"]


@pytest.mark.parametrize(("lemma", "language"), [("bank", "ar"), ("عين", "en")])
def test_a_lexicon_in_another_script_is_rejected(lemma, language):
    with pytest.raises(InputError, match="not in its script"):
        clean_rows([(lemma, "a gloss", "")], language)


def test_a_blank_part_of_speech_takes_the_only_one_of_its_lemma():
    table = make_entries(
        [(lemma, f"sense {index}", "") for index, lemma in enumerate(["bank"] * 2 + ["run"] * 3 + ["set"])]
    )
    table["pos"] = ["NOUN", "", "NOUN", "VERB", "", ""]
    assert list(clean(table, language_of("en")).senses["pos"]) == ["NOUN", "NOUN", "NOUN", "VERB", ""]


def test_an_example_rejected_under_one_sense_does_not_become_false_for_it():
    rows = [("bank", "a shore", "a steep bank"), ("bank", "a slope such as a steep bank of snow", "a steep bank")]
    assert clean_rows(rows).rejects["reason"].tolist() == ["conflicting_label", "context_in_gloss"]
