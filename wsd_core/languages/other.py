"""Any language that separates words with spaces: simplemma's lemmas, and a few spelling and syntax rules."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.metadata import version

from wsd_core.languages import function_words, germanic
from wsd_core.languages.compatibility import expand_compatibility_forms
from wsd_core.languages.language import INVISIBLE, WORD_SEGMENT, Candidate, Fit, Grammar, Language, Sentence
from wsd_core.languages.orthography import get_orthography, strip_accents
from wsd_core.languages.tagger import is_verb_form
from wsd_core.languages.typography import check_acronym_case, check_hyphenation

LEMMATISERS = ("simplemma", "none")
# The two joiners stay: Persian and the Indic scripts spell with them.
_INVISIBLE = re.compile(f"(?![\u200c\u200d])[{INVISIBLE}]")
# Python's \w leaves out Hebrew points and Indic vowel signs.
_WORD = re.compile(f"(?:{WORD_SEGMENT}|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0900-\u0963\u0966-\u0dff])+")
_TAGGED_LANGUAGES = ("de", "nl")
_MIN_STEM_LENGTH, _MAX_ENDING_LENGTH = 3, 3
_CODE_PAGES = {
    "cp1250": "cs hbs hu pl ro sk sl sq",
    "cp1251": "bg mk ru uk",
    "cp1252": "ast ca da de es fi fr ga gd gl id is it la lb ms nb nl nn pt sv sw tl",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1255": "he",
    "cp1256": "fa",
    "cp1257": "et lt lv",
}


def normalise(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", expand_compatibility_forms(_INVISIBLE.sub("", text)))
    return " ".join(text.split())


@cache
def get_dictionary_lemma(word: str, code: str) -> str:
    """Return simplemma's folded lemma of `word`, or "" if its dictionary does not list `word`."""
    from simplemma import is_known, lemmatize

    return get_orthography(code).fold(lemmatize(word, lang=code)) if word and is_known(word, lang=code) else ""


def is_listed(code: str, word: str) -> bool:
    return bool(get_dictionary_lemma(word, code))


def _has_lower_case_entry(code: str, word: str) -> bool:
    from simplemma import lemmatize

    return bool(word.islower() and is_listed(code, word) and lemmatize(word, lang=code) == word)


def _match_spelling(code: str, word: str, lemma: str, pos: str) -> Fit:
    """Compare `word` with `lemma` without a dictionary."""
    orthography, word, lemma = get_orthography(code), normalise(word), normalise(lemma)
    if orthography.fold(word) == orthography.fold(lemma):
        return Fit.UNLIKELY if orthography.have_conflicting_marks(word, lemma) else Fit.SURE
    capitals = _convert_to_capitals(code, lemma)
    is_capitalised = word == capitals or (code == "fr" and word == capitals[:1] + lemma[1:])
    return Fit.SURE if is_capitalised and not orthography.has_dotless_i else Fit.NONE


def _convert_to_capitals(code: str, text: str) -> str:
    """Capitals have no ß, and in Greek and French they usually have no accents."""
    return strip_accents(text.upper()) if code in ("el", "fr") else text.upper()


def _match_upper_case_lemma(code: str, word: str, lemma: str) -> Fit:
    """Match "écoles" to ECOLE and "Fuß" to FUSS. "marché" is unlikely for MARCHE, because "marche" is a lemma too."""
    if code not in ("de", "el", "fr") or not lemma.isupper():
        return Fit.NONE
    if lemma not in (_convert_to_capitals(code, form) for form in (word, get_dictionary_lemma(word, code))):
        return Fit.NONE
    folded = get_orthography(code).fold(lemma)
    is_lemma = get_dictionary_lemma(lemma.capitalize() if code == "de" else lemma.lower(), code) == folded
    return Fit.UNLIKELY if is_lemma else Fit.SURE


