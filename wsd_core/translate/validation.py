"""Checks of one translation against its source, and of a round trip against its origin.

The thresholds are loose on purpose: they detect a broken service or model, and do not judge quality.
"""

import heapq
import html.entities
import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

import regex  # type: ignore[import-untyped]
from rapidfuzz import fuzz
lazy from simplemma import is_known
lazy from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from wsd_core.datasets.rejects import Reason
from wsd_core.languages import parse_language_code
from wsd_core.translate.failures import Failure
from wsd_core.translate.sentences import split_sentences

ERROR_TEXT = Failure(Reason.TRANSLATION_ERROR_TEXT, "the service returned an error text", is_transient=True)
UNCHANGED = Failure(Reason.TRANSLATION_UNCHANGED, "the service returned its input unchanged", is_transient=True)
WRONG_LANGUAGE = Failure(Reason.TRANSLATION_WRONG_LANGUAGE, "the text came back in another language")
REPETITION = Failure(Reason.TRANSLATION_REPETITION, "the translation repeats a phrase")
INCOMPLETE = Failure(Reason.TRANSLATION_INCOMPLETE, "the translation omits part of the text")
TOO_LONG = Failure(Reason.TRANSLATION_TOO_LONG, "the translation is far longer than the text")
MARKUP = Failure(Reason.TRANSLATION_MARKUP, "the translation contains markup or an unknown-token symbol")

# Subword decoders put spaces inside an entity ("& quot;"), and the Moses tokenizer one before an apostrophe.
_ENTITY = re.compile(
    r"(?: (?=&apos; ?(?:s|t|d|m|re|ve|ll)\b))?&(?: (?=#|(?:quot|apos|amp|lt|gt) ?;))?(?:amp;)*"
    r"(# ?\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w+) ?;"
)
_MARKUP = re.compile(
    r"</[a-z]\w*>|<(?:unk|pad|[biu]|br ?/?)>|\{\\\w+|\\u[\da-f]{4}|@@ |[\x00-\x08\ufffd\u2581\u2047]", re.IGNORECASE
)
_ERROR_TEXT = re.compile(
    r"\W*(?:<!doctype|<html|\{\s*\"(?:error|message|detail)|(?:http\W*)?(?:error\W*)?(?:[45]\d\d\W+)?(?:error\W+)?"
    r"(?:internal server error|bad gateway|gateway time-?out|too many requests|invalid api key"
    r"|service (?:is )?(?:temporarily |currently )?unavailable|(?:api |daily )?(?:quota|rate limit) exceeded"
    r"|translation (?:failed|error|unavailable|not available))(?:[^\w\s]|\s*$|\s+[-(]))",
    re.IGNORECASE,
)
_ERROR_PREFIX = re.compile(r"\W*(?:\w+ ){0,2}(?:error|warning)(?: \d+)? ?[:\]]", re.IGNORECASE)
# What a service or a language model adds of its own: a label, a note in brackets, or a refusal.
_TRANSLATION_STEM = "translat|tradu[cizç]|übersetz|перев[ео]|ترجم"
_LABEL = re.compile(rf"^(?:\S+ ){{0,5}}\S*(?:{_TRANSLATION_STEM})\w*(?: \w+){{0,3}} ?:|\bnot[ea] ?:", re.IGNORECASE)
_BRACKETED_NOTE = re.compile(r"\[[^\[\]]*[^\W\d][^\[\]]*\]")
_REFUSAL = re.compile(r"\bI(?:['’]m| am)? (?:can['’]?t|cannot|unable to) translate|^as an AI\b", re.IGNORECASE)
_PLACEHOLDERS = ("error", "null", "none", "undefined", "n/a", "nan")
# Scripts without spaces between words count each letter as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_ASCII_WORD = re.compile("[a-z]+")
_MARK = regex.compile(r"[\p{Mn}\u0640]+")
_DENSE_LETTER = regex.compile(r"[\p{Han}\p{Hangul}]")
_DENSE_LETTER_LENGTH = 3
_SCRIPTS = ("Latin", "Arabic", "Cyrillic", "Greek", "Hebrew", "Devanagari", "Hangul", "Thai")
_SCRIPT_LETTER = regex.compile(
    "|".join([*(rf"(?P<{name}>\p{{{name}}})" for name in _SCRIPTS), r"(?P<Han>[\p{Han}\p{Hiragana}\p{Katakana}])"])
)
_REPEATED_LETTERS = re.compile(r"([^\W\d]{1,8}?)\1{7,}")
_CLAUSE_BREAK = re.compile("[;؛；]")
_MAX_REPEATED_PHRASE_WORDS = 40
_MAX_ORDINARY_WORD_LENGTH = 15
_MIN_TRANSLATABLE_WORDS = 3
_MIN_CONSTANT_SOURCES = 3
_MAX_DISSIMILAR_RATIO = 60
_MAX_COMPARED_SOURCES = 50
_MIN_MEASURED_LENGTH = 20


