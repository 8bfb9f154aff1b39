"""Language lookup. Arabic and English each have a package of rules; other languages use simplemma."""

import re
from collections.abc import Callable
from functools import cache

from wsd_core.errors import InputError
from wsd_core.languages import arabic, english, other
from wsd_core.languages.language import Language

_WITH_RULES: dict[str, Callable[[str], Language]] = {"ar": arabic.build_arabic, "en": english.build_english}
# Names that langcodes does not map to glossflow's code, and the commonest ones, which then need no import.
_CODE_OVERRIDES = {
    **dict.fromkeys(("ara", "arb", "arabic"), "ar"),
    **dict.fromkeys(("eng", "english"), "en"),
    **dict.fromkeys(("bs", "hr", "sr"), "hbs"),
    "als": "sq",
    "no": "nb",
    "zsm": "ms",
}


def parse_language_code(tag: str) -> str:
    """Return the language code of a `tag` such as "en-GB", "deu" or "arb"."""
    subtag = re.split("[-_]", tag.strip().lower())[0]
    if subtag in _CODE_OVERRIDES:
        return _CODE_OVERRIDES[subtag]
    if not re.fullmatch("[a-z]{2,3}", subtag):
        raise InputError(f"Unknown language {tag!r}. Give its code, such as ar, en or fr.")
    code = _shorten_code(subtag) if len(subtag) == 3 else subtag
    return _CODE_OVERRIDES.get(code, code)


@cache
def _shorten_code(code: str) -> str:
    """Return the two-letter equivalent of a three-letter `code`, or `code` if there is none."""
    import langcodes

    language = langcodes.get(code)
    # langcodes also replaces a language by a related one, such as Dari (prs) by Persian.
    if language.language and len(language.language) == 2 and code in (language.to_alpha3(), language.to_alpha3("B")):
        return language.language
    return code


def language_of(tag: str, lemmatiser: str = "default", database: str | None = None) -> Language:
    """Return the `Language` for `tag`. `database` is the path of a morphology database for `lemmatiser="camel"`."""
    code = parse_language_code(tag)
    lemmatisers = arabic.LEMMATISERS if code == "ar" else other.LEMMATISERS
    if lemmatiser not in ("default", *lemmatisers):
        raise InputError(
            f"The language {code} has no lemmatiser {lemmatiser!r}. Choose from: {', '.join(lemmatisers)}."
        )
    if lemmatiser == "camel":  # Not cached, because the database file may change.
        return arabic.build_arabic(lemmatiser, database)
    return _build_language(code, lemmatisers[0] if lemmatiser == "default" else lemmatiser)


def get_language_without_lemmatiser(tag: str) -> Language:
    """Return the `Language` for `tag` with `lemmatiser="none"`, for steps that only normalise and compare text."""
    return language_of(tag, "none")


@cache
def _build_language(code: str, lemmatiser: str) -> Language:
    if code in _WITH_RULES:
        return _WITH_RULES[code](lemmatiser)
    if lemmatiser == "simplemma" and not other.has_dictionary(code):
        raise InputError(
            f"simplemma has no dictionary for the language {code!r}. Check the code (ar, en, fr, ...), or match "
            "words as they are spelt with the lemmatiser none: align.lemmatiser=none in a build, --lemmatiser in align."
        )
    return other.other(code, lemmatiser)
