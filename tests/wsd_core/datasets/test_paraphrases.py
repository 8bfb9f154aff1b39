import random

import pandas as pd
import pytest

from tests.lexicons import build_lexicon, make_topic_rows
from wsd_core.datasets.audit import audit
from wsd_core.datasets.paraphrases import augment_training_pairs, collect_texts
from wsd_core.languages import language_of
from wsd_core.settings import ParaphraseSettings, SplitSettings
from wsd_core.translate import validation
from wsd_core.translate.failures import Failure
from wsd_core.translate.round_trip import Paraphrase

ROWS = [
    ("bank", "sloping land", "we sat on the bank"),
    ("bank", "a place for money", "the bank lent us coins"),
    ("bank", "a row of things", "a bank of switches"),
    ("seal", "a sea animal", "the seal swam to the bank"),
    ("seal", "a stamp of wax", "he broke the seal"),
]
SETTINGS = ParaphraseSettings()


def make_round_trip_result(value):
    return Paraphrase(None, None, value) if isinstance(value, Failure) else Paraphrase(value)


def augment_lexicon(replacements, rows=ROWS, code="en", pivots=("es",)):
    lexicon = build_lexicon(rows, code, split_settings=SplitSettings(dev=0, test=0))
    pairs = lexicon.pairs.assign(split=lexicon.pairs["split"].mask(lexicon.pairs["lemma"] == "seal", "test"))
    paraphrases = {
        text: make_round_trip_result(replacements.get(text, text))
        for text in collect_texts(pairs[pairs["split"] == "train"], SETTINGS)
    }
    return pairs, augment_training_pairs(
        pairs, lexicon.senses, dict.fromkeys(pivots, paraphrases), language_of(code), SETTINGS
    )


def get_reject_reasons(result):
    return result.rejects["reason"][result.rejects["reason"] != "paraphrase_unchanged"].tolist()


def test_a_paraphrased_context_has_its_origins_labels_and_a_new_span():
    pairs, result = augment_lexicon({"we sat on the bank": "Banks  are where we sat"})
    rows = result.added_pairs.merge(pairs, left_on="origin_id", right_on="pair_id", suffixes=("", "_before"))
    assert rows[["gloss", "label"]].values.tolist() == rows[["gloss_before", "label_before"]].values.tolist()
    columns = ["context", "target_start", "target_end", "context_before", "paraphrased", "via", "split"]
    assert rows[columns].drop_duplicates().values.tolist() == [
        ["Banks are where we sat", 0, 5, "we sat on the bank", "context", "es", "train"]
    ]
    assert (len(rows), result.attempt_count, len(result.rejects)) == (3, 6, 5)


def test_an_arabic_span_is_found_in_both_spellings():
    rows = [("عين", "عضو البصر", "أغمض الطفل عينه"), ("عين", "ينبوع الماء", "شرب من العين")]
    [row, _] = augment_lexicon({"شرب من العين": "ارْتَوَى مِنَ العَيْنِ"}, rows, "ar")[1].added_pairs.itertuples()
    assert row.context[row.target_start : row.target_end] == "العين"
    assert row.source_context[row.source_start : row.source_end] == "العَيْنِ"


@pytest.mark.parametrize(
    ("replacements", "expected"),
    [
        ({"we sat on the bank": "We sat on the bank."}, []),
        ({"we sat on the bank": None}, ["untranslatable"]),
        ({"we sat on the bank": validation.INCOMPLETE}, ["translation_incomplete"]),
        ({"sloping land": validation.WRONG_LANGUAGE}, ["translation_wrong_language"]),
        ({"we sat on the bank": "we sat on the shore"}, ["paraphrase_lost_target"]),
        ({"we sat on the bank": "the bank by the bank"}, ["paraphrase_lost_target"]),
        ({"we sat on the bank": "The seal swam to the bank!"}, ["paraphrase_held_out"]),
        ({"we sat on the bank": "the bank lent us coins"}, ["paraphrase_repeats"]),
        ({"we sat on the bank": "on a bank", "a bank of switches": "on a bank"}, ["paraphrase_repeats"] * 2),
        ({"sloping land": "a row of things"}, ["paraphrase_repeats"]),
        ({"sloping land": "a sea animal"}, ["paraphrase_held_out"]),
        ({"sloping land": "as in we sat on the bank"}, ["paraphrase_conflicts"]),
    ],
)
def test_an_invalid_paraphrase_adds_nothing(replacements, expected):
    _, result = augment_lexicon(replacements)
    assert (get_reject_reasons(result), len(result.added_pairs), len(result.rejects)) == (
        expected,
        0,
        result.attempt_count,
    )


def test_a_paraphrase_is_rejected_if_its_origin_has_the_lemma_twice():
    lexicon = build_lexicon(ROWS, split_settings=SplitSettings(dev=0, test=0))
    repeated_context = "we sat on the bank by a bank"
    pairs = lexicon.pairs.replace({"we sat on the bank": repeated_context})
    paraphrases = {text: Paraphrase(text) for text in collect_texts(pairs, SETTINGS)}
    paraphrases[repeated_context] = Paraphrase("we sat on the shore by a bank")
    assert get_reject_reasons(
        augment_training_pairs(pairs, lexicon.senses, {"es": paraphrases}, language_of("en"), SETTINGS)
    ) == ["paraphrase_lost_target"]


def test_paraphrased_glosses_are_paired_only_with_contexts_that_have_a_true_one():
    _, result = augment_lexicon(
        {"sloping land": "land that slopes", "a row of things": "things in a row"}, pivots=["es", "fr"]
    )
    assert sorted(result.added_pairs[["context", "gloss", "label"]].values.tolist()) == [
        ["a bank of switches", "land that slopes", False],
        ["a bank of switches", "things in a row", True],
        ["we sat on the bank", "land that slopes", True],
        ["we sat on the bank", "things in a row", False],
    ]
    assert get_reject_reasons(result) == ["paraphrase_repeats"] * 2


@pytest.mark.parametrize("seed", range(3))
def test_random_paraphrases_pass_the_audit_and_are_all_counted(seed):
    lexicon, rng = build_lexicon(make_topic_rows()), random.Random(seed)
    all_texts = sorted({*lexicon.pairs["context"], *lexicon.pairs["gloss"]})

    def pick_paraphrase(text):
        similar_texts = [other for other in all_texts if text.split()[1] in other]
        return rng.choice(
            [None, text, f"{text} too", f"{text} too", rng.choice(all_texts), f"{rng.choice(similar_texts)} too"]
        )

    texts = sorted(collect_texts(lexicon.pairs[lexicon.pairs["split"] == "train"], SETTINGS))
    paraphrases = {pivot: {text: Paraphrase(pick_paraphrase(text)) for text in texts} for pivot in ("es", "fr")}
    added_pairs, rejects, attempt_count = augment_training_pairs(
        lexicon.pairs, lexicon.senses, paraphrases, language_of("en"), SETTINGS
    )
    audit(pd.concat([lexicon.pairs, added_pairs], ignore_index=True), lexicon.senses, language_of("en"))
    assert (set(added_pairs["split"]), added_pairs["candidate"].nunique() + len(rejects)) == ({"train"}, attempt_count)