def unescape_entities(source: str, translation: str) -> str:
    """Decode the HTML entities that `translation` has and `source` has not."""

    def decode(match: re.Match[str]) -> str:
        entity = f"&{match[1].replace(' ', '')};"
        is_entity = entity.startswith("&#") or entity[1:] in html.entities.html5
        return html.unescape(entity) if is_entity and match[0].strip() not in source else match[0]

    return _ENTITY.sub(decode, translation) if "&" in translation else translation


def is_unchanged(source: str, translation: str) -> bool:
    """Ignore case, spacing and final punctuation, which services adjust without translating."""
    return source.casefold().rstrip(".!?。 ").split() == translation.casefold().rstrip(".!?。 ").split()


def is_constant_response(translation: str, sources: Collection[str], text_count: int) -> bool:
    """Return True if `sources`, out of `text_count` texts, are too unrelated to share `translation`.

    Synonyms share a short translation, so a short one is suspect only for longer sources or for most texts.
    """
    if len(sources) < _MIN_CONSTANT_SOURCES:
        return False
    is_short = _measure_length(translation) < _MIN_MEASURED_LENGTH
    is_dominant = len(sources) >= 2 * _MIN_CONSTANT_SOURCES and 2 * len(sources) > text_count
    if is_dominant and len(sources) == text_count and not is_short:
        return True
    unrelated: list[str] = []
    for source in heapq.nsmallest(_MAX_COMPARED_SOURCES, sources):
        words = _split_words(source)
        key = " ".join(words)
        if (not is_short or is_dominant or len(words) > _MIN_TRANSLATABLE_WORDS) and all(
            fuzz.token_set_ratio(key, other) < _MAX_DISSIMILAR_RATIO for other in unrelated
        ):
            unrelated.append(key)
            if len(unrelated) == _MIN_CONSTANT_SOURCES:
                return True
    # Texts from one template, such as numbered sentences, are similar and still have different translations.
    return len({tuple(re.findall(r"\d+", source)) for source in sources}) >= _MIN_CONSTANT_SOURCES and not is_short


def check_translation(source: str, translation: str, source_language: str, target_language: str) -> Failure | None:
    """Return why `translation` cannot be a translation of `source`, or None. The languages are ISO 639 codes."""
    if is_unchanged(source, translation):
        return UNCHANGED if _count_common_words(source) >= _MIN_TRANSLATABLE_WORDS else None
    if _is_error_text(source, translation):
        return ERROR_TEXT
    if any(match[0].lower() not in source.lower() for match in _MARKUP.finditer(translation)):
        return MARKUP
    if (repeat_count := _count_repeats(translation)) >= 3 and repeat_count > 2 * _count_repeats(source):
        return REPETITION
    source_length, length = _measure_length(source), _measure_length(translation)
    if length > 4 * source_length + 40:
        return TOO_LONG
    if _split_words(source) and not any(map(str.isalnum, translation)):
        return INCOMPLETE
    if source_length >= _MIN_MEASURED_LENGTH and length < 0.5 * source_length:
        has_fewer = len(split_sentences(translation, target_language)) < len(split_sentences(source, source_language))
        if has_fewer or length < 0.2 * source_length:
            return INCOMPLETE
    return None


def check_round_trip(origin: str, translation: str, paraphrase: str, language: str) -> Failure | None:
    """Return why `paraphrase`, which came back from `translation`, is no paraphrase of `origin`, or None.

    Both texts are in `language`, so their words and lengths are comparable, unlike those of one direction.
    """
    if _split_words(origin) == _split_words(paraphrase):
        return None
    if _is_other_language(origin, translation, paraphrase, language):
        return WRONG_LANGUAGE
    origin_length, length = _measure_length(origin), _measure_length(paraphrase)
    if length > 2 * origin_length + 25:
        return TOO_LONG
    if length > 1.3 * origin_length and _count_repeats(paraphrase, min_word_count=2) > _count_repeats(origin):
        return REPETITION
    if origin_length >= _MIN_MEASURED_LENGTH and length < 0.4 * origin_length:
        return INCOMPLETE
    return INCOMPLETE if length < origin_length and _omits_sentence(origin, paraphrase, language) else None


@lru_cache(maxsize=8)
def _split_words(text: str) -> tuple[str, ...]:
    """Return the lower-case words of `text`, without diacritics and numbers."""
    if text.isascii():
        return tuple(_ASCII_WORD.findall(text.lower()))
    return tuple(_WORD.findall(_MARK.sub("", text.lower())))


def _measure_length(text: str) -> int:
    """Return a length that is comparable between scripts: diacritics count 0, and Han and Hangul letters more."""
    if text.isascii():
        return len(text)
    return len(_MARK.sub("", text)) + (_DENSE_LETTER_LENGTH - 1) * len(_DENSE_LETTER.findall(text))


