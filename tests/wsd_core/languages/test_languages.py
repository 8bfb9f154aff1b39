import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsd_core.errors import InputError
from wsd_core.languages import language_of, parse_language_code
from wsd_core.languages.language import Fit

ARABIC, ENGLISH = language_of("ar"), language_of("en")


@pytest.mark.parametrize(
    ("source_text", "expected"),
    [
        ("كَتَبَ  الـــوَلَدُ", "كتب الولد"),
        ("سَأَلَ", "سأل"),
        ("سا\u0654ل", "سأل"),
        ("\u200fﻻ ﺑﺄﺱ\u200e", "لا بأس"),
        ("کتابی ٱلجدید ﯾﮑﺘﺐ", "كتابي الجديد يكتب"),
    ],
)
def test_stored_arabic_loses_diacritics_and_keeps_its_letters(source_text, expected):
    assert ARABIC.normalise(source_text) == expected


def test_keys_ignore_folded_letters_case_and_punctuation():
    assert ARABIC.compute_key("إلى المدرسة!") == ARABIC.compute_key("الي، المدرسه")
    assert ENGLISH.compute_key("The dog’s bowl.") == ENGLISH.compute_key("the dog's  bowl")
    assert ENGLISH.compute_key("a part") != ENGLISH.compute_key("apart")


@pytest.mark.parametrize("language", [ARABIC, ENGLISH, language_of("fr")], ids=["ar", "en", "fr"])
@given(text=st.text("ab 'sبتاأً\u0640\u0654\u0301\u200fﻻﷺ.,-", max_size=20))
def test_token_offsets_refer_to_the_source_text(language, text):
    assert [language.normalise(text[start:end]) for _, start, end, _ in language.tokenise(text)] == [
        token.word for token in language.tokenise(text)
    ]
    assert all(left.end <= right.start for left, right in pairwise(language.tokenise(text)))


@pytest.mark.parametrize(
    ("language", "word", "lemma", "pos", "expected"),
    [
        (ARABIC, "وبمدرستهم", "مدرسة", "NOUN", True),
        (ARABIC, "عيون", "عين", "NOUN", True),
        (ARABIC, "بازدرائه", "ازدراء", "NOUN", True),
        (ARABIC, "يقولون", "قال", "VERB", True),
        (ARABIC, "مكتبة", "كتاب", "NOUN", False),
        (ARABIC, "الكاتب", "كتاب", "NOUN", False),
        (ARABIC, "البحر", "حر", "NOUN", False),
        (ARABIC, "مكتبة", "مَكْتَب", "NOUN", False),
        (ARABIC, "المكتبية", "مكتب", "NOUN", False),
        (ARABIC, "المكاتب", "مكتب", "NOUN", True),
        (ARABIC, "لزملائنا", "زَمِيل", "NOUN", True),
        (ARABIC, "الطالبات", "طالب", "", True),
        (ARABIC, "غالية", "غَال", "ADJ", True),
        (ARABIC, "هواه", "هَوًى", "", True),
        (ARABIC, "لمدة", "مدة", "", True),
        (ARABIC, "واحرزت", "أَحْرَزَ", "VERB", True),
        (ARABIC, "اللاَّئِمَةَ", "لاَئِمَةٌ", "NOUN", True),
        (ARABIC, "العَلَمُ", "عِلْم", "NOUN", False),
        (ARABIC, "كَتَبَ", "كِتَاب", "NOUN", False),
        (ARABIC, "كُتُبُ", "كِتَاب", "NOUN", True),
        (ARABIC, "كُتِبَتْ", "كَتَبَ", "VERB", True),
        (ARABIC, "الكتب", "كَتَبَ", "", False),
        (ARABIC, "سأل", "سال", "VERB", False),
        (ARABIC, "أعلام", "إعلام", "NOUN", False),
        (ARABIC, "عن", "عَنَى", "VERB", False),
        (ARABIC, "عنه", "عن", "", True),
        (ARABIC, "سال", "سأل", "VERB", False),
        (ARABIC, "يبدو", "بدأ", "VERB", False),
        (ARABIC, "يرى", "رأى", "VERB", True),
        (ARABIC, "التاثير", "تأثير", "NOUN", True),
        (ARABIC, "رأيك", "رأى", "VERB", False),
        (ARABIC, "مصري", "مصر", "NOUN", False),
        (ARABIC, "مِصْرِيٌّ", "مصر", "NOUN", False),
        (ARABIC, "كِتَابِي", "كتاب", "NOUN", True),
        (ARABIC, "هم", "هم", "NOUN", False),
        (ARABIC, "المسئولون", "مسؤول", "NOUN", True),
        (ARABIC, "الشئون", "شأن", "NOUN", True),
        (ARABIC, "فتحت", "فتح", "VERB", True),
        (ARABIC, "فهم", "فَهِمَ", "VERB", True),
        (ARABIC, "وهم", "وَهْم", "NOUN", True),
        (ARABIC, "غيّر", "غَيَّرَ", "VERB", True),
        (ARABIC, "القاضي", "قَاضٍ", "NOUN", True),
        (ENGLISH, "panicked", "panic", "VERB", True),
        (ENGLISH, "won", "win", "VERB", True),
        (ENGLISH, "wives", "wife", "NOUN", True),
        (ENGLISH, "fixed", "fix", "VERB", True),
        (ENGLISH, "singed", "sing", "VERB", False),
        (ENGLISH, "ran", "run", "NOUN", False),
        (language_of("fr"), "Chevaux", "cheval", "", True),
        (language_of("de"), "Häuser", "Haus", "", True),
        (language_of("ru"), "книгами", "книга", "", True),
        (language_of("fr"), "chevalier", "cheval", "", False),
        (ENGLISH, "Went", "go", "VERB", True),
        (ENGLISH, "hopping", "hop", "VERB", True),
        (ENGLISH, "mice", "mouse", "NOUN", True),
        (ENGLISH, "happier", "happy", "ADJ", True),
        (ENGLISH, "used", "use", "VERB", True),
        (ENGLISH, "glorped", "glorpe", "VERB", True),
        (ENGLISH, "bed", "be", "VERB", False),
        (ENGLISH, "seed", "see", "VERB", False),
        (ENGLISH, "hoping", "hop", "VERB", False),
        (ENGLISH, "runner", "run", "", False),
        (ENGLISH, "covering", "cover", "NOUN", False),
    ],
)
def test_a_word_is_a_form_of_its_lemma(language, word, lemma, pos, expected):
    assert (language.grammar.fit(word, lemma, pos) >= Fit.SHARED) is expected


