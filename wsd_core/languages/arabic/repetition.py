"""Constructions in which the occurrences of a repeated Arabic lemma have one sense."""

import re
from collections.abc import Sequence

from wsd_core.languages.arabic.affixes import ARTICLE
from wsd_core.languages.arabic.spelling import parse_word
from wsd_core.languages.arabic.syntax import is_content_word
from wsd_core.languages.language import Sentence

_COPULA = re.compile("[وف]?(?:هو|هي)(?: احد| احدي)?$")
_MAX_SUBJECT_LENGTH = 5


def have_one_sense(sentence: Sentence, spans: Sequence[tuple[int, int]]) -> bool:
    """Return True if the forms at `spans`, sorted ranges of word indices, cannot plausibly differ in sense."""
    if _share_collocate(sentence, spans):
        return True
    if len(spans) > 2:
        return False
    (first, first_end), (second, _) = spans
    between = " ".join(sentence.folded[first_end:second])
    # The partitive ظرف من الظروف, and the definition مجزرة حماة هي مجزرة.
    is_partitive = between == "من" and bool(sentence.get_previous_word(second))
    is_definition = first == 0 and second <= _MAX_SUBJECT_LENGTH and bool(_COPULA.search(between))
    return is_partitive or is_definition


def _share_collocate(sentence: Sentence, spans: Sequence[tuple[int, int]]) -> bool:
    """Return True if the same content word precedes, or follows, every span: قوة الدفع ... قوة الدفع."""
    previous = {_get_stem(sentence.words[first - 1]) if sentence.get_previous_word(first) else "" for first, _ in spans}
    following = {_get_stem(sentence.words[end]) if sentence.get_next_word(end - 1) else "" for _, end in spans}
    return any(len(stems) == 1 and "" not in stems for stems in (previous, following))


def _get_stem(source_word: str) -> str:
    """Return a content word folded and without its article, or "" for any other word."""
    word = parse_word(source_word)
    article = ARTICLE.match(word.folded)
    stem = word.folded[article.end() :] if article else word.folded
    return stem if len(stem) > 2 and stem.isalpha() and is_content_word(word) else ""
