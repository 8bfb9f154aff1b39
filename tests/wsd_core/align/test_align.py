import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.alignment import add_negative_examples, evaluate_alignment, read_dictionary_examples, read_mcl_wic_uses
from wsd_core.align.combine import Verdict, align
from wsd_core.languages import language_of
from wsd_core.languages.arabic import lemmatisers
from wsd_core.settings import ALIGN_METHODS


@pytest.mark.parametrize(
    ("method", "word", "verdict"),
    [
        ("substring", "housing", Verdict.ACCEPTED),
        ("cosine", "sign", Verdict.ACCEPTED),
        ("levenshtein", "ring", Verdict.SEVERAL),
        ("lemmatisation", "sang", Verdict.ACCEPTED),
        ("vote", "sang", Verdict.DOUBTFUL),
        ("combined", "sang", Verdict.ACCEPTED),
    ],
)
def test_each_method_selects_its_expected_word(method, word, verdict):
    context = "housing sign ring sang table"
    alignment = align("sing", context, language_of("en"), pos="VERB", method=method)
    assert (context[alignment.start : alignment.end], alignment.verdict) == (word, verdict)


@pytest.mark.parametrize(
    ("language", "lemma", "context", "target"),
    [
        ("ar", "عَيْن", "قَصِيدَةٌ مِنْ عُيُونِ الشِّعْرِ", "عُيُونِ"),
        ("ar", "قلم", "ﻻ يكتب إلا بقلمه.", "بقلمه"),
        ("ar", "رأس المال", "زاد رأس مالهم", "رأس مالهم"),
        ("ar", "سكة حديد", "سافر بسكة الحديد", "بسكة الحديد"),
        ("en", "take off", "The plane took off late", "took off"),
        ("en", "well-known", "a well known face", "well known"),
        ("en", "dog", "the dog's bowl", "dog"),
        ("en", "take off", "Do what it takes. Off you go", None),
        ("ar", "سلام", "قال ﷺ أفشوا السلام", "السلام"),
        ("en", "C++", "I write C and C++ daily", "C++"),
        ("en", "C#", "I write C++ daily", None),
        ("en", "win", "he won't come", None),
        ("en", "take_off", "it took off", "took off"),
        ("en", "look after sb", "she looks after him", "looks after"),
        ("ar", "السلام", "ألقى سلامه", "سلامه"),
        ("ar", "الله", "قال له", None),
        ("ar", "متسلسل", "فلم متسلسل", "متسلسل"),
        ("ar", "امرأة", "حقوق المرأة", "المرأة"),
        ("ar", "كتاب", "كتب الولد رسالة", None),
        ("ar", "بحث عن", "بحث المجلس القضية بعيدا عن الإعلام", None),
        ("en", "see", "he cut it with a saw", None),
        ("en", "colour", "bright colors", "colors"),
        ("en", "café", "a small cafe", "cafe"),
        ("fr", "eau", "un verre d'eau", "eau"),
        ("en", "cat", "a long catalogue", None),
        ("en", "...", "no lemma here", None),
    ],
)
def test_only_the_expected_target_is_accepted(language, lemma, context, target):
    alignment = align(lemma, context, language_of(language))
    assert (context[alignment.start : alignment.end] if alignment.accepted else None) == target


@pytest.mark.parametrize(
    ("context", "verdict"),
    [
        ("they run and we ran", Verdict.SEVERAL),
        ("after the run", Verdict.DOUBTFUL),
        ("a fast runt", Verdict.DOUBTFUL),
        ("a quiet evening", Verdict.NOT_FOUND),
    ],
)
def test_an_uncertain_alignment_is_not_accepted(context, verdict):
    alignment = align("run", context, language_of("en"), pos="VERB")
    assert (alignment.verdict, alignment.accepted) == (verdict, False)
    assert alignment.confidence <= 0.5


def test_forms_from_the_lexicon_are_used():
    assert not align("إنسان", "حضر البشر مبكرا", language_of("ar")).accepted
    assert align("إنسان", "حضر البشر مبكرا", language_of("ar"), forms="نَاس|بَشَر").accepted


def test_the_lemmatiser_analyses_only_possible_matches_once_each(monkeypatch):
    analyser, analysed_words = lemmatisers._load_farahidi_analyser(), []
    analyse = analyser.analyze
    monkeypatch.setattr(analyser, "analyze", lambda word: analysed_words.append(word) or analyse(word))
    lemmatisers._analyse_with_farahidi.cache_clear()
    for context in ("سمعتهم يقولون الحق في المجلس", "يقولون ما قال المقاول"):
        align("قَالَ", context, language_of("ar"), pos="VERB")
    assert analysed_words == ["يقولون"]


@pytest.mark.parametrize("code", ["ar", "en", "fr"])
@given(data=st.data())
def test_any_text_gives_a_span_of_whole_words_or_none(code, data):
    text = st.text("ab s'-,_كتباليةهوأءً\u064e\u0651\u0640\u0654\u200fﻻﷺİ", max_size=12)
    lemma, language = data.draw(text), language_of(code)
    context = data.draw(text) + data.draw(st.sampled_from(["", lemma])) + data.draw(text)
    pos, method = data.draw(st.sampled_from(["", "NOUN", "VERB", "ADJ"])), data.draw(st.sampled_from(ALIGN_METHODS))
    alignment, tokens = align(lemma, context, language, pos=pos, method=method), language.tokenise(context)
    assert 0 <= alignment.confidence <= 1
    if alignment.start is None:
        assert not alignment.accepted
    else:
        assert alignment.start in [token.start for token in tokens]
        assert alignment.end in [token.end for token in tokens]


@pytest.mark.parametrize("code", ["ar", "en"])
def test_dictionary_style_examples_with_distractors(code):
    metrics = evaluate_alignment(read_dictionary_examples(code), language_of(code))
    assert (metrics.accuracy, metrics.precision, metrics.false_positive_rate) == (100, 100, 0)
    assert metrics.accepted > 95


@pytest.mark.parametrize(("code", "min_accuracy"), [("ar", 97.5), ("en", 99.0), ("fr", 98.3)])
def test_accuracy_on_the_gold_spans_of_mcl_wic(real_data, code, min_accuracy):
    metrics = evaluate_alignment(
        add_negative_examples(read_mcl_wic_uses(real_data, f"dev/multilingual/dev.{code}-{code}")), language_of(code)
    )
    assert metrics.accuracy >= min_accuracy
    assert metrics.accepted >= 90
    assert metrics.precision >= 99.7
    assert metrics.false_positive_rate < 1
