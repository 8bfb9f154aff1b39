"""Lotus's second method: a target's WordNet lexnames, ranked by how close their synsets are to the context."""

import re
from collections import deque
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
lazy import nltk

from wsd_core.errors import InputError
from wsd_core.sources.wordnet import find_nltk_corpus
from wsd_core.tables import iterate_rows
from wsd_core.wic.uses import SIDES, Spans, iterate_uses

NO_PATH_DISTANCE = 40
"""The distance of synsets without a common ancestor. No path of WordNet 3.0 is as long."""
CORPORA = ("wordnet", "stopwords")
_TOKEN = re.compile(r"\w+")
_WORDNET_POS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def add_method_columns(pairs: pd.DataFrame, method: str) -> pd.DataFrame:
    """Return `pairs` with any extra columns that the Lotus `method` reads."""
    return add_lexname_columns(pairs) if method == "lexnames" else pairs


def add_lexname_columns(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return `pairs` with `lexnames1` and `lexnames2`, such as "act communication", in order of distance."""
    if other_languages := {code for side in SIDES for code in pairs[f"language{side}"].unique()} - {"en"}:
        raise InputError(
            f"The method lexnames needs English sentences, and these are also in {', '.join(sorted(other_languages))}."
        )
    words = list(iterate_rows(pairs[["lemma", "pos"]]))
    columns = {
        f"lexnames{side}": [
            " ".join(rank_lexnames(lemma, pos, *use))
            for (lemma, pos), use in zip(words, iterate_uses(pairs, side), strict=True)
        ]
        for side in SIDES
    }
    return pairs.assign(**columns)


def rank_lexnames(lemma: str, pos: str, context: str, spans: Spans) -> list[str]:
    """Return the distinct lexnames of `lemma`, closest first, without the pos prefix. Ties keep WordNet's order."""
    scores = score_synsets(lemma, pos, context, spans)
    return list(
        dict.fromkeys(
            synset.lexname().partition(".")[2]
            for synset in sorted(scores, key=lambda candidate: round(scores[candidate], 9))
        )
    )


def score_synsets(lemma: str, pos: str, context: str, spans: Spans) -> dict[Any, float]:
    """Return the distance of each synset of `lemma` from `context`, by equation 1 of the Lotus paper."""
    wordnet, stop_words = _load_corpora()
    tokens = list(_TOKEN.finditer(context))
    target_indices = [
        index
        for index, token in enumerate(tokens)
        if any(token.start() < end and token.end() > start for start, end in spans)
    ]
    weighted_words = [
        (
            1 / min((abs(index - target_index) for target_index in target_indices), default=1),
            _get_word_ancestor_distances(word),
        )
        for index, token in enumerate(tokens)
        if index not in target_indices and (word := token[0].lower()).isalpha() and word not in stop_words
    ]
    scores = {}
    for synset in wordnet.synsets(lemma.replace(" ", "_"), _WORDNET_POS.get(pos)):
        ancestors = _get_ancestor_distances(synset)
        scores[synset] = sum(
            weight
            * min(
                (ancestors[name] + word_ancestors[name] for name in ancestors.keys() & word_ancestors.keys()),
                default=NO_PATH_DISTANCE,
            )
            for weight, word_ancestors in weighted_words
        )
    return scores


@cache
def _get_ancestor_distances(synset: Any) -> dict[str, int]:
    """Return the shortest path length from `synset` to itself and to each of its ancestors, by name."""
    distances: dict[str, int] = {}
    queue = deque([(synset, 0)])
    while queue:
        ancestor, distance = queue.popleft()
        if ancestor.name() not in distances:
            distances[ancestor.name()] = distance
            queue.extend(
                (hypernym, distance + 1) for hypernym in (*ancestor.hypernyms(), *ancestor.instance_hypernyms())
            )
    return distances


@lru_cache(maxsize=2**16)
def _get_word_ancestor_distances(word: str) -> dict[str, int]:
    """Return the shortest path length from any synset of `word` to each ancestor, by name."""
    distances = (
        item for synset in _load_corpora()[0].synsets(word) for item in _get_ancestor_distances(synset).items()
    )
    return dict(sorted(distances, key=lambda item: -item[1]))


@cache
def _load_corpora() -> tuple[Any, frozenset[str]]:
    """Return NLTK's WordNet reader and the English stop words."""
    directories = [str(Path(find_nltk_corpus(name)).parents[1]) for name in CORPORA]
    nltk.data.path += [directory for directory in directories if directory not in nltk.data.path]
    return nltk.corpus.wordnet, frozenset(nltk.corpus.stopwords.words("english"))
