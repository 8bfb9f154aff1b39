"""Part-of-speech evidence from HanTa's hidden Markov models for English, German and Dutch."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from wsd_core.languages.language import Sentence

_MODEL_FILES = {"en": "morphmodel_en.pgz", "de": "morphmodel_ger.pgz", "nl": "morphmodel_dutch.pgz"}
NOUN_TAG, VERB_TAG = re.compile(r"N[NE]|N\("), re.compile(r"V[VAM]\(|WW\(")
"""Match the German and Dutch tags of these word classes."""
_LEFT_WINDOW, _RIGHT_WINDOW = 4, 2
_MAX_WORD_LENGTH = 30
_MIN_TAG_PROBABILITY = 0.002
_BEAM_WIDTH = 24
_PUNCTUATION = re.compile("[,;:.!?]")
_CONTRACTION = re.compile("(?<=\\w)(?=n't$|'(?:ll|re|ve|d|m)$)|(?<=^can)(?=not$)")


@cache
def _load_model(code: str) -> Any:
    from HanTa.HanoverTagger import HanoverTagger

    # HanTa would look for a relative file name in the working directory first, and unpickle it.
    return HanoverTagger(str(files("HanTa") / _MODEL_FILES[code]))


@lru_cache(maxsize=2**16)
def get_tag_probabilities(code: str, word: str) -> dict[str, float]:
    """Return P(tag | `word`) out of context, ignoring case."""
    model = _load_model(code)
    scores = [pair for pair in model.tag_word(word[-_MAX_WORD_LENGTH:], casesensitive=False) if pair[1] > -math.inf]
    weights = {tag: math.exp(score - scores[0][1]) for tag, score in scores if model.tag2int[tag] in model.LP_wtag}
    total = sum(weights.values())
    return {tag: weight / total for tag, weight in weights.items() if weight / total >= _MIN_TAG_PROBABILITY}


def is_in_corpus(code: str, word: str) -> bool:
    """Return True if the tagger's training corpus has the lower-case `word`. The tags of other words are guesses."""
    return word in _load_model(code).cache


def score_tags(code: str, sentence: Sentence, index: int, prior: Mapping[str, float]) -> dict[str, float]:
    """Return the unnormalised posterior of each tag in `prior` for the word at `index`, given its neighbours.

    HanTa's own decoder returns only the best tag sequence, which does not say how close the alternatives are.
    """
    from HanTa.HanoverTagger import EMPTY, START

    model = _load_model(code)
    left = _get_tokens(sentence, max(0, index - _LEFT_WINDOW), index)
    left += _PUNCTUATION.findall(sentence.get_separator(index))[:1] if index else []
    end = min(len(sentence.words), index + 1 + _RIGHT_WINDOW)
    right = _get_tokens(sentence, index + 1, end) + (["."] if end == len(sentence.words) else [])
    columns = [get_tag_probabilities(code, token) for token in left]
    columns += [dict(prior), *(get_tag_probabilities(code, token) for token in right)]

    # The forward algorithm. A state is the last two tags and the tag at `index`.
    states = {(EMPTY, START, ""): 1.0}
    for position, column in enumerate(columns):
        successors: dict[tuple[int, int, str], float] = {}
        for (first, second, target_tag), weight in states.items():
            for tag, probability in column.items():
                state = (second, model.tag2int[tag], tag if position == len(left) else target_tag)
                step = probability * _get_transition_ratio(code, first, second, state[1])
                successors[state] = successors.get(state, 0.0) + weight * step
        if len(successors) > _BEAM_WIDTH and position < len(left):
            successors = dict(sorted(successors.items(), key=lambda item: -item[1])[:_BEAM_WIDTH])
        states = successors or states
    scores = dict.fromkeys(prior, 0.0)
    for (_, _, target_tag), weight in states.items():
        scores[target_tag] += weight
    return scores


@cache
def _get_transition_ratio(code: str, first: int, second: int, tag: int) -> float:
    """Return P(`tag` | `first`, `second`) / P(`tag`)."""
    model = _load_model(code)
    return math.exp(model.LP_trans_word.get((first, second), {}).get(tag, -20.0) - model.LP_wtag[tag])


def _get_tokens(sentence: Sentence, start: int, end: int) -> list[str]:
    """Return the words from `start` to `end`, each after its punctuation, with contractions split."""
    tokens: list[str] = []
    for index in range(start, end):
        tokens += _PUNCTUATION.findall(sentence.get_separator(index))[:1] if index else []
        tokens += _CONTRACTION.split(sentence.words[index].lower().replace("’", "'"))
    return tokens


def tag_words(code: str, words: Sequence[str]) -> list[str]:
    """Return the most likely tag of each of `words`, which form one clause."""
    tokens = [*(word[-_MAX_WORD_LENGTH:] for word in words), "."]
    return list(_load_model(code).tag_sent(tokens, taglevel=0))[:-1]


def is_verb_form(code: str, word: str, verb: str) -> bool:
    """Return True if `word` has a verb tag under which HanTa's lemma is `verb`, as "stand" has for "stehen"."""
    return verb in _get_verb_lemmas(code, word)


@lru_cache(maxsize=2**16)
def _get_verb_lemmas(code: str, word: str) -> frozenset[str]:
    model = _load_model(code)
    tags = get_tag_probabilities(code, word) if is_in_corpus(code, word) else {}
    return frozenset(model.analyze(word, pos=tag)[0] for tag in tags if VERB_TAG.match(tag))
