"""English words that are spelt like a form of the lemma, but whose neighbours show another part of speech."""

from typing import NamedTuple

from wsd_core.languages.english.inflection import is_shared_verb_form
from wsd_core.languages.language import Candidate, Fit, Sentence
from wsd_core.languages.tagger import get_tag_probabilities, is_in_corpus, score_tags

# The tags are those of the British National Corpus, and a tuple of them holds prefixes.
_VERB_TAGS = ("VV", "VB", "VD", "VH", "VM")
# The lexicon attests the lemma's part of speech, however rare it is in the tagger's corpus.
_MIN_EXPECTED_PRIOR = 0.3
_MIN_HOMOGRAPH_PRIOR = 0.1
# Below this ratio to its past-tense uses, a form's participle uses are errors in the tagger's corpus.
_MAX_NOISE = 0.05
_MIN_COMMON_NOUN_PRIOR = 0.2
_QUOTES = ("`", "‘", "“")
_BEFORE_VERB = frozenset(("i", "we", "you", "they", "will", "would", "must", "should", "please", "don't"))
_DETERMINERS = frozenset(("the", "a", "an", "my", "your", "his", "its", "our", "their"))
_AFTER_SUBJECT = frozenset(("is", "are", "was", "were", "has", "have", "had", "will", "can", "of"))


class _Expectation(NamedTuple):
    expected_tags: tuple[str, ...]
    compatible_tags: tuple[str, ...]
    max_rival_odds: float
    """Chosen so that under 1% of WordNet's examples exceed it."""
    homograph_tags: tuple[str, ...] = ()


# An irregular form such as "saw" or "wound" is a word in its own right, so less evidence is required against it.
_SHARED_PAST_FORM = _Expectation(("VVD", "VVN"), ("VVD", "VVN"), 1.5, ("NN1", "VVI"))
_SHARED_PAST_TENSE = _Expectation(("VVD",), ("VVD",), 1.5, ("NN1", "VVI", "AJ0"))
_PRESENT_PARTICIPLE = _Expectation(("VVG",), (*_VERB_TAGS, "AJ"), 5.0)
_SHARED_PLURAL = _Expectation(("NN2",), ("NN",), 1.0)
# Capitals hide whether a headword is a name or an acronym (MARCH, WHO), so a common noun must be the likeliest reading.
_UPPER_CASE_NOUN = _Expectation(("NN1",), ("NN", "NP", "VVG", "CRD", "ZZ"), 1.0)
_BASE_FORMS = {
    "VERB": _Expectation(("VVB", "VVI"), _VERB_TAGS, 5.0),
    "NOUN": _Expectation(("NN1",), ("NN", "NP", "VVG", "CRD", "ZZ"), 15.0),
    "ADJ": _Expectation(("AJ0",), ("AJ", "VVN", "VVG", "AV", "AT", "DT", "ORD", "CRD"), 15.0),
}
_S_FORMS = {"VERB": _Expectation(("VVZ",), _VERB_TAGS, 3.0), "NOUN": _Expectation(("NN2",), ("NN", "NP", "CRD"), 5.0)}


def check_word_class(sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote "a red rose" for the verb "rise", and "they can fish" for the noun "can"."""
    if candidate.fit <= Fit.UNLIKELY or len(candidate.variant) > 1 or len(sentence.words) == 1:
        return candidate
    word = sentence.folded[candidate.first]
    if not (expectation := _get_expectation(word, candidate)):
        return candidate
    if _is_plausible_without_tagger(sentence, candidate):
        return candidate
    prior = dict(get_tag_probabilities("en", word))
    prior |= {tag: max(prior.get(tag, 0.0), _MIN_HOMOGRAPH_PRIOR) for tag in expectation.homograph_tags}
    if all(tag.startswith(expectation.compatible_tags) for tag in prior):
        return candidate
    prior |= {tag: max(prior.get(tag, 0.0), _MIN_EXPECTED_PRIOR) for tag in expectation.expected_tags}
    scores = score_tags("en", sentence, candidate.first, prior)
    if expectation is _UPPER_CASE_NOUN and sentence.words[candidate.first].islower():
        scores.pop("NP0", None)
    support = sum(score for tag, score in scores.items() if tag.startswith(expectation.compatible_tags))
    is_rival = sum(scores.values()) - support > expectation.max_rival_odds * support
    return candidate.cap_fit(Fit.UNLIKELY) if is_rival else candidate


def _get_expectation(word: str, candidate: Candidate) -> _Expectation | None:
    lemma, pos = candidate.variant[0].lower(), candidate.pos
    if pos in ("VERB", "") and is_shared_verb_form(word, lemma):
        tags = get_tag_probabilities("en", word)
        return _SHARED_PAST_TENSE if tags.get("VVN", 0.0) < _MAX_NOISE * tags.get("VVD", 0.0) else _SHARED_PAST_FORM
    if pos in ("NOUN", "") and candidate.fit is Fit.SHARED and word.endswith("ves"):
        return _SHARED_PLURAL
    if word == lemma:
        is_upper_case_noun = pos == "NOUN" and candidate.variant[0].isupper()
        if is_upper_case_noun and get_tag_probabilities("en", word).get("NN1", 0.0) < _MIN_COMMON_NOUN_PRIOR:
            return _UPPER_CASE_NOUN
        return _BASE_FORMS.get(pos)
    if pos == "VERB" and word.endswith("ing"):
        return _PRESENT_PARTICIPLE
    return _S_FORMS.get(pos) if word.endswith("s") else None


def _is_plausible_without_tagger(sentence: Sentence, candidate: Candidate) -> bool:
    """Return True for the commonest sound contexts, which saves time, and for those that mislead the tagger."""
    index, lemma = candidate.first, candidate.variant[0]
    word, previous, following = sentence.folded[index], sentence.get_previous_word(index), sentence.get_next_word(index)
    if not is_in_corpus("en", word) and candidate.fit is Fit.SURE and candidate.pos != "VERB":
        return True
    # The tagger ignores case, so it would read "US" as a pronoun. A quoted word is mentioned, not used.
    if (lemma.isupper() and sentence.words[index] == lemma) or sentence.get_separator(index).endswith(_QUOTES):
        return True
    if candidate.pos == "VERB" and word == lemma.lower():
        # A dictionary example is often an imperative: "dry clothes".
        return previous in _BEFORE_VERB or (index == 0 and following not in _AFTER_SUBJECT)
    if candidate.pos == "ADJ":
        return bool(following) and previous not in _BEFORE_VERB and following not in _DETERMINERS | _AFTER_SUBJECT
    return candidate.pos == "NOUN" and previous in _DETERMINERS and following in ("", *_AFTER_SUBJECT)
