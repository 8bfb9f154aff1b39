import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storage import schemas, tables
from tests.lexicons import build_lexicon, make_entries
from wsd_core.datasets import pairs as pairs_module
from wsd_core.datasets.audit import audit, audit_entry_ids
from wsd_core.datasets.clean import clean
from wsd_core.datasets.split import split
from wsd_core.datasets.statistics import compute_statistics
from wsd_core.datasets.targets import find_targets
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.settings import PairSettings, SplitSettings

ALL_TRAIN, ALL_TEST = SplitSettings(dev=0, test=0), SplitSettings(dev=0, test=0.999999)
BANK_ROWS = [("bank", "a shore", "a steep bank"), ("bank", "a lender", "banks lend"), ("bank", "a row", "")]


def get_labels(lexicon):
    return {(row.context, row.gloss): row.label for row in lexicon.pairs.itertuples()}


def test_training_negatives_are_senses_with_an_example():
    assert get_labels(build_lexicon(BANK_ROWS, split_settings=ALL_TRAIN)) == {
        ("a steep bank", "a shore"): True,
        ("a steep bank", "a lender"): False,
        ("banks lend", "a shore"): False,
        ("banks lend", "a lender"): True,
    }


@pytest.mark.parametrize(
    ("split_settings", "pair_settings"), [(ALL_TEST, None), (ALL_TRAIN, PairSettings(negatives="all"))]
)
def test_held_out_contexts_and_negatives_all_take_every_sense(split_settings, pair_settings):
    labels = get_labels(build_lexicon(BANK_ROWS, split_settings=split_settings, pair_settings=pair_settings))
    assert len(labels) == 6
    assert not labels["banks lend", "a row"]


def test_a_context_under_two_senses_is_true_for_both():
    lexicon = build_lexicon(
        [("bank", "a shore", "a big bank"), ("bank", "a lender", "A big bank.")], split_settings=ALL_TRAIN
    )
    assert (list(lexicon.pairs["label"]), lexicon.pairs["context_id"].nunique()) == ([True, True], 1)


def test_both_spans_mark_the_target():
    [row] = build_lexicon([("عَيْن", "نبع", "«شَرِبَ  مِنَ الــعَيْنِ { الجَارِيَةِ»")], "ar").pairs.itertuples()
    assert (row.context, row.context[row.target_start : row.target_end]) == ("شرب من العين الجارية", "العين")
    assert row.source_context[row.source_start : row.source_end] == "الــعَيْنِ"


@pytest.mark.parametrize(
    ("rows", "reasons"),
    [
        ([("run", "to rush", "a quiet day")], {"run": "target_not_found"}),
        ([("run", "to rush", "a fast runt")], {"run": "doubtful_target"}),
        ([("run", "to rush", "run and run")], {"run": "several_targets"}),
        (
            [("be", "have a price", "it is said to cost a lot"), ("cost", "have a price", "it is said to cost a lot")],
            {"be": "example_of_synonym", "cost": "example_of_synonym"},
        ),
        (
            [("take", "to fill", "books take up room"), ("take up", "to fill", "books take up room")],
            {"take": "example_of_synonym"},
        ),
        (
            [("go", "to leave", "go and run"), ("run", "to rush", "go and run"), ("run", "to leave", "")],
            {"run": "conflicting_label"},
        ),
    ],
)
def test_a_doubtful_example_is_rejected(rows, reasons):
    rejects = build_lexicon(rows, pos="VERB", split_settings=ALL_TRAIN).rejects
    assert dict(zip(rejects["lemma"], rejects["reason"], strict=True)) == reasons


def test_too_many_pairs_are_rejected(monkeypatch):
    monkeypatch.setattr(pairs_module, "MAX_PAIRS", 5)
    with pytest.raises(InputError, match=r"6 pairs.*'bank'"):
        build_lexicon(BANK_ROWS)


