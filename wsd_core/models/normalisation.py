"""Normalisation of a model's input. Arabic backbones were pretrained on text without diacritics or tatweel.

A model's template names its normalisation, so the behaviour under an existing name must not change.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from wsd_core.languages.arabic.spelling import normalise
from wsd_core.languages.language import ARABIC_MARKS, INVISIBLE

_ARABIC_SCRIPT = "\u0600-\u06ff\ufb50-\ufdff\ufe70-\ufefc"
_ARABIC_RUN = re.compile(f"[{_ARABIC_SCRIPT}][{_ARABIC_SCRIPT}{INVISIBLE}]*")
_MARKS = re.compile(f"[{ARABIC_MARKS}]")


def _remove_marks(text: str) -> str:
    # NFKC spells out presentation forms, and composes a hamza that was typed as a combining mark.
    return _MARKS.sub("", unicodedata.normalize("NFKC", text))


NORMALISERS: dict[str, Callable[[str], str]] = {
    "none": str,
    "arabic": partial(_ARABIC_RUN.sub, lambda match: normalise(match[0])),
    "arabic-marks": partial(_ARABIC_RUN.sub, lambda match: _remove_marks(match[0])),
}


def choose_normalisation(language: str) -> str:
    """Return the key of `NORMALISERS` for a model of `language`.

    A non-Arabic model may still get Arabic input, but also Persian or Urdu, whose letters must be preserved.
    """
    return "arabic" if language == "ar" else "arabic-marks"
