import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsd_core.align.combine import align
from wsd_core.datasets.targets import map_span
from wsd_core.languages import get_language_without_lemmatiser, language_of


@pytest.mark.parametrize(
    ("code", "source_text", "expected"),
    [
        ("en", "a \ufb01le in the o\ufb03ce", "a file in the office"),
        ("en", "\uff42\uff41\uff4e\uff4b \U0001d41b\U0001d41a\U0001d42d", "bank bat"),
        ("en", "½ m² of Brand™…", "½ m² of Brand™…"),
        ("fr", "un \ufb02euve, un cœur", "un fleuve, un cœur"),
        ("nl", "\u0133s", "ijs"),
        ("de", "Wa\u017f\u017fer, Straße", "Wasser, Straße"),
        ("fa", "\ufb90\ufe98\ufe8e\ufe8f", "کتاب"),
        ("ar", "ملف \ufb01le ﷺ", "ملف file ﷺ"),
    ],
)
def test_normalise_expands_letter_variants_only(code, source_text, expected):
    assert get_language_without_lemmatiser(code).normalise(source_text) == expected


def test_a_span_is_carried_past_expanded_ligatures():
    english, source_context = language_of("en"), "The o\ufb03ce sta\ufb00 lost my \ufb01les"
    context, alignment = english.normalise(source_context), align("file", source_context, english, pos="NOUN")
    assert alignment.accepted
    start, end = map_span((alignment.start, alignment.end), source_context, context, english).stored
    assert context[start:end] == "files"


@pytest.mark.parametrize("code", ["ar", "en", "fr"])
@given(text=st.text("ab .\ufb01\u0133\u01c6\u2163\uff41\uff11\ufdfa\ufdf2\ufefb\ufb4f\U0001d41b", max_size=12))
def test_expansion_keeps_word_boundaries(code, text):
    language = get_language_without_lemmatiser(code)
    stored_words = [token.word for token in language.tokenise(language.normalise(text))]
    assert stored_words == [token.word for token in language.tokenise(text)]