def test_statistics_count_distinct_texts_and_pairs():
    result = compute_statistics(
        build_lexicon([*BANK_ROWS, ("shore", "a shore line", "a wet shore")], split_settings=ALL_TRAIN).pairs
    )
    assert [result[name] for name in ("lemmas", "glosses", "contexts", "true_pairs", "false_pairs")] == [2, 3, 3, 3, 2]
    assert result["glosses_per_lemma"] == 1.5
    assert result["splits"]["train"] == {
        "true_pairs": 3,
        "false_pairs": 2,
        "share": 1,
        "gloss_in_training": 3,
        "gloss_in_training_share": 1,
    }


WORDS = {
    "en": ["bank", "Bank", "banks", "row", "café", "cafe\u0301", "dog's", "a", "river", "see"],
    "ar": ["عَيْن", "عين", "العيون", "أمل", "امل", "ﻻ", "بـــاب", "\u200fباب", "ﷺ", "ن"],
}


@st.composite
def generate_lexicons(draw):
    language = draw(st.sampled_from(["ar", "en"]))
    word = st.sampled_from(WORDS[language])
    separator = st.sampled_from([" ", " ", " ", ", ", "; ", "-", " { ", ". ", "*", "(", '"', "'", "\n", " \u0651 "])
    text = st.lists(st.tuples(word, separator).map("".join), max_size=3).map("".join)
    lemma = st.sampled_from(WORDS[language][:5])
    rows = draw(st.lists(st.tuples(lemma, text, text, separator), min_size=1, max_size=25))
    return language, [(lemma, gloss, context + lemma + end) for lemma, gloss, context, end in rows]


@settings(max_examples=60)
@given(generate_lexicons(), st.sampled_from(["unseen-lemmas", "seen-senses"]), st.integers(0, 5))
def test_any_lexicon_passes_the_audit_and_loses_nothing(language_and_rows, method, seed):
    language, rows = language_and_rows
    split_settings = SplitSettings(method=method, dev=0.3, test=0.3, seed=seed)
    lexicon = build_lexicon(rows, language, split_settings=split_settings)
    assert audit(lexicon.pairs, lexicon.senses, language_of(language), split_settings)
    ids_without_example = lexicon.cleaned.query("context == ''")["entry_id"]
    assert audit_entry_ids(
        lexicon.entries["entry_id"],
        lexicon.pairs["entry_id"].dropna(),
        ids_without_example,
        lexicon.rejects["entry_id"],
    )


def test_long_texts_are_encoded_in_memory_and_written_in_small_row_groups(tmp_path, monkeypatch):
    rows = [("bank", f"sense {index}", f"bank {index} " + "word " * 400) for index in range(40)]
    cleaned = clean(make_entries(rows), language_of("en"))
    examples = split(find_targets(cleaned.entries, cleaned.senses, language_of("en")).examples).examples
    encoded_pairs, plain_pairs = (
        pairs_module.make_encoded_pairs(examples, cleaned.senses, PairSettings()),
        build_lexicon(rows).pairs,
    )
    assert encoded_pairs.memory_usage().sum() < plain_pairs.memory_usage().sum() / 10

    monkeypatch.setattr(tables, "_MAX_CHARACTERS_PER_GROUP", 100_000)
    tables.write_table(encoded_pairs, schemas.PAIRS, tmp_path, "pairs")
    file = pq.ParquetFile(tmp_path / "pairs.parquet")
    assert max(file.read_row_group(index).nbytes for index in range(file.num_row_groups)) < 150_000
    assert file.read()["context"].to_pylist() == plain_pairs["context"].tolist()


def test_too_many_characters_are_rejected(monkeypatch):
    characters = sum(len(gloss + context) for _, gloss, _ in BANK_ROWS[:2] for *_, context in BANK_ROWS[:2])
    monkeypatch.setattr(pairs_module, "MAX_CHARACTERS", characters)
    build_lexicon(BANK_ROWS[:2])
    monkeypatch.setattr(pairs_module, "MAX_CHARACTERS", characters - 1)
    with pytest.raises(InputError, match=rf"{characters} characters.*'bank'"):
        build_lexicon(BANK_ROWS[:2])
