"""Editing a lexicon changes only the edited entries."""

import random

from benchmarks.lexicons import Vocabulary, generate_dictionary
from storage.datasets import read_pairs
from tests.flows.steps import run_build_steps
from tests.lexicons import write_csv


def edit_rows(rows):
    """Return `rows` with 1% edited, in equal parts: new example, new gloss, inserted row, deleted row."""
    generator, vocabulary, rows = random.Random(0), Vocabulary("en"), list(rows)
    vocabulary.rng.seed(1)
    for edit_number, index in enumerate(sorted(generator.sample(range(len(rows)), len(rows) // 100), reverse=True)):
        lemma, gloss, context = rows[index]
        new_example, new_gloss = (
            (lemma, gloss, vocabulary.generate_example(lemma)),
            (lemma, vocabulary.generate_gloss(), context),
        )
        rows[index : index + 1] = ([new_example], [new_gloss], [new_example, rows[index]], [])[edit_number % 4]
    return rows


def test_unedited_entries_keep_their_ids_splits_and_translations(azure, tmp_path):
    overrides = ["paraphrase.translator=azure", f"paraphrase.endpoint={azure.url}"]

    def build_lexicon(rows):
        azure.billed = []
        file = write_csv(tmp_path / "words.csv", rows)
        pairs = read_pairs(run_build_steps(file, tmp_path / "w", "language=en", *overrides))
        true_pairs = pairs[pairs["entry_id"].notna()].set_index(["source_lemma", "source_gloss", "source_context"])
        return true_pairs[["entry_id", "pair_id", "context_id", "sense_id", "split"]], pairs, set(azure.billed)

    rows = list(generate_dictionary(3_000))
    edited_rows = edit_rows(rows)
    (before, old_pairs, first_billed), (after, new_pairs, second_billed) = (
        build_lexicon(rows),
        build_lexicon(edited_rows),
    )

    unedited_keys = sorted(set(rows) & set(edited_rows) & set(before.index))
    assert 0.97 * len(rows) < len(unedited_keys) < len(before)
    assert after.loc[unedited_keys].equals(before.loc[unedited_keys])
    common_pairs = old_pairs.merge(new_pairs, on="pair_id")
    assert (common_pairs["split_x"] == common_pairs["split_y"]).all()

    new_texts = {text for row in set(edited_rows) - set(rows) for text in row[1:]}
    assert second_billed
    assert not second_billed & first_billed
    assert {text.strip("<>") for text in second_billed} <= new_texts
