"""Checks of an Arabic word's neighbours, lemma variants, and discontinuous multi-word lemmas."""

import re
from collections.abc import Iterator, Sequence

from wsd_core.languages.arabic.affixes import PRONOUN
from wsd_core.languages.arabic.spelling import SHADDA, Word, fold, is_vocalised, normalise
from wsd_core.languages.language import ARABIC_MARKS, Candidate, Fit, Sentence

_PARTICLE = re.compile(
    "[وف]?(?:(?P<stem>في|من|عن|مع|إلي|علي|أن|إن|لكن|لأن|بأن|كأن|لعل|ب|ل)"
    f"{PRONOUN}?|على|إلى|الى|ان|حتى|منذ|لا|ما|لم|لن|قد|لقد|ثم|أو|او|بل|هل|لو|كي|إذا|إذ|إلا|أما|كما|بما|لما|مما|بينما"
    "|هو|هي|هم|هما|هن|أنا|نحن|هذا|هذه|ذلك|تلك|هنا|هناك|الذي|التي|الذين)"
)
# Nouns to a grammarian, and much more common than the verbs that are spelt like them.
_ADVERBIAL_NOUN = re.compile(
    f"[وف]?[لب]?(?:بين|مثل|بعد|قبل|عند|حول|دون|كل|بعض|غير|نحو|فوق|تحت|ضد|حين|حيث|فقط){PRONOUN}?"
)
PREPOSITIONS = frozenset(map(fold, ("في", "على", "إلى", "عن", "مع", "من")))
# "من" is left out, since it also means "who".
_BEFORE_NOUN = re.compile("[وف]?(?:في|علي|الي|عن|مع)")
_BEFORE_VERB = re.compile("[وف]?(?:ل?قد (?!ال).|(?:لم|لن|سوف) [يتنا])")
_ARTICLE = re.compile(rf"(?<!\S)ا[{ARABIC_MARKS}]*ل[{ARABIC_MARKS}]*")
_LIGHT_WORD = re.compile(
    f"[وف]?(?:كانت?|[يت]كون|ي?تم|ليست?|ايضا|جدا|نفس{PRONOUN}?|جميع|خلال|(?:ال)?(?:اخري?|اولي?|ثانيه?))"
)
_MAX_GAP_LENGTH = 3


def is_function_word(word: Word, lemma: Word, pos: str) -> bool:
    """Return True if `word` is a common particle that is only a homograph of a form of `lemma`."""
    if is_vocalised(word) or pos not in ("NOUN", "ADJ", "VERB", ""):
        return False
    # A shadda shows the verb غيّر, and the ف of فهم or فتحت is the lemma's own.
    if SHADDA in "".join(word.marks[:-1]) or (word.plain[0] in "وف" and word.plain[:3] == lemma.plain[:3]):
        return False
    is_particle = _PARTICLE.fullmatch(word.plain) or (pos == "VERB" and _ADVERBIAL_NOUN.fullmatch(word.plain))
    may_be_the_lemma = not pos and _PARTICLE.fullmatch(lemma.plain) and lemma.folded in word.folded
    return bool(is_particle) and not may_be_the_lemma


def check_previous_word(sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote a noun after a verbal particle, and a verb after a preposition."""
    previous, word = sentence.get_previous_word(candidate.first), sentence.folded[candidate.first]
    is_shared = candidate.fit is Fit.SHARED
    if candidate.pos in ("NOUN", "ADJ") or is_shared:
        # Most sentences begin with their verb.
        is_rival = bool(_BEFORE_VERB.match(f"{previous} {word}")) or (is_shared and not previous)
    else:
        is_rival = candidate.pos == "VERB" and bool(_BEFORE_NOUN.fullmatch(previous)) and word[0] != "ي"
    return candidate.cap_fit(Fit.UNLIKELY) if is_rival else candidate


def is_content_word(word: Word) -> bool:
    return not (
        _PARTICLE.fullmatch(word.plain) or _ADVERBIAL_NOUN.fullmatch(word.plain) or _LIGHT_WORD.fullmatch(word.folded)
    )


def get_variants(lemma: str, pos: str) -> Iterator[str]:
    """Yield `lemma` without its articles, which a pronoun replaces: رأس المال, رأس مالهم."""
    words = lemma.split()
    min_length = 5 if len(words) == 1 else 4
    stripped_words = [
        _ARTICLE.sub("", word) if len(normalise(word)) >= min_length and not _has_inseparable_article(word) else word
        for word in words
    ]
    if pos != "VERB" and stripped_words != words:
        yield " ".join(stripped_words)
    if normalise(lemma) in ("امرأة", "إمرأة"):  # The one common noun that loses a letter after the article.
        yield "المرأة"


def _has_inseparable_article(word: str) -> bool:
    return normalise(word) == "الله"


def match_discontinuous(lemma: Sequence[str], between: Sequence[str], following: str, pos: str) -> Fit:
    """Return the fit of a verb that the words `between` separate from the rest of `lemma`: رغب الرجل في السفر."""
    is_phrasal = pos == "VERB" or (not pos and lemma[1] in PREPOSITIONS)
    if not is_phrasal or len(between) > _MAX_GAP_LENGTH:
        return Fit.NONE
    # Further on, a preposition may as well belong to another word.
    is_uncertain = PREPOSITIONS.intersection(between) or (len(between) > 2 and lemma[1] in PREPOSITIONS)
    return Fit.POSSIBLE if is_uncertain else Fit.SURE