def _match_listed_form(code: str, word: str, lemma: str, pos: str) -> Fit:
    if fit := _match_spelling(code, word, lemma, pos):
        is_other_word = "ё" in word.lower() and "ё" not in lemma.lower() and _are_distinct_entries(code, word, lemma)
        return Fit.UNLIKELY if is_other_word else fit
    orthography = get_orthography(code)
    upper_case_fit = _match_upper_case_lemma(code, normalise(word), normalise(lemma))
    word, lemma = orthography.strip_optional_marks(normalise(word)), orthography.fold(normalise(lemma))
    lower_case = orthography.lower_case(word)
    # simplemma would lower-case the Turkish I to i.
    word = word.replace("I", "ı") if orthography.has_dotless_i else word
    spellings = (word, lower_case, orthography.replace_variants(lower_case), orthography.fold(word))
    if any(get_dictionary_lemma(spelling, code) == lemma for spelling in spellings):
        return Fit.SURE
    # simplemma has one lemma for each word, so it gives "invité" to the guest and never to "inviter".
    if code in _TAGGED_LANGUAGES and pos == "VERB" and is_verb_form(code, lower_case, lemma):
        return Fit.SURE
    if upper_case_fit:
        return upper_case_fit
    stem = lemma[: max(_MIN_STEM_LENGTH, len(lemma) - 2)]
    return Fit.UNLIKELY if spellings[-1].startswith(stem) and len(word) <= len(stem) + _MAX_ENDING_LENGTH else Fit.NONE


def _are_distinct_entries(code: str, word: str, lemma: str) -> bool:
    """Return True for нёбо and небо, which simplemma lists as two lemmas, but not for ёлка and елка."""
    from simplemma import lemmatize

    word, lemma = (get_orthography(code).canonicalise_lemma(normalise(text)) for text in (word, lemma))
    return is_listed(code, lemma) and lemmatize(lemma, lang=code) == lemma != lemmatize(word, lang=code)


def _get_variants(code: str, lemma: str, pos: str) -> Iterator[str]:
    if pos not in ("VERB", ""):
        return
    verbs = list(function_words.strip_reflexive(code, lemma))
    yield from verbs
    if code in _TAGGED_LANGUAGES and (pos or lemma.islower()):
        for verb in verbs or [lemma]:
            yield from germanic.get_base_verbs(code, partial(is_listed, code), verb)


def build_plain_grammar(code: str) -> Grammar:
    """Return the grammar of the lemmatiser `none`, which has no dictionary."""
    checks = (partial(check_hyphenation, lambda word: False), partial(check_acronym_case, lambda word: True))
    return Grammar(lemmatiser="none", fit=partial(_match_spelling, code), checks=checks)


def _build_simplemma_grammar(code: str) -> Grammar:
    is_word = partial(is_listed, code)
    checks: list[Callable[[Sentence, Candidate], Candidate]] = [
        partial(check_hyphenation, is_word),
        partial(check_acronym_case, is_word),
        partial(function_words.check_reflexive, code),
        partial(function_words.check_previous_word, code),
    ]
    if code in _TAGGED_LANGUAGES:
        check_case = partial(germanic.check_noun_case, partial(_has_lower_case_entry, code))
        check_word_class = check_case if code == "de" else germanic.check_dutch_word_class
        checks += [partial(germanic.check_separable_verb, code, is_word), check_word_class]
    packages = ("simplemma", "HanTa") if code in _TAGGED_LANGUAGES else ("simplemma",)
    return Grammar(
        lemmatiser="simplemma",
        versions={name: version(name) for name in packages},
        fit=partial(_match_listed_form, code),
        checks=checks,
        get_variants=partial(_get_variants, code),
    )


def other(code: str, lemmatiser: str) -> Language:
    return Language(
        code=code,
        normalise=normalise,
        fold=get_orthography(code).fold,
        canonicalise_lemma=get_orthography(code).canonicalise_lemma,
        grammar=_build_simplemma_grammar(code) if lemmatiser == "simplemma" else build_plain_grammar(code),
        letter=re.compile(r"[^\W\d_]" if code in ("fa", "ur", "ps", "ckb") else "[^\\W\\d_\u0600-\u06ff]"),
        word=_WORD,
        code_page=next((page for page, codes in _CODE_PAGES.items() if code in codes.split()), None),
        right_to_left=code in ("fa", "he", "ur", "ps", "ckb"),
    )


def has_dictionary(code: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return code in SUPPORTED_LANGUAGES
