"""Lemma identity, and the splits that depend on it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lexicons import LEMMAS, build_lexicon, build_table, get_true_pairs
from wsd_core.datasets.audit import audit, audit_given_split
from wsd_core.datasets.lemmas import get_split_key
from wsd_core.datasets.statistics import compute_statistics
from wsd_core.errors import AuditError, InputError
from wsd_core.languages import language_of
from wsd_core.prediction import Predictor, Use
from wsd_core.settings import SplitSettings

POS_HEADER = ("lemma", "pos", "gloss", "context")
SPLIT_HEADER = ("lemma", "gloss", "context", "split")
ARTICLE_ROWS = [("رأس", "أعلى الجسم", "ضرب رأس الكرة بقوة"), ("الرأس", "أعلى الجسم", "وضع القبعة على الرأس")]


@pytest.mark.parametrize(
    ("language", "lemmas"),
    [
        ("ar", ["رأس", "الرأس", "الراس", "اَلرَّأْس"]),
        ("ar", ["ألوان", "الألوان"]),
        ("ar", ["حرب باردة", "الحرب الباردة"]),
        ("ar", ["مسؤول", "مسئول"]),
        ("en", ["paint", "to paint", "(to) paint", "the paint", "A paint"]),
        ("de", ["Bank", "die Bank"]),
        ("fr", ["eau", "l’eau"]),
    ],
)
def test_spellings_of_a_word_have_one_split_key(language, lemmas):
    assert len({get_split_key(lemma, language_of(language, "none")) for lemma in lemmas}) == 1


@given(st.text("الأبمر", min_size=2, max_size=6))
def test_the_arabic_article_never_changes_the_split_key(lemma):
    assert get_split_key("ال" + lemma, language_of("ar")) == get_split_key(lemma, language_of("ar"))


def test_a_lemma_with_the_article_is_in_the_split_of_the_bare_lemma():
    for seed in range(6):
        pairs = build_lexicon(ARTICLE_ROWS, "ar", split_settings=SplitSettings(dev=0.3, test=0.3, seed=seed)).pairs
        assert (len(pairs), pairs["split"].nunique()) == (2, 1)


def test_the_audit_finds_a_lemma_that_leaks_through_its_article():
    lexicon = build_lexicon(ARTICLE_ROWS, "ar")
    with pytest.raises(AuditError, match="no lemma in two splits"):
        audit(lexicon.pairs.assign(split=["train", "test"]), lexicon.senses, language_of("ar"))


@pytest.mark.parametrize(
    ("language", "rows", "expected"),
    [
        ("en", [("paint", "", "They paint daily."), ("to paint", "", "I want to paint.")], ["paint"]),
        ("en", [("To paint", "", "We paint on Sundays.")], ["paint"]),
        ("en", [("to paint", "v", "She ~ed it."), ("paint, to", "v", ""), ("(to) paint", "", "")], ["paint"]),
        ("en", [("date", "", "a late date"), ("to date", "", "the best to date")], ["date", "to date"]),
        ("en", [("point", "n", "a fine point"), ("to the point", "", "")], ["point", "to the point"]),
        ("en", [("wit", "n", "a dry wit"), ("to wit", "adv", "")], ["wit", "to wit"]),
        ("de", [("die Bank", "noun", "auf der Bank"), ("Bank, die", "noun", "")], ["bank"]),
        ("ar", [("أسد", "", "زأر الأسد"), ("اسد", "", "هو اسد في المعركة")], ["أسد"]),
        ("ar", [("إنسان", "", "جاء إنسان"), ("انسان", "", "")], ["إنسان"]),
        ("ar", [("مدرسه", "", ""), ("مدرسة", "", "هذه مدرسة")], ["مدرسة"]),
        ("ar", [("راس", "", "هو رأس القوم"), ("رأس", "", "")], ["رأس"]),
        ("ar", [("آمن", "", "مكان آمن"), ("أمن", "", ""), ("امن", "", "")], ["آمن", "أمن", "امن"]),
        ("ar", [("سأل", "", "سأل الولد"), ("سال", "", "سال الماء")], ["سأل", "سال"]),
        ("ar", [("كرة", "", "هذه كرة"), ("كره", "", "")], ["كرة", "كره"]),
        ("ar", [("ابن", "", "جاء ابن عمي"), ("أبن", "", "")], ["ابن", "أبن"]),
    ],
)
def test_only_spellings_of_one_word_are_merged(tmp_path, language, rows, expected):
    table = [(lemma, pos, f"sense {index}", context) for index, (lemma, pos, context) in enumerate(rows)]
    lexicon = build_table(tmp_path, table, language, POS_HEADER)
    assert list(lexicon.senses["lemma"].unique()) == expected
    assert len(lexicon.senses) == len(rows)
    assert lexicon.rejects.empty


def test_a_ligature_makes_no_second_lemma():
    lexicon = build_lexicon([("file", "a folder", "The clerk lost my ﬁle"), ("ﬁle", "a tool", "Smooth it with a file")])
    assert (set(lexicon.pairs["lemma"]), sorted(lexicon.pairs["label"])) == ({"file"}, [False, False, True, True])


@pytest.mark.parametrize(
    ("language", "spellings", "context"),
    [
        ("en", ["to paint", "paint"], "We paint it"),
        ("ar", ["اسد", "أسد"], "زأر الأسد"),
        ("en", ["ﬁle", "file"], "a file"),
    ],
)
def test_prediction_finds_a_lemma_under_each_merged_spelling(language, spellings, context):
    senses = build_lexicon([(lemma, "one sense", context) for lemma in spellings], language, pos="").senses
    predictor = Predictor(senses, language_of(language), load=None)
    predictions = list(predictor.predict(Use(lemma, context) for lemma in spellings))
    assert [(prediction.verdict, len(prediction.senses)) for prediction in predictions] == [("accepted", 1)] * 2


def test_a_blank_part_of_speech_makes_no_third_word(tmp_path):
    rows = [
        ("bank", "NOUN", "river land", "We sat on the bank."),
        ("bank", "VERB", "to deposit", "They bank their pay."),
        ("bank", "", "a money firm", "The bank closed early."),
        ("bank", "", "river land", "The bank was steep."),
    ]
    lexicon = build_table(tmp_path, rows, header=POS_HEADER)
    assert (list(lexicon.senses["pos"]), len(get_true_pairs(lexicon))) == (["NOUN", "VERB"], 3)
    assert lexicon.rejects[["source_gloss", "reason"]].to_numpy().tolist() == [["a money firm", "ambiguous_pos"]]


def test_a_given_split_is_honoured_and_dev_is_sampled_from_training(tmp_path):
    rows = [(lemma, "a thing", f"the {lemma} fell", "Test" if lemma < "e" else "train") for lemma in LEMMAS]
    lexicon = build_table(tmp_path, rows, header=SPLIT_HEADER, split_settings=SplitSettings(dev=0.3))
    lemmas = lexicon.pairs.groupby("split")["lemma"].agg(set)
    assert lemmas["test"] == {lemma for lemma in LEMMAS if lemma < "e"}
    assert lemmas["dev"] | lemmas["train"] == set(LEMMAS) - lemmas["test"]
    assert audit_given_split(lexicon.pairs, lexicon.senses, language_of("en"))[1] == []


def test_a_given_split_does_not_leak_silently(tmp_path):
    rows = [
        ("bank", "land", "a seal on the bank", "train"),
        ("seal", "an animal", "A seal on the bank.", "test"),
        ("seal", "a stamp", "a wax seal", "train"),
        ("seal", "a stamp", "a broken seal", ""),
        ("bat", "a club", "A wooden bat", "train"),
        ("bat", "a club", "a wooden bat", "validation"),
    ]
    lexicon = build_table(tmp_path, rows, header=SPLIT_HEADER)
    assert dict(lexicon.pairs[["context", "split"]].to_numpy()) == {
        "A seal on the bank.": "test",
        "a wax seal": "train",
        "a broken seal": "test",
        "a wooden bat": "dev",
    }
    assert list(lexicon.rejects["reason"]) == ["duplicate", "context_in_other_split"]
    checks, [finding] = audit_given_split(lexicon.pairs, lexicon.senses, language_of("en"))
    assert "no lemma in two splits" not in checks
    assert "'seal'" in finding


def test_an_unknown_split_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"row 2 has the split 'fold3'.*--column split="):
        build_table(tmp_path, [("bank", "land", "a steep bank", "fold3")], header=SPLIT_HEADER)


def test_statistics_report_the_share_of_test_glosses_in_training(tmp_path):
    rows = [("car", "a vehicle", "a red car", "train"), ("auto", "a vehicle", "an old auto", "test")]
    lexicon = build_table(tmp_path, [*rows, ("bank", "land", "a steep bank", "test")], header=SPLIT_HEADER)
    test_statistics = compute_statistics(lexicon.pairs)["splits"]["test"]
    assert test_statistics["gloss_in_training_share"] == 0.5


def test_a_spaced_homograph_number_is_removed(tmp_path):
    rows = [
        ("seal", "a mammal", "A seal swam by."),
        ("seal 2", "a stamp", "He broke the seals."),
        ("seal II", "a closure", "The seal leaks."),
    ]
    dataset = build_table(tmp_path, rows)
    assert (set(dataset.pairs["lemma"]), len(dataset.pairs)) == ({"seal"}, 9)


@pytest.mark.parametrize(
    ("lemma", "context"),
    [
        ("World War II", "The world war ended."),
        ("Henry II", "Henry ruled England."),
        ("type 2", "She has type 2 diabetes."),
        ("type 2", "She has type II diabetes."),
        ("vitamin B 12", "Take this vitamin daily."),
        ("cloud 9", "He sat on a cloud."),
    ],
)
def test_a_number_that_is_part_of_the_lemma_is_kept(lemma, context):
    rows = [(lemma, "a thing", context), ("type", "a kind", ""), ("Henry", "a name", "")]
    assert lemma.lower() in set(build_lexicon(rows).senses["lemma"])
