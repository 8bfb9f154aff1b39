"""Per-language rules for letter case, optional marks and variant letters."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from wsd_core.languages.language import ARABIC_MARKS

APOSTROPHES = "'`\u00b4\u02b9\u02bc\u2018\u2019\u201b\u2032\uff07"
"""The apostrophe and the characters that keyboards and word processors substitute for it."""
_APOSTROPHE = re.compile(f"[{APOSTROPHES[1:]}]")
_CYRILLIC_STRESS = "(?<=[аеиоуыэюяіъАЕИОУЫЭЮЯІЪєЄ\u0308])[\u0300\u0301]"
# The caron of č and the acute of ć are on consonants, and are part of the letter.
_TONE_ACCENTS = "(?i:(?<=[aeiouyrаеиоур])[\u0300\u0301\u0302\u0304\u030f\u0311]+)"
_ARABIC_SCRIPT_MARKS = f"(?![\u0653-\u0655])[{ARABIC_MARKS}]"


@dataclass(frozen=True, eq=False)
class Orthography:
    optional_marks: str = ""
    """A pattern, over NFD text, for the marks that dictionaries print and running text omits."""
    is_stress_marked: bool = False
    """Whether `optional_marks` are stress marks, which a stored lemma loses."""
    variants: Mapping[str, str] = field(default_factory=dict)
    """Lower-case letters that writers use interchangeably, each mapped to one spelling."""
    has_dotless_i: bool = False

    def lower_case(self, text: str) -> str:
        return (text.replace("İ", "i").replace("I", "ı") if self.has_dotless_i else text).lower()

    def strip_optional_marks(self, text: str) -> str:
        if not self.optional_marks or text.isascii():
            return text
        return unicodedata.normalize("NFC", re.sub(self.optional_marks, "", unicodedata.normalize("NFD", text)))

    def canonicalise_lemma(self, text: str) -> str:
        """Return normalised `text` in lower case and without stress marks."""
        return self.lower_case(self.strip_optional_marks(text) if self.is_stress_marked else text)

    def fold(self, text: str) -> str:
        """Return normalised `text` without the differences that matching ignores."""
        text = fold_apostrophes(self.strip_optional_marks(self.lower_case(text))).replace("\u0307", "")
        return self.replace_variants(text).replace("\u200c", "") if self.variants else text

    def replace_variants(self, text: str) -> str:
        return text.translate(self._variant_table)

    def have_conflicting_marks(self, first: str, second: str) -> bool:
        """Return True if two words with equal folded forms both mark their stress, differently: за́мок, замо́к."""
        if not self.is_stress_marked or any(self.strip_optional_marks(word) == word for word in (first, second)):
            return False
        return self.replace_variants(first.lower()) != self.replace_variants(second.lower())

    @cached_property
    def _variant_table(self) -> dict[int, str]:
        return {ord(letter): replacement for letter, replacement in self.variants.items()}


def fold_apostrophes(text: str) -> str:
    return text.replace("`", "'") if text.isascii() else _APOSTROPHE.sub("'", text)


def strip_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


DEFAULT_ORTHOGRAPHY = Orthography()
_PERSIAN_VARIANTS = {"ي": "ی", "ى": "ی", "ك": "ک"}
_ORTHOGRAPHIES = {
    **dict.fromkeys(("tr", "az"), Orthography(has_dotless_i=True)),
    **dict.fromkeys(("uk", "be"), Orthography(_CYRILLIC_STRESS, is_stress_marked=True)),
    # The Bulgarian pronoun ѝ differs from the conjunction и by its grave accent.
    "bg": Orthography(f"(?<!\\b[иИ](?=\u0300(?!\\w))){_CYRILLIC_STRESS}", is_stress_marked=True),
    "ru": Orthography(_CYRILLIC_STRESS, is_stress_marked=True, variants={"ё": "е"}),
    **dict.fromkeys(("hbs", "sl"), Orthography(_TONE_ACCENTS, is_stress_marked=True)),
    "lt": Orthography("[\u0300\u0301\u0303]", is_stress_marked=True),
    "la": Orthography("[\u0304\u0306]", variants={"æ": "ae", "œ": "oe"}),
    "el": Orthography(variants={"ς": "σ"}),
    "he": Orthography("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]", variants={"\u05f3": "'", "\u05f4": '"'}),
    "fa": Orthography(_ARABIC_SCRIPT_MARKS, variants=_PERSIAN_VARIANTS | {"ۀ": "ه", "\u0654": "", "أ": "ا", "إ": "ا"}),
    "ur": Orthography(_ARABIC_SCRIPT_MARKS, variants=_PERSIAN_VARIANTS),
    **dict.fromkeys(("ps", "ckb"), Orthography(_ARABIC_SCRIPT_MARKS, variants={"ك": "ک"})),
    "ro": Orthography(variants={"ş": "ș", "ţ": "ț"}),
    "fr": Orthography(variants={"œ": "oe", "æ": "ae"}),
}


def get_orthography(code: str) -> Orthography:
    return _ORTHOGRAPHIES.get(code, DEFAULT_ORTHOGRAPHY)
