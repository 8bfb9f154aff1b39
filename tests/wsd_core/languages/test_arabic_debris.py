"""Entries written for these tests, in the format of the Dictionary of Contemporary Arabic."""

import pytest

from tests.lexicons import make_entries
from wsd_core.datasets.clean import clean
from wsd_core.languages import language_of


def clean_entry(lemma, gloss, context):
    return clean(make_entries([(lemma, gloss, context)], pos=""), language_of("ar"))


@pytest.mark.parametrize(
    ("lemma", "gloss", "expected_gloss"),
    [
        ("نافذة2", ": فتحة في جدار   أطل من النافذة، - { } .", "فتحة في جدار"),
        ("نافذة", ": نافذة :-  جمع نوافذ: فتحة في جدار :- { } [قرآن] .", "فتحة في جدار"),
        ("نافذة", ": نافذة البيت: فتحة في جداره (انظر: ن ف ذ)", "فتحة في جداره"),
        ("نافذة", ": اسم فاعل من نفذ: فتحة، - غالبا، - في جدار", "فتحة، غالبا، في جدار"),
        ("فتح", ": فتح الرجل الباب/ فتح الباب لفلان أزال إغلاقه", "أزال إغلاقه"),
        ("نافذة", "نافذة الحاسوب:   إطار على الشاشة", "نافذة الحاسوب: إطار على الشاشة"),
    ],
)
def test_cleaning_keeps_only_the_definition(lemma, gloss, expected_gloss):
    [entry] = clean_entry(lemma, gloss, ":-فتح نافذة الغرفة، -").entries.itertuples()
    assert (entry.lemma, entry.gloss, entry.context) == (lemma.rstrip("2"), expected_gloss, "فتح نافذة الغرفة")


@pytest.mark.parametrize(
    ("gloss", "context", "reason"),
    [
        (": فتح / فتح", ":-  مصدر فتح.", "gloss_repeats_lemma"),
        (": نصر", ":-  مصدر فتح.", "not_an_example"),
        ("نصر", "اسم مرة من فتح", "not_an_example"),
        (": نصر (انظر: ف ت ح", "- فتح).", "not_an_example"),
        (": فتح قلبه: باح بسره", "، - فتح النار.", "not_an_example"),
        (": نصر :-? فتح قلبه: باح { }", "فتح لنا قلبه", "not_an_example"),
        (": فتح قلبه: باح بسره، - فتح عينه: انتبه", "، - فتح النار.", "empty_gloss"),
        (": فتح :-  جمع فتوح (لغير المصدر { } لغير المصدر)", "وفتوحات", "empty_gloss"),
        (": فتح :-  (انظر: ف ت ح", "- فتح).", "cross_reference"),
    ],
)
def test_notes_and_examples_of_idioms_are_rejected(gloss, context, reason):
    assert clean_entry("فتح", gloss, context).rejects["reason"].tolist() == [reason]
