import random

import pytest
lazy import nltk.data
lazy from nltk.corpus import wordnet as reader

from wsd_core.errors import InputError
from wsd_core.sources import extract, wordnet


def test_a_missing_corpus_error_includes_the_download_command(monkeypatch, tmp_path):
    monkeypatch.setattr(wordnet, "list_nltk_directories", lambda: [tmp_path])
    with pytest.raises(InputError, match=r"-m nltk\.downloader wordnet"):
        extract("wordnet")


def test_a_corrupt_corpus_raises_input_error(tmp_path):
    (tmp_path / "wordnet.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match="damaged"):
        extract("wordnet", tmp_path / "wordnet.zip")


def test_search_directories_match_nltk_data_path():
    assert list(map(str, wordnet.list_nltk_directories())) == nltk.data.path


def test_entries_match_the_nltk_reader(real_data, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(real_data / "nltk_data")])
    table = extract("wordnet", real_data / "nltk_data/corpora/wordnet.zip")
    tags = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
    table["name"] = table["source_lemma"].str.lower().str.replace(" ", "_")
    assert {(name, tags[pos]) for name, pos in zip(table["name"], table["pos"], strict=True)} == {
        (name, tag) for tag in tags.values() for name in reader.all_lemma_names(tag)
    }

    indices_by_word = table.groupby(["name", "pos"]).indices
    text_matches = []
    for name, pos in random.Random(0).sample(sorted(indices_by_word), 3000):
        actual_rows = table.iloc[indices_by_word[name, pos]]
        expected_synsets = {lemma.key(): lemma.synset() for lemma in reader.lemmas(name, tags[pos])}
        # NLTK gives a synset twice where it spells a lemma in two cases; the sense index has it once.
        assert list(dict.fromkeys(expected_synsets[key] for key in actual_rows["source_ref"])) == list(
            dict.fromkeys(expected_synsets.values())
        )
        for key, sense in actual_rows.groupby("source_ref"):
            examples = [example for example in sense["source_context"] if example]
            text_matches.append(
                expected_synsets[key].definition().startswith(sense["source_gloss"].iloc[0])
                and examples == [example.strip() for example in expected_synsets[key].examples()]
            )
    # They differ where quotation marks are unbalanced or stand inside a definition, which NLTK misreads.
    assert sum(text_matches) > 0.995 * len(text_matches)


def test_unknown_keys_are_found_by_the_index_or_else_by_their_syntax(monkeypatch, tmp_path):
    monkeypatch.setattr(wordnet, "list_nltk_directories", lambda: [tmp_path])
    keys = {"huge%3:00:01:large:00", "huge%5:00:01:large:00", "dog%1:05:09::"}
    assert wordnet.find_unknown_keys(keys) == ["huge%3:00:01:large:00"]
    (tmp_path / "corpora/wordnet").mkdir(parents=True)
    (tmp_path / "corpora/wordnet/index.sense").write_text("huge%5:00:01:large:00 01387319 1 27\n")
    assert wordnet.find_unknown_keys(keys) == ["dog%1:05:09::", "huge%3:00:01:large:00"]
