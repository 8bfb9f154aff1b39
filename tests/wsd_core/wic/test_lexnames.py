import json
import random
import re

import pytest
lazy from nltk.corpus import stopwords, wordnet

from wsd_core.wic.lexnames import NO_PATH_DISTANCE, rank_lexnames, score_synsets


@pytest.fixture(autouse=True)
def corpora(real_data, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(real_data / "nltk_data"))


def compute_reference_scores(lemma, pos, sentence, start, end):
    words = re.findall(r"\w+", sentence.lower())
    first = len(re.findall(r"\w+", sentence[:start]))
    last = first + len(re.findall(r"\w+", sentence[start:end])) - 1
    scores = dict.fromkeys(wordnet.synsets(lemma, getattr(wordnet, pos)), 0)
    for index, word in enumerate(words):
        if word.isalpha() and word not in stopwords.words("english") and not first <= index <= last:
            for synset in scores:
                paths = [synset.shortest_path_distance(other) for other in wordnet.synsets(word)]
                scores[synset] += min((path for path in paths if path is not None), default=NO_PATH_DISTANCE) / max(
                    first - index, index - last
                )
    return scores


def test_scores_match_equation_1_computed_with_nltk(real_data):
    records = json.loads((real_data / "mcl-wic/dev/multilingual/dev.en-en.data").read_text())
    for record in random.Random(0).sample(records, 60):
        use, span = (record["lemma"], record["pos"], record["sentence2"]), (int(record["start2"]), int(record["end2"]))
        assert score_synsets(*use, (span,)) == pytest.approx(compute_reference_scores(*use, *span))


def test_lexnames_are_distinct_and_sorted_by_distance():
    published_lexnames = {"time", "state", "act", "communication", "event", "attribute"}
    assert sorted(rank_lexnames("play", "NOUN", "a play", ((2, 6),))) == sorted(published_lexnames)
    assert rank_lexnames("bass", "NOUN", "bass and trout", ((0, 4),))[0] in ("animal", "food")
    assert rank_lexnames("bass", "NOUN", "bass and violin", ((0, 4),))[0] == "artifact"
    assert rank_lexnames("zorblax", "NOUN", "a zorblax", ((2, 9),)) == []
