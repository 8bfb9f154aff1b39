"""Checks for words that match a lemma only because of hyphenation or letter case."""

import re
from collections.abc import Callable, Iterable

from wsd_core.languages.language import Candidate, Fit, Sentence

_HYPHENS = ("-", "\u2010", "\u2011")
_BROKEN_WORD = re.compile("[-\u2010\u2011\u00ad\u00ac]\\s+")
# Bound prefixes of English and of the languages that share its Latin and Greek ones.
_PREFIX = re.compile(
    "anti|arch|auto|bi|co|contra|contre|counter|de|dé|demi|dis|ex|extra|hyper|il|im|in|infra|inter|intra|ir|macro|mal"
    "|meta|micro|mid|mini|mis|multi|neo|néo|nicht|niet|non|não|out|over|para|post|pós|pre|pré|pro|proto|pseudo|quasi"
    "|re|ré|semi|sous|step|sub|super|trans|tri|ultra|un|under|vice|вице|пол|псевдо|экс"
)
_SUFFIX = re.compile("able|ed|er|esque|ful|hood|ing|ish|ism|ist|less|like|ly|ment|ness|ship|tion|wise")
MAX_ACRONYM_LENGTH = 5
_CAPITALISED_WORD = re.compile(r"\b(\w{2,}?)s?\b")
_MIN_STYLED_LEMMA_COUNT, _MIN_STYLED_SHARE = 3, 0.9


def check_hyphenation(is_word: Callable[[str], bool], sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote a fragment of a longer word: "trans- port", "non-smoker", "mother-in-law", but not "sugar-free".

    `is_word` tells whether the language's dictionary lists a folded word.
    """
    first, end, folded = candidate.first, candidate.end, sentence.folded
    # The commonest case. A soft hyphen is part of the word before the space.
    is_between_spaces = sentence.get_separator(first) in ("", " ") and sentence.get_separator(end) in ("", " ", ".")
    if is_between_spaces and "\u00ad" not in sentence.words[first - 1] + sentence.words[end - 1]:
        return candidate
    if any(_is_line_break(sentence, index) for index in (first, end)):
        return candidate.cap_fit(Fit.UNLIKELY)
    start, stop = first, end
    while start > 0 and sentence.get_separator(start) in _HYPHENS:
        start -= 1
    while stop < len(folded) and sentence.get_separator(stop) in _HYPHENS:
        stop += 1
    if (start, stop) == (first, end):
        return candidate
    has_prefix = start < first and (_PREFIX.fullmatch(folded[first - 1]) or _is_initial(folded[first - 1]))
    has_suffix = stop > end and _SUFFIX.fullmatch(folded[end])
    # An adjective keeps its sense as the head of a compound: "state-owned".
    joiners = () if candidate.pos == "ADJ" and stop == end else ("", "-")
    is_fragment = has_prefix or has_suffix or any(is_word(joiner.join(folded[start:stop])) for joiner in joiners)
    return candidate.cap_fit(Fit.UNLIKELY) if is_fragment else candidate


def _is_initial(word: str) -> bool:
    return len(word) == 1 and word.isalpha()


def _is_line_break(sentence: Sentence, index: int) -> bool:
    """Return True if a hyphen and white space separate the word at `index` from the one before it."""
    if not 0 < index < len(sentence.words):
        return False
    # A soft hyphen is a word character, so it ends the previous word.
    separator = "\u00ad" if sentence.words[index - 1].endswith("\u00ad") else ""
    return bool(_BROKEN_WORD.fullmatch(separator + sentence.get_separator(index)))


def check_acronym_case(is_word: Callable[[str], bool], sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote "us" for the lemma "US". `is_word` tells whether a lower-case spelling is a word."""
    lemma, word = candidate.lemma[0], sentence.words[candidate.first]
    if word == lemma or not (lemma.isupper() and _may_be_acronym(candidate)):
        return candidate
    # "Nato" is the acronym, and so is "Aids" unless it starts a sentence.
    is_other_word = word.islower() or (word[1:].islower() and is_sentence_start(sentence, candidate.first))
    return candidate.cap_fit(Fit.UNLIKELY) if is_other_word and is_word(lemma.lower()) else candidate


def check_acronym_in_context(is_word: Callable[[str], bool], sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote "RAM" for the lemma "ram", unless the whole sentence is in capitals."""
    lemma = candidate.lemma[0]
    if not (sentence.words[candidate.first].isupper() and lemma.islower() and _may_be_acronym(candidate)):
        return candidate
    is_other_word = any(map(str.islower, sentence.words)) and len(lemma) < MAX_ACRONYM_LENGTH and is_word(lemma)
    return candidate.cap_fit(Fit.UNLIKELY) if is_other_word else candidate


def _may_be_acronym(candidate: Candidate) -> bool:
    is_short_word = len(candidate.lemma) == 1 and 1 < len(candidate.lemma[0]) <= MAX_ACRONYM_LENGTH
    return is_short_word and candidate.is_case_significant and candidate.pos != "VERB"


def is_sentence_start(sentence: Sentence, index: int) -> bool:
    """Return True if the word at `index` may be capitalised because of its position."""
    return index == 0 or bool(re.search('[.!?:…"„“«»‚‘(–—]', sentence.get_separator(index)))


def is_case_significant(rows: Iterable[tuple[str, str]]) -> bool:
    """Return False if capitals are the house style of these (lemma, context) `rows`, and so mark no acronym.

    Some dictionaries print every headword in capitals, and others print every target in capitals.
    """
    row_count, styled_count, styled_lemmas = 0, 0, set()
    for lemma, context in rows:
        row_count += 1
        if lemma not in context if lemma.isupper() else _has_capitalised_word(context):
            styled_count += 1
            styled_lemmas.add(lemma)
    return len(styled_lemmas) < _MIN_STYLED_LEMMA_COUNT or styled_count < _MIN_STYLED_SHARE * row_count


def _has_capitalised_word(context: str) -> bool:
    return context[1:] != context[1:].lower() and any(map(str.isupper, _CAPITALISED_WORD.findall(context)))
