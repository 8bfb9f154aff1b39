"""Baseline systems that need no training."""

import math
from collections import Counter
from typing import NamedTuple

import pandas as pd

from wsd_core.languages.language import Language
from wsd_core.scoring.metrics import is_top_scored
from wsd_core.tables import map_rows

_MIN_CONTENT_WORD_LENGTH = 3


class SystemPredictions(NamedTuple):
    scores: pd.Series
    """The top-scored sense is the prediction. Empty for a system that does not rank senses."""
    decisions: pd.Series
    """Each pair's predicted label, or for a random baseline the probability of true."""


def compute_word_overlap(pairs: pd.DataFrame, language: Language) -> pd.Series:
    """Return the IDF-weighted count of the words that each gloss shares with its context, excluding the target."""

    def extract_words(text: str) -> set[str]:
        return {word for word in language.compute_source_key(text).split() if len(word) >= _MIN_CONTENT_WORD_LENGTH}

    words_by_gloss = {gloss: extract_words(gloss) for gloss in pairs["gloss"].unique()}
    document_frequencies = Counter(word for words in words_by_gloss.values() for word in words)
    idf = {word: math.log(1 + len(words_by_gloss) / count) for word, count in document_frequencies.items()}
    words_by_use: dict[tuple[str, int, int], set[str]] = {}

    def compute_overlap(context: str, start: int, end: int, gloss: str) -> float:
        if (context, start, end) not in words_by_use:
            words_by_use[context, start, end] = extract_words(f"{context[:start]} {context[end:]}")
        return math.fsum(idf[word] for word in words_by_use[context, start, end] & words_by_gloss[gloss])

    return map_rows(pairs[["context", "target_start", "target_end", "gloss"]], compute_overlap, "float64")


def predict_top_sense(pairs: pd.DataFrame, scores: pd.Series) -> SystemPredictions:
    return SystemPredictions(scores, is_top_scored(pairs, scores))


def predict_baselines(test: pd.DataFrame, train: pd.DataFrame, overlap: pd.Series) -> dict[str, SystemPredictions]:
    """Return each baseline's predictions for `test`, with sense frequencies from `train`. Earlier senses win ties."""
    inverse_rank = 1 / (test["sense_rank"] + 1)
    frequency = test["sense_id"].map(train.loc[train["label"], "sense_id"].value_counts()).fillna(0)
    zeros = pd.Series(0.0, index=test.index)
    return {
        "lesk": predict_top_sense(test, overlap + 1e-6 * inverse_rank),
        "first_sense": predict_top_sense(test, inverse_rank),
        "most_frequent_sense": predict_top_sense(test, frequency + inverse_rank),
        "chance": SystemPredictions(zeros, zeros + 0.5),
        "always_false": SystemPredictions(zeros.iloc[:0], zeros),
    }
