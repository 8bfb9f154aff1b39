"""A lemma in capitals is an acronym only where the source does not capitalise every lemma."""

import pytest

from tests.lexicons import build_lexicon, write_csv
from wsd_core.languages import language_of
from wsd_core.prediction import Predictor, Use
from wsd_core.task_types import WIC

ROWS = [
    ("bank", "a shore", "the bank was steep"),
    ("bat", "a club", "the bat broke"),
    ("seal", "a stamp", "a seal"),
]


def get_verdict(rows, lemma, context):
    [prediction] = Predictor(build_lexicon(rows).senses, language_of("en"), load=None).predict([Use(lemma, context)])
    return prediction.verdict


@pytest.mark.parametrize("convert_case", [str.lower, str.upper])
def test_prediction_finds_a_lemma_that_is_typed_in_capitals(convert_case):
    rows = [(convert_case(lemma), gloss, context) for lemma, gloss, context in ROWS]
    assert get_verdict(rows, "BANK", "we sat on the bank") == "accepted"


def test_prediction_keeps_an_acronym_apart_from_its_lower_case_word():
    rows = [*ROWS, ("AIDS", "a disease", "a cure for AIDS")]
    assert get_verdict(rows, "AIDS", "research on AIDS") == "accepted"
    assert get_verdict(rows, "AIDS", "teaching aids") == "doubtful"


def test_a_table_of_pairs_may_have_every_lemma_in_capitals(tmp_path):
    rows = [(lemma.upper(), context, f"another {lemma}") for lemma, _, context in ROWS]
    file = write_csv(tmp_path / "pairs.csv", rows, ("lemma", "context1", "context2"))
    assert [pair.reason for pair in WIC.read_prediction_rows(file, "en", None, None)] == [""] * 3
