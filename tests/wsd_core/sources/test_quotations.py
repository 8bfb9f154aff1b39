import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsd_core.sources.quotations import clean_example, split_definition


@pytest.mark.parametrize(
    ("text", "gloss", "examples"),
    [
        ("a pot; a pan", "a pot; a pan", []),
        ('a pot; "fill it; then wait"; "a hot pot"- Some Author', "a pot", ["fill it; then wait", "a hot pot"]),
        ('to heat: "warm the pot"', "to heat", ["warm the pot"]),
        ('a pot (as in, "pot luck"); "a hot pot"', 'a pot (as in, "pot luck")', ["a hot pot"]),
        ('a pot; "a hot pot; "a cold pot"; an old pot"', "a pot", ["a hot pot", "a cold pot", "an old pot"]),
        ('a pot; a hot pot"', "a pot", ["a hot pot"]),
        ('to cry; ""Stop!" she cried"; "cry out"', "to cry", ['"Stop!" she cried', "cry out"]),
        ('a pot; "a hot pot"; (`potte\' is old)', "a pot", ["a hot pot"]),
        ("a pot; ; - William Blake", "a pot", []),
        ("a pot; - H.G.Wells; ; --Walter de la Mare; ;", "a pot", []),
        ("a pot; ; a pan; — Luke 14:21", "a pot; a pan", []),
        ("وعاء؛ ؛ - المتنبي", "وعاء", []),
        ('a pot; "a hot pot" - A. Cook; a pan', "a pot; a pan", ["a hot pot"]),
        ('a pot; "a hot pot"; a pan', "a pot; a pan", ["a hot pot"]),
        ('a pot; "a hot pot" H.L.Mencken', "a pot", ["a hot pot"]),
        ('to begin; "Listen," he began', "to begin", ['"Listen," he began']),
        ("a pot; “a hot pot”; “a cold pot” — A. Cook", "a pot", ["a hot pot", "a cold pot"]),
        ("a pot; 'the cook's pot'; ‘a cold pot’", "a pot", ["the cook's pot", "a cold pot"]),
        ("ein Topf; „ein heißer Topf“", "ein Topf", ["ein heißer Topf"]),
        ("un vase ; « un pot chaud » ; « un pot froid »", "un vase", ["un pot chaud", "un pot froid"]),
        ("وعاء؛ «قدر كبيرة»؛ «قدر صغيرة»", "وعاء", ["قدر كبيرة", "قدر صغيرة"]),
    ],
)
def test_split_definition(text, gloss, examples):
    assert split_definition(text) == (gloss, examples)


@pytest.mark.parametrize(
    "gloss",
    [
        'a record; its diameter is 12"',
        'a pad; "scribbling block" is a British term',
        'a greeting, "hello" for instance',
        'used to say: "hello"',
        "a suffix; -ness is another",
        "an aspect of Devi; `splendor'",
        "a pot; - a pan",
        "وعاء؛ - إناء الطبخ",
        "the line London - New York",
    ],
)
def test_a_definition_without_examples_is_unchanged(gloss):
    assert split_definition(gloss, has_lemma=lambda example: False) == (gloss, [])


@pytest.mark.parametrize(
    "text",
    [
        '"a hot pot"',
        'a hot pot"',
        '"a hot pot',
        '"a hot pot" - William Blake',
        'a hot pot"--Shakespeare',
        "“a hot pot” — Walter de la Mare",
        "« a hot pot »",
        "'a hot pot' - Luke 14:21",
        "«a hot pot» - المتنبي",
    ],
)
def test_clean_example_removes_quotation_marks_and_attributions(text):
    assert clean_example(text) == "a hot pot"


@pytest.mark.parametrize(
    "text",
    [
        '"Hi," she said',
        'she said "hi"',
        '"yes" or "no"',
        '"Stop" - she said',
        'a nail of 2"',
        "we flew to the capital - New Delhi",
        "Who came? - John.",
        "'tis the dog's bowl",
    ],
)
def test_a_clean_example_is_unchanged(text):
    assert clean_example(text) == text


@given(st.lists(st.sampled_from([*"\"“”«»';؛:,.-— ()", "pot", "Blake", "12"])).map("".join))
def test_examples_are_substrings_and_no_text_is_duplicated(text):
    gloss, examples = split_definition(text)
    assert all(example in text for example in [*examples, clean_example(text)])
    assert "".join([gloss, *examples]).count("pot") <= text.count("pot")
