"""Filling templates: examples that have a slot, `_` or `~`, instead of the target."""

import re

from wsd_core.align.combine import align
from wsd_core.hashing import compute_content_id
from wsd_core.languages.arabic.spelling import normalise
from wsd_core.languages.language import ARABIC_MARKS, INVISIBLE, Language
from wsd_core.languages.orthography import get_orthography
from wsd_core.languages.other import is_listed
from wsd_core.languages.tagger import is_in_corpus
from wsd_core.languages.typography import MAX_ACRONYM_LENGTH
from wsd_core.sources import arabic_slots
from wsd_core.sources.arabic_slots import SLOT
from wsd_core.sources.cells import extract_headword
from wsd_core.sources.entries import Defect, Entry

# Not the underscore of snake_case, nor the tilde of "~5 km" or of a compound, "foot~".
_SLOT_MARK = re.compile(
    r"(?<![A-Za-z\d_])_++(?:(?!\w*_)|(?=[\u0621-\u0652]))|(?<=\d)_++(?![A-Za-z\d])|(?<![A-Za-z])~(?!\s?\d)"
)
# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words, so their letters are never affixes.
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{_UNSPACED_SCRIPTS}]|[\u0300-\u036f{ARABIC_MARKS}])"
_SLOT_WITH_LETTERS = re.compile(rf"(?<!{_LETTER})({_LETTER}*+){SLOT}({_LETTER}*+)")
_SLOT_WITH_INVISIBLES = re.compile(f"(?<![{INVISIBLE}])[{INVISIBLE}]*+{SLOT}[{INVISIBLE}]*+")
_DIGIT_BOUNDARY = re.compile(rf"(?<=\d)(?={SLOT})|(?<={SLOT})(?=\d)")
_SLOTS_IN_ONE_WORD = re.compile(rf"{SLOT}{_LETTER}*+{SLOT}")
_CONSECUTIVE_SLOTS = re.compile(rf"{SLOT}\s++(?:ال)?{SLOT}")
_ARABIC_LETTER = re.compile("[\u0621-\u064a]")
_MAX_UNVERIFIED_SUFFIX_LENGTH = 3
_MAX_INITIALISM_LENGTH = 3
_WITHOUT_VOWELS = re.compile("[B-DF-HJ-NP-TV-XZ]+")
_DOUBLING_SUFFIXES = ("ed", "ing", "er", "est")


def has_slot(example: str) -> bool:
    return ("_" in example or "~" in example) and bool(_SLOT_MARK.search(example))


def select_synonym(synonyms: list[str], template: str) -> str:
    """Return the synonym that fills `template`, preferably one word without an article.

    Only one is used, because copies of a template with different synonyms would leak between splits.
    """
    normalised_template = normalise(template)

    def compute_sort_key(synonym: str) -> tuple[bool, bool, str]:
        normalised_lemma = normalise(extract_headword(synonym))
        return (
            " " in normalised_lemma,
            normalised_lemma.startswith("ال"),
            compute_content_id(normalised_template, normalised_lemma),
        )

    return min(synonyms, key=compute_sort_key)


def fill_slots(entry: Entry, template: str, language: Language | None = None) -> Entry:
    """Return `entry` with its lemma in every slot of `template`, and the span of the word at the first slot.

    Letters adjacent to a slot are joined to the lemma if they are an affix, and separated from it if they are a word.
    If that cannot be decided, the entry keeps `template` as its example and has the defect AMBIGUOUS_SLOT.
    """
    lemma = extract_headword(entry.source_lemma)
    ambiguous_entry = entry._replace(source_context=template, defect=Defect.AMBIGUOUS_SLOT)
    text = _SLOT_MARK.sub(SLOT, template.replace(SLOT, " "))
    text = _DIGIT_BOUNDARY.sub(" ", _SLOT_WITH_INVISIBLES.sub(SLOT, text))
    is_arabic = language.code == "ar" if language else bool(_ARABIC_LETTER.search(template))
    if is_arabic:
        text = _SLOT_WITH_LETTERS.sub(
            lambda slot: arabic_slots.separate_words(slot[1], lemma, slot[2], entry.pos),
            arabic_slots.attach_affixes(text),
        )
    # In "غرفة_نوم" the underscore joins the words of the lemma itself.
    is_joiner = " " in lemma and normalise(lemma) in normalise(text.replace(SLOT, " "))
    if is_joiner or _SLOTS_IN_ONE_WORD.search(text) or (" " in lemma and _CONSECUTIVE_SLOTS.search(text)):
        return ambiguous_entry
    slots = list(_SLOT_WITH_LETTERS.finditer(text))
    words = []
    for prefix, suffix in (slot.groups() for slot in slots):
        if is_arabic:
            word = arabic_slots.inflect_lemma(prefix, lemma, suffix, entry.pos)
        else:
            word = _inflect_lemma(prefix, lemma, suffix, entry.pos, language)
        if word is None:
            return ambiguous_entry
        words.append(word)
    replacements = iter(words)
    return entry._replace(
        source_context=_SLOT_WITH_LETTERS.sub(lambda _: next(replacements), text),
        template=text.replace(SLOT, "_"),
        slot_start=slots[0].start(),
        slot_end=slots[0].start() + len(words[0]),
    )