def _count_common_words(text: str) -> int:
    """Count the words that a translator must change, which excludes names, abbreviations, addresses and formulas."""
    tokens = [token.strip("\"'()[].,;:!?«»“”،؛؟") for token in text.split() if not re.search(r"[/@\d]", token)]
    is_all_upper_case = text.isupper()
    common_tokens = [
        token for index, token in enumerate(tokens) if is_all_upper_case or not (index and token[:1].isupper())
    ]
    word_count = sum(bool(_split_words(token)) and len(token) > 1 for token in common_tokens)
    return word_count + len(regex.findall(f"[{_UNSPACED}]", text)) // 2


def _is_error_text(source: str, translation: str) -> bool:
    if translation.strip("[]. ").lower() in _PLACEHOLDERS:  # Each is also a translation of a short text.
        return len(_split_words(source)) > _MIN_TRANSLATABLE_WORDS
    if _ERROR_PREFIX.match(translation) and not re.search(r"[:：\]]", source):
        return True
    if _LABEL.search(translation) and not re.search("[:：]", source):
        return True
    if _BRACKETED_NOTE.search(translation) and not re.search(r"[\[(（【]", source):
        return True
    if _REFUSAL.search(translation) and not re.search(_TRANSLATION_STEM, source, re.IGNORECASE):
        return True
    return bool(_ERROR_TEXT.match(translation)) and not _ERROR_TEXT.match(source)


def _count_repeats(text: str, min_word_count: int = 1) -> int:
    """Return the most consecutive occurrences of one phrase of at least `min_word_count` words; 1 without any."""
    words = _split_words(text)
    max_count = 1
    if max(map(len, words), default=0) > _MAX_ORDINARY_WORD_LENGTH and (letter_run := _REPEATED_LETTERS.search(text)):
        max_count = len(letter_run[0]) // len(letter_run[1])
    if len(set(words)) == len(words):
        return max_count
    # In a repetition, each word is `period` words after an equal one.
    last_indices: dict[str, int] = {}
    periods = set()
    for index, word in enumerate(words):
        if word in last_indices:
            periods.add(index - last_indices[word])
        last_indices[word] = index
    for period in periods:
        if min_word_count <= period <= min(_MAX_REPEATED_PHRASE_WORDS, len(words) // 2):
            run_length = 0
            for word, later_word in zip(words, words[period:], strict=False):
                run_length = run_length + 1 if word == later_word else 0
                if run_length >= period * max_count:
                    max_count += 1
    return max_count


def _get_script(text: str) -> str | None:
    if text.isascii():
        return "Latin" if _split_words(text) else None
    counts = Counter(match.lastgroup for match in _SCRIPT_LETTER.finditer(text))
    return max(counts, key=counts.__getitem__, default=None)


def _is_other_language(origin: str, translation: str, paraphrase: str, language: str) -> bool:
    origin_words, words = set(_split_words(origin)), _split_words(paraphrase)
    new_words = [word for word in words if word not in origin_words]
    if 3 * len(new_words) < len(words) or origin_words <= set(words):
        return False
    if (script := _get_script(origin)) and script != _get_script(paraphrase):
        return True
    pivot_words = set(_split_words(translation))
    untranslated_words = [word for word in new_words if word in pivot_words]
    is_partly_untranslated = 3 * len(untranslated_words) >= len(words) and (
        len(untranslated_words) > 1 or len(words) <= 2
    )
    if not is_partly_untranslated and 3 * len(new_words) < 2 * len(words):
        return False
    # Related languages share words, and a valid paraphrase may share none with its origin: the dictionary decides.
    unknown_words = _select_unknown_words(new_words, language)
    if unknown_words is None:
        return is_partly_untranslated and len(untranslated_words) >= _MIN_TRANSLATABLE_WORDS
    if is_partly_untranslated and unknown_words.intersection(untranslated_words):
        return True
    return len(unknown_words) >= 2 and 2 * len(unknown_words) >= len(set(words))


def _select_unknown_words(words: list[str], language: str) -> set[str] | None:
    """Return those of `words` that simplemma does not list, or None if it has no dictionary for `language`."""
    # Clitics and vowel signs keep valid words of these languages out of the dictionary.
    if (code := parse_language_code(language)) not in SUPPORTED_LANGUAGES or code in ("ar", "fa", "he", "hi", "ml"):
        return None
    return {word for word in words if not is_known(word, lang=code)}


def _omits_sentence(origin: str, paraphrase: str, language: str) -> bool:
    """Return True if a sentence or clause of `origin` lost its boundary, its words and its length."""
    parts, paraphrase_parts = (
        [clause for sentence in split_sentences(text, language) for clause in _CLAUSE_BREAK.split(sentence)]
        for text in (origin, paraphrase)
    )
    if len(paraphrase_parts) >= len(parts):
        return False
    lost_length = _measure_length(origin) - _measure_length(paraphrase)
    word_counts, kept_words = Counter(_split_words(origin)), set(_split_words(paraphrase))
    for part in parts:
        exclusive_words = {word for word, count in Counter(_split_words(part)).items() if count == word_counts[word]}
        if 2 * lost_length >= _measure_length(part) > 0 and 3 * len(exclusive_words & kept_words) <= len(
            exclusive_words
        ):
            return True
    return False
