"""Broken plurals and irregular feminines: the stems of an Arabic noun or adjective other than its lemma."""

import re
from collections.abc import Iterator
from functools import lru_cache

from wsd_core.languages.arabic.frequency import find_lemmas, get_frequency
from wsd_core.languages.arabic.lemmatisers import Lemmatiser
from wsd_core.languages.arabic.spelling import Word, has_spelling_conflict, parse_word
from wsd_core.languages.language import Fit

# The productive plural patterns, each as a pattern for the singular and a template for the plural.
_PLURAL_PATTERNS = [
    (re.compile(singular), plural)
    for singular, plural in (
        ("([^اأإآوي][^ا])([^اوي])([^اوية])ة?", r"\1ا\2\3"),  # مكتب, مكاتب
        ("([^اأإآوي][^ا])([^اوي])[اوي]([^اوية])ة?", r"\1ا\2ي\3"),  # مفتاح, مفاتيح
        ("([^ا])ا([^اوية]{1,2})ة", r"\1وا\2"),  # قاعدة, قواعد
        ("([^ام][^اوي])[اي]([^اوي])ة", r"\1ائ\2"),  # وسيلة, وسائل
        ("(م[^اوي])([^اوي])ة", r"\1ا\2"),  # مهمة, مهام
    )
]
_ELATIVE = re.compile("أ(..)(.)")
# The closed classes that no pattern derives, and that the lemmatisers list under another lemma or not at all:
# suppletive forms, and the plurals of nouns in ي, which belong to a collective noun.
_CLOSED_CLASSES = (
    "آخَر:أُخْرَى,أُخْرَيَات أَوَّل:أُولَى,أَوَائِل أَقْصَى:قُصْوَى أَحَد:إِحْدَى اِمْرَأَة:نِسَاء,نِسْوَة "
    "اِبْن:أَبْنَاء بِنْت:بَنَات أُخْت:أَخَوَات أَخ:إِخْوَة,إِخْوَان أَب:آبَاء أُمّ:أُمَّهَات إِنْسَان:نَاس,أُنَاس لَيْلَة:لَيَالِي سَنَة:سَنَوَات,سِنِين "
    "جُنْدِيّ:جُنُود عَسْكَرِيّ:عَسَاكِر عَرَبِيّ:عَرَب أَعْرَابِيّ:أَعْرَاب يَهُودِيّ:يَهُود تُرْكِيّ:أَتْرَاك "
    "كُرْدِيّ:أَكْرَاد هِنْدِيّ:هُنُود زِنْجِيّ:زُنُوج قِبْطِيّ:أَقْبَاط أَجْنَبِيّ:أَجَانِب مَغْرِبِيّ:مَغَارِبَة "
    "إِفْرِيقِيّ:أَفَارِقَة نَصْرَانِيّ:نَصَارَى بَدَوِيّ:بَدْو رُوسِيّ:رُوس أَلْمَانِيّ:أَلْمَان إِنْجِلِيزِيّ:إِنْجِلِيز"
)
_IRREGULAR = {
    parse_word(lemma).plain: (lemma, forms.split(","))
    for lemma, _, forms in (entry.partition(":") for entry in _CLOSED_CLASSES.split())
}


@lru_cache(maxsize=2**10)
def get_irregular_stems(lemmatiser: Lemmatiser, lemma: Word, pos: str) -> list[tuple[Word, Fit]]:
    """Return each broken plural and irregular feminine of `lemma`, with the best fit that it can give."""
    listed = list(lemmatiser.get_plurals(lemma.plain))
    if lemma.plain in _IRREGULAR:
        singular, forms = _IRREGULAR[lemma.plain]
        listed += [(singular, form) for form in forms]
    stems = [
        (parse_word(form), Fit.SURE)
        for singular, form in listed
        if not has_spelling_conflict(parse_word(singular), lemma)
    ]
    for pattern, template in () if stems else _PLURAL_PATTERNS:
        if match := pattern.fullmatch(lemma.plain):
            plural = match.expand(template)
            stems.append((parse_word(plural), Fit.SURE if _is_dominant_singular(lemma, plural) else Fit.POSSIBLE))
    if pos == "ADJ":
        stems += [(parse_word(form), Fit.SURE) for form in _get_feminines(lemma)]
    return stems


def _is_dominant_singular(lemma: Word, plural: str) -> bool:
    """Return True if `lemma` is far more frequent than the other words that `plural` can be: مشكلة for مشاكل."""
    stem = lemma.plain.removesuffix("ة")
    spellings = {stem, stem + "ة", plural}
    total_frequency = sum(listed.frequency for spelling in spellings for listed in find_lemmas(spelling))
    return get_frequency(lemma, "NOUN") > 0.8 * total_frequency


def _get_feminines(lemma: Word) -> Iterator[str]:
    """Yield the feminines of the pattern أفعل: كبرى for أكبر, عليا for أعلى, حمراء for أحمر."""
    if root := _ELATIVE.fullmatch(lemma.plain):
        first, second = root[1][0], root[1][1]
        if root[2] == "ى":
            yield from (f"{first}ُ{second}ْيَا", f"{first}َ{second}ْيَاء")
        else:
            yield from (f"{first}ُ{second}ْ{root[2]}َى", f"{first}َ{second}ْ{root[2]}َاء")
