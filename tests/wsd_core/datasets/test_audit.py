"""Each audit check fails on a dataset with the corresponding corruption."""

import pandas as pd
import pytest

from tests.lexicons import build_lexicon, make_topic_rows
from wsd_core.datasets.audit import audit, audit_entry_ids
from wsd_core.errors import AuditError
from wsd_core.languages import language_of
from wsd_core.settings import SplitSettings


@pytest.fixture(scope="module")
def lexicon():
    return build_lexicon(make_topic_rows())


def get_first_row(pairs, query):
    return pairs.query(query).iloc[[0]]


def append_row(pairs, row):
    return pd.concat([pairs, row], ignore_index=True)


def modify_row(pairs, query, **values):
    row = get_first_row(pairs, query)
    return append_row(pairs.drop(row.index), row.assign(**values))


CORRUPTIONS = {
    "no template in two splits": lambda pairs: pairs.assign(template="the _ here"),
    "no context in two splits": lambda pairs: modify_row(
        pairs, "split == 'test'", context=get_first_row(pairs, "split == 'train'")["context"].item().upper()
    ),
    "no lemma in two splits": lambda pairs: modify_row(
        pairs, "split == 'test'", lemma=get_first_row(pairs, "split == 'train'")["lemma"].item()
    ),
    "no pair both true and false": lambda pairs: append_row(
        pairs, get_first_row(pairs, "label").assign(label=False, pair_id="new", context_id="new")
    ),
    "no pair twice": lambda pairs: append_row(pairs, get_first_row(pairs, "split == 'train'")),
    "every context has a true sense": lambda pairs: modify_row(pairs, "label", label=False),
    "every span on a whole word": lambda pairs: modify_row(
        pairs, "label", target_end=lambda row: row["target_end"] - 1, source_end=lambda row: row["source_end"] - 1
    ),
    "held-out contexts meet all their senses": lambda pairs: pairs.drop(
        get_first_row(pairs, "split == 'dev' and not label").index
    ),
    "no true context inside its own gloss": lambda pairs: modify_row(
        pairs, "label", gloss=lambda row: "as in " + row["context"]
    ),
}


def test_a_valid_dataset_passes_every_check(lexicon):
    assert set(audit(lexicon.pairs, lexicon.senses, language_of("en"))) == set(CORRUPTIONS)


@pytest.mark.parametrize("check", CORRUPTIONS)
def test_a_corrupted_dataset_fails(lexicon, check):
    with pytest.raises(AuditError, match=check):
        audit(CORRUPTIONS[check](lexicon.pairs), lexicon.senses, language_of("en"))


def test_a_span_on_another_word_than_in_the_source_fails(lexicon):
    with pytest.raises(AuditError, match="every span"):
        audit(modify_row(lexicon.pairs, "label", target_start=0, target_end=3), lexicon.senses, language_of("en"))


def test_seen_senses_fails_on_a_sense_that_training_lacks(lexicon):
    with pytest.raises(AuditError, match="held-out senses are in training"):
        audit(lexicon.pairs, lexicon.senses, language_of("en"), SplitSettings(method="seen-senses"))


@pytest.mark.parametrize(
    ("kept", "rejected"), [("a", ""), ("ab", "b"), ("ab", "c")], ids=["missing", "duplicate", "unknown"]
)
def test_each_entry_id_must_be_output_exactly_once(kept, rejected):
    with pytest.raises(AuditError):
        audit_entry_ids(*(pd.Series(list(ids), dtype="str") for ids in ("ab", kept, rejected)))