def _inflect_lemma(prefix: str, lemma: str, suffix: str, pos: str, language: Language | None) -> str | None:
    """Return `lemma` with its affixes, or None if the result is not a form of it, as with a compound or two words."""
    if not prefix and not suffix:
        return lemma
    if lemma.isupper():
        return _inflect_upper_case_lemma(prefix, lemma, suffix, pos, language)
    return _join_affixes(prefix, lemma, suffix, pos, language)


def _inflect_upper_case_lemma(prefix: str, lemma: str, suffix: str, pos: str, language: Language | None) -> str | None:
    """Return "banks" for BANK and "CDs" for CD, or None if the letter case of the result cannot be decided."""
    code = language.code if language else ""
    lower_case = get_orthography(code).lower_case
    if (prefix + suffix).isupper():
        word = _join_affixes(lower_case(prefix), lower_case(lemma), lower_case(suffix), "", language)
        return word and (word.replace("i", "İ") if get_orthography(code).has_dotless_i else word).upper()
    is_acronym = _is_acronym(lemma, suffix, pos, language)
    if is_acronym:
        return _join_affixes(prefix, lemma, suffix, pos, language)
    if is_acronym is None or (code == "de" and not pos):  # German capitalises nouns only.
        return None
    spelling = lemma.capitalize() if code == "de" and pos == "NOUN" and not prefix else lower_case(lemma)
    return _join_affixes(prefix, spelling, suffix, pos, language)


def _is_acronym(lemma: str, suffix: str, pos: str, language: Language | None) -> bool | None:
    """Return whether the upper-case `lemma` is an acronym, or None if the evidence is insufficient."""
    if _WITHOUT_VOWELS.fullmatch(lemma):
        return True
    if len(lemma) > MAX_ACRONYM_LENGTH or pos == "VERB" or suffix != "s":
        return False
    if language is None or language.grammar.lemmatiser == "none":
        return None
    word = language.fold(lemma)
    if not is_listed(language.code, word):
        return True
    # simplemma lists some initialisms in lower case, such as "cpu".
    is_rare = language.code == "en" and len(lemma) <= _MAX_INITIALISM_LENGTH and not is_in_corpus("en", word)
    return None if is_rare else False


def _join_affixes(prefix: str, lemma: str, suffix: str, pos: str, language: Language | None) -> str | None:
    drops_last_letter = (lemma.endswith("y") and suffix.startswith("ie")) or _drops_final_e(lemma, suffix)
    word = prefix + (lemma[:-1] if drops_last_letter else lemma) + suffix
    if language is None or language.grammar.lemmatiser == "none":
        return word if not prefix and len(suffix) <= _MAX_UNVERIFIED_SUFFIX_LENGTH else None
    if language.code == "en" and suffix in _DOUBLING_SUFFIXES:
        doubled = prefix + lemma + lemma[-1:] + suffix
        is_form = is_listed("en", word) and align(lemma, word, language, pos=pos).accepted
        word = doubled if not is_form and is_listed("en", doubled) else word
    return word if align(lemma, word, language, pos=pos).accepted else None


def _drops_final_e(lemma: str, suffix: str) -> bool:
    keeps_e_before_ing = lemma.endswith(("ee", "oe", "ye")) or lemma == "be"
    return lemma.endswith("e") and (suffix.startswith("e") or (suffix.startswith("ing") and not keeps_e_before_ing))
