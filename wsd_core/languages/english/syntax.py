"""Checks of an English word's neighbours, lemma variants, and discontinuous multi-word lemmas."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from wsd_core.languages.language import Candidate, Fit, Sentence

_POSSESSIVES = ("my", "your", "his", "her", "its", "our", "their")
_REFLEXIVES = ("myself", "yourself", "himself", "herself", "itself", "ourselves", "yourselves", "themselves")
_OBJECTS = ("me", "you", "him", "her", "it", "us", "them")
# "her" is left out, since it is also an object.
_BEFORE_NOUN = frozenset(("the", "a", "an", "my", "your", "his", "its", "our", "their"))
_BEFORE_VERB = frozenset(("they", "he", "she", "would", "could", "should", "don't", "didn't", "doesn't", "won't"))
_ADVERBS = frozenset(("ahead", "apart", "aside", "away", "back", "forth", "forward", "out", "together"))
_PREPOSITIONAL_PARTICLES = frozenset(
    ("about", "across", "along", "around", "by", "down", "in", "off", "on", "over", "round", "through", "under", "up")
)
_AFTER_PARTICLE = re.compile(
    r"|\w+ly|and|or|but|so|when|while|if|because|until|before|after|as|at|for|from|in|into|on|to|with|without|by"
    r"|during|again|now|soon|today|tomorrow|tonight|yesterday|please|first|there|here"
)
_OPTIONAL_OBJECT = re.compile(r"\s+\(?(?:someone|somebody|something|sb|sth)\b(?!['’])(?:/\w+)?\.?\)?")
_IZE = re.compile("i(?<=.....)([sz])(e|ation)$")
_OUR = re.compile("(?:col|hon|lab|fav|flav|hum|neighb|harb|rum|od|vap|behavi|arm|endeav)(ou?r)")
_MAX_GAP_LENGTH = 4


def check_previous_word(sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote a verb after a determiner, and a noun after a subject pronoun or an auxiliary."""
    previous, word, pos = sentence.get_previous_word(candidate.first), sentence.folded[candidate.first], candidate.pos
    is_shared = candidate.fit is Fit.SHARED
    # A past participle does follow an article: "the stolen car".
    is_noun = previous in _BEFORE_NOUN and (is_shared or not word.endswith(("ed", "en", "wn")))
    is_verb_expected = pos == "VERB" or (not pos and is_shared and not word.endswith("s"))
    if (is_noun and is_verb_expected) or (previous in _BEFORE_VERB and pos == "NOUN"):
        return candidate.cap_fit(Fit.UNLIKELY)
    return candidate


def check_split_contraction(sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote "won" in "won ' t" and "won?t", where a tokeniser or a wrong encoding has split the contraction."""
    end = candidate.end
    is_split = end < len(sentence.words) and sentence.folded[end] == "t" and sentence.folded[end - 1].endswith("n")
    return candidate.cap_fit(Fit.UNLIKELY) if is_split and sentence.get_separator(end + 1) != "-" else candidate


def get_variants(lemma: str, pos: str) -> Iterator[str]:
    """Yield other spellings of `lemma`, with placeholders ("one's") filled or dropped, and compounds as one word."""
    if ending := _IZE.search(lemma):
        yield f"{lemma[: ending.start()]}i{'z' if ending[1] == 's' else 's'}{ending[2]}"
    if ending := _OUR.fullmatch(lemma):
        yield lemma[: ending.start(1)] + ("or" if ending[1] == "our" else "our")
    if not lemma.isascii():
        yield "".join(letter for letter in unicodedata.normalize("NFD", lemma) if not unicodedata.combining(letter))
    if " " not in lemma and "-" not in lemma:
        return
    stripped_lemma = _OPTIONAL_OBJECT.sub("", re.sub("^[Tt]o ", "", lemma) if pos in ("VERB", "") else lemma)
    for placeholder, words in ((r"\b(?:one|someone|somebody|sb)['’]s", _POSSESSIVES), (r"\boneself\b", _REFLEXIVES)):
        if re.search(placeholder, stripped_lemma):
            yield from (re.sub(placeholder, word, stripped_lemma) for word in words)
    if stripped_lemma != lemma:
        yield stripped_lemma
    if _OPTIONAL_OBJECT.search(lemma):
        yield from (_OPTIONAL_OBJECT.sub(f" {word}", lemma) for word in _OBJECTS)
    # Written as one word, a phrasal verb is a noun: "take off", "takeoff".
    if "-" in lemma or pos == "NOUN":
        yield re.sub("[ -]", "", lemma)


def match_discontinuous(lemma: Sequence[str], between: Sequence[str], following: str, pos: str) -> Fit:
    """Return the fit of a verb that the words `between` separate from its particle: "take it off"."""
    particles = _ADVERBS | _PREPOSITIONAL_PARTICLES
    if pos not in ("VERB", "") or len(between) > _MAX_GAP_LENGTH:
        return Fit.NONE
    if lemma[1] not in particles:
        is_idiom = len(lemma) > 2 and lemma[1] in ("for", "into", "to", "at")  # take it for granted
        return Fit.SURE if is_idiom else Fit.POSSIBLE if pos == "VERB" and len(between) < 3 else Fit.NONE
    if particles.intersection(between) or {"and", "to", "with", "of"}.intersection(between[:1]):
        return Fit.UNLIKELY
    # Before a noun it is a preposition: "put the book on the table".
    is_particle = len(lemma) > 2 or _AFTER_PARTICLE.fullmatch(following) or (lemma[1] in _ADVERBS and following != "of")
    return Fit.SURE if is_particle else Fit.UNLIKELY