def test_tags_map_to_language_codes():
    assert [parse_language_code(tag) for tag in ("arb", "en-GB", "FR", "Arabic", "eu")] == [
        "ar",
        "en",
        "fr",
        "ar",
        "eu",
    ]
    with pytest.raises(InputError, match="such as ar, en"):
        language_of("klingon")


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("ara eng english bul cat dan deu ell spa fas fin fra glg", "ar en en bg ca da de el es fa fi fr gl"),
        ("heb ind isl ita lit nld pol por ron rus slk slv swe tur", "he id is it lt nl pl pt ro ru sk sl sv tr"),
        ("hbs bs hr hrv sr zsm no nob nno als", "hbs hbs hbs hbs hbs ms nb nb nn sq"),
        ("hun ger ukr_Cyrl srp nor", "hu de uk hbs nb"),
        ("tl iw ast ckb cmn prs und qqq", "tl iw ast ckb cmn prs und qqq"),
    ],
)
def test_only_equivalent_codes_are_replaced(tags, expected):
    assert [parse_language_code(tag) for tag in tags.split()] == expected.split()


def test_common_tags_do_not_import_langcodes(monkeypatch):
    monkeypatch.setitem(sys.modules, "langcodes", None)
    assert [parse_language_code(tag) for tag in ("ar", "arb", "eng", "fr-CA")] == ["ar", "ar", "en", "fr"]


def test_a_language_without_a_dictionary_requires_lemmatiser_none():
    with pytest.raises(InputError, match=r"align\.lemmatiser=none"):
        language_of("eu")
    assert language_of("eu", "none").grammar.fit("Etxe", "etxe", "") is Fit.SURE


def test_vowel_signs_do_not_end_a_word():
    assert [token.word for token in language_of("hi").tokenise("मेरी किताबें।")] == ["मेरी", "किताबें"]


@pytest.mark.parametrize("lemma", ["lie", "be", "go", "knife", "basis", "try", "Panic", "good", "person", "mouse"])
def test_the_english_prefilter_keeps_every_matching_word(lemma):
    forms = "lying lay lied was Been went gone knives bases tries panicked best people mice"
    words, grammar = [lemma, "xylophone", *forms.split()], language_of("en").grammar
    matching_indices = {
        index for index, word in enumerate(words) for pos in ("", "NOUN", "ADJ") if grammar.fit(word, lemma, pos)
    }
    assert {0} < matching_indices <= set(grammar.find_candidates(words, lemma))


@pytest.mark.parametrize("code", ["ar", "en", "fr"])
@given(st.text("ab s'+#_1²-,;:.!?()\"،؛كًـ", max_size=8))
def test_a_key_has_the_words_of_its_text(code, text):
    language = language_of(code)
    assert language.compute_key(text) == " ".join(language.word.findall(language.fold(text)))
