"""Arabic letters and diacritics."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from wsd_core.languages.compatibility import expand_compatibility_forms
from wsd_core.languages.language import ARABIC_MARKS, INVISIBLE

FATHA, DAMMA, KASRA, SHADDA, SUKUN = "\u064e\u064f\u0650\u0651\u0652"
KASRATAN = "\u064d"
TANWIN = f"\u064b\u064c{KASRATAN}"
_VOWELS = frozenset((FATHA, DAMMA, KASRA, SUKUN))

_MARK_OR_INVISIBLE = re.compile(f"[{ARABIC_MARKS}{INVISIBLE}]")
_LETTER_WITH_MARKS = re.compile(f"([^{ARABIC_MARKS}{INVISIBLE}])([{ARABIC_MARKS}{INVISIBLE}]*)")
# What a Persian or Urdu keyboard gives for ya, kaf, ha and ta marbuta, and the alef with wasla.
_ARABIC_LETTERS = str.maketrans("یکڪھہەۃٱ", "يككهههةا")
_VARIANT_LETTER = re.compile("[\u0100-\u01ff\u0671-\u06d5\u2160-\U0001d7ff]")
DAGGER_ALEF = "\u0670"
# Modern spelling omits the alef of these words too.
_WITHOUT_ALEF = re.compile("^[وف]?[بكل]?(?:هذ|هؤلاء|هكذا|ذلك|لكن|أولئك|طه$|(?:ا?ل)?(?:لله|إله|رحمن))")
_DAGGER_ON_LAST_LETTER = re.compile(f"(?<=[ىي]){DAGGER_ALEF}(?=[{ARABIC_MARKS}]*$)")
# A ى or و without a vowel of its own is only the seat of the dagger.
_DAGGER_WITH_SEAT = re.compile(f"[ىو]?{DAGGER_ALEF}(?:ا(?=[{ARABIC_MARKS}]*$))?")
_FOLDING_TABLE = str.maketrans("أإآىة", "ااايه")


class Word(NamedTuple):
    plain: str
    """The letters without diacritics."""
    folded: str
    marks: tuple[str, ...]
    """The diacritics of each letter."""


def normalise(text: str) -> str:
    return " ".join(_MARK_OR_INVISIBLE.sub("", _compose_letters(text)).split())


def fold(text: str) -> str:
    return text.lower().translate(_FOLDING_TABLE)


@lru_cache(maxsize=2**14)
def parse_word(word: str) -> Word:
    letters = _LETTER_WITH_MARKS.findall(_expand_dagger_alef(_compose_letters(word)))
    plain = "".join(letter for letter, _ in letters).replace("ئو", "ؤو")  # Egypt writes مسئول.
    return Word(plain, fold(plain), tuple(marks for _, marks in letters))


def is_vocalised(word: Word) -> bool:
    """Return True if `word` has enough diacritics to tell it from its homographs."""
    return sum(map(bool, word.marks[:-1])) > 1


def has_tanwin(word: Word) -> bool:
    return any(mark in TANWIN for marks in word.marks[-2:] for mark in marks)


def _expand_dagger_alef(word: str) -> str:
    """Write U+0670 as the alef of modern spelling: كِتَٰب is كتاب, and صَلَوٰة is صلاة."""
    if DAGGER_ALEF not in word or _WITHOUT_ALEF.search(_MARK_OR_INVISIBLE.sub("", word)):
        return word
    word = _DAGGER_ON_LAST_LETTER.sub("", word)
    return _DAGGER_WITH_SEAT.sub("ا", word)


def has_spelling_conflict(word: Word, reference: Word, offset: int = 0, length: int | None = None) -> bool:
    """Return True if `reference` contradicts `word` from the letter at `offset`. A missing mark is no conflict."""
    length = len(reference.plain) if length is None else length
    for index, (letter, marks) in enumerate(
        zip(word.plain[offset : offset + length], word.marks[offset:], strict=False)
    ):
        # The first letter's shadda belongs to the article, and the last letter's vowel and hamza to the syntax.
        is_last = index == length - 1
        if not (is_last and reference.plain[index] == "أ") and _have_conflicting_letters(
            letter, reference.plain[index], index == 0
        ):
            return True
        # Many write the marks of لا on its alef.
        if (
            not is_last
            and letter != "ا"
            and _have_conflicting_marks(marks, reference.marks[index], compare_shadda=index > 0)
        ):
            return True
    return False


def _have_conflicting_letters(written: str, expected: str, is_first: bool) -> bool:
    """Return True for different hamzas. Writers omit a hamza, and add one to an initial alef but not a long vowel."""
    return written != expected and written in "أإآ" and (expected in "أإآ" or (expected == "ا" and not is_first))


def _have_conflicting_marks(marks: str, reference_marks: str, *, compare_shadda: bool) -> bool:
    vowels = _VOWELS.intersection(marks), _VOWELS.intersection(reference_marks)
    return all(vowels) and (
        vowels[0].isdisjoint(vowels[1]) or (compare_shadda and (SHADDA in marks) != (SHADDA in reference_marks))
    )


def _compose_letters(text: str) -> str:
    if _VARIANT_LETTER.search(text):
        text = expand_compatibility_forms(text).translate(_ARABIC_LETTERS)
    # Composing keeps a hamza that was typed as a combining mark: it is a letter, not a diacritic.
    return unicodedata.normalize("NFC", text)
