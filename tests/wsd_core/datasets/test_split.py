import pytest

from tests.lexicons import LEMMAS, build_lexicon, make_topic_rows
from wsd_core.settings import SplitSettings

ROWS = make_topic_rows([first + second for first in LEMMAS[:8] for second in LEMMAS])


def build_true_pairs(rows=ROWS, **settings):
    return build_lexicon(rows, split_settings=SplitSettings(**settings)).pairs.query("label").set_index("pair_id")


@pytest.mark.parametrize("method", ["unseen-lemmas", "seen-senses"])
def test_split_shares_approximate_the_settings(method):
    shares = build_true_pairs(method=method, dev=0.1, test=0.2)["split"].value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"train": 0.7, "dev": 0.1, "test": 0.2}, abs=0.04)


def test_unseen_lemmas_keeps_a_lemma_in_one_split():
    assert build_true_pairs().groupby("lemma")["split"].nunique().max() == 1


def test_seen_senses_keeps_each_sense_in_training_even_with_large_held_out_shares():
    pairs = build_true_pairs(method="seen-senses", dev=0.45, test=0.45)
    assert set(pairs.query("split == 'train'")["sense_id"]) == set(pairs["sense_id"])
    assert (pairs["split"] == "train").mean() == pytest.approx(1 / 3)


@pytest.mark.parametrize("method", ["unseen-lemmas", "seen-senses"])
def test_splits_depend_on_the_seed_but_not_on_row_order_or_deletions(method):
    before = build_true_pairs(method=method)["split"]
    edited = build_true_pairs(ROWS[:17:-1], method=method)["split"]
    assert (edited == before[edited.index]).all()
    assert (build_true_pairs(method=method, seed=1)["split"] != before).mean() > 0.2


def test_a_context_shared_by_lemmas_stays_in_one_split():
    context = " ".join(LEMMAS)
    lexicon = build_lexicon([(lemma, f"sense {index}", context) for index, lemma in enumerate(LEMMAS)])
    assert lexicon.pairs["split"].nunique() == 1
    assert set(lexicon.rejects["reason"]) == {"context_in_other_split"}
    assert len(lexicon.pairs) + len(lexicon.rejects) == len(LEMMAS)


@pytest.mark.parametrize("method", ["unseen-lemmas", "seen-senses"])
def test_spellings_that_differ_in_a_hyphen_share_a_split(method):
    rows = [
        (lemma + end, "a gloss", f"{word} {lemma}{end}") for lemma in LEMMAS for end in ("-top", "top") for word in "ab"
    ]
    pairs = build_true_pairs(rows, method=method, dev=0.3, test=0.3)
    assert pairs["split"].nunique() == 3
    assert pairs.groupby(pairs["context"].str.replace("-", ""))["split"].nunique().max() == 1
