import pandas as pd

from tests.lexicons import build_lexicon, make_entries

FIRST_ROWS = [
    ("bank", "the side of a river", "the muddy bank"),
    ("bank", "a lender", ""),
    ("bat", "a flying mammal", "a bat flew by"),
    ("seal", "a sea mammal", "a seal swam by"),
]
SECOND_ROWS = [
    ("bank", "land beside water", "we sat on the bank"),
    ("bank", "a business that lends", "the bank was closed"),
    ("bat", "a club", "he swung the bat"),
    ("run", "to move fast", "they run home"),
]


def test_a_lemma_takes_its_senses_from_the_source_with_most_examples_and_then_the_first():
    lexicon = build_lexicon(
        pd.concat([make_entries(FIRST_ROWS, source="first"), make_entries(SECOND_ROWS, "", source="second")])
    )
    sources_by_lemma = lexicon.senses.groupby("lemma")["source"].agg(set).to_dict()
    assert sources_by_lemma == {"bank": {"second"}, "bat": {"first"}, "seal": {"first"}, "run": {"second"}}
    assert lexicon.pairs.groupby("lemma")["source"].agg(set).to_dict() == sources_by_lemma
    assert lexicon.rejects["reason"].tolist() == ["lemma_in_other_source"] * 3
    # The first source's parts of speech do not fill the second source's blanks.
    assert set(lexicon.pairs.query("lemma == 'bank'")["pos"]) == {""}


def test_a_source_whose_entries_are_all_rejected_takes_no_lemma():
    rejected_entries = make_entries([("bat", "see club", "he swung the bat")], source="first")
    lexicon = build_lexicon(pd.concat([rejected_entries, make_entries([("bat", "a club", "")], source="second")]))
    assert lexicon.senses["source"].tolist() == ["second"]
