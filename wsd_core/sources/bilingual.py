"""Removal of the translation that a bilingual dictionary prints beside an example."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import pairwise

lazy from simplemma import is_known

from wsd_core.languages.language import Language
from wsd_core.languages.other import has_dictionary

# Captured, so that the retained segments are rejoined with their original separators.
_SEPARATOR = re.compile(
    r"(\s*+(?:[―—→⇒|\t\r\n]++|(?<=\s)(?:--?|–|=>?|->|//?|::)(?=\s))\s*+"
    r"|(?<=[.!?؟;:])\s++|\s++(?=\([^()]++\)\W*+$|\[[^\[\]]++\]\W*+$))"
)
_WORD = re.compile(r"[^\W\d_]+")
_LATIN_SUFFIX = re.compile(r"(?<=[^\x00-\u024f\u1e00-\u206f])[.!? ]* (?=[A-Z][ -~’]*+$)")
_SCRIPTS = {
    "ARABIC": "ar fa ur ps ckb",
    "CYRILLIC": "bg mk ru uk be",
    "GREEK": "el",
    "HEBREW": "he",
    "DEVANAGARI": "hi",
    "ARMENIAN": "hy",
    "GEORGIAN": "ka",
}
_SCRIPT_BY_LANGUAGE = {code: script for script, codes in _SCRIPTS.items() for code in codes.split()}
# Most languages' word lists have English loanwords, so these count against any other language.
_ENGLISH_FUNCTION_WORD = re.compile(
    "the|is|are|was|were|this|that|these|you|your|he|she|his|they|their|we|our|it|with|and|of|to|my", re.IGNORECASE
)


def strip_translations(cell: str, lemmas: list[str], language: Language) -> str:
    """Return `cell` without its segments in another language. If no segment is in `language`, it is unchanged."""
    cell = cell.strip()
    if _SCRIPT_BY_LANGUAGE.get(language.code) and (suffix := _LATIN_SUFFIX.search(cell)):
        words = _WORD.findall(cell[suffix.end() :])
        if len(words) > 2 and sum(map(str.islower, words)) > 1:
            cell = cell[: suffix.end()].rstrip()
    parts = _SEPARATOR.split(cell)
    if len(parts) == 1:
        return cell
    segments, separators = parts[::2], ["", *parts[1::2]]
    lemma_words = {word.lower() for lemma in lemmas for word in _WORD.findall(lemma)}
    is_foreign = [
        _is_foreign(segment, separator, lemma_words, language)
        for separator, segment in zip(separators, segments, strict=True)
    ]
    kept_indices = [index for index, segment in enumerate(segments) if not is_foreign[index]]
    if not any(is_foreign) or not any(len(_WORD.findall(segments[index])) > 1 for index in kept_indices):
        return cell
    pieces = [segments[kept_indices[0]]]
    for previous, index in pairwise(kept_indices):
        # Where a translation stood between two segments, they are two examples.
        pieces += [separators[index] if index == previous + 1 else " | ", segments[index]]
    return "".join(pieces).rstrip(" ;:")


def _is_foreign(segment: str, separator: str, lemma_words: set[str], language: Language) -> bool:
    """Return True if `segment`, which follows `separator`, is in another script or language than `language`."""
    words = _WORD.findall(language.normalise(segment))
    if not words:
        return False
    script = Counter(unicodedata.name(word[0], "?").split()[0] for word in words).most_common(1)[0][0]
    lemma_scripts = {unicodedata.name(word[0], "?").split()[0] for word in lemma_words}
    if script not in lemma_scripts | {_SCRIPT_BY_LANGUAGE.get(language.code, "LATIN")}:
        # Not an abbreviation or a symbol, such as "(DNA)". Chinese and Japanese have no spaces between words.
        return len(words) > 1 or (len(words[0]) > 3 and not words[0].isupper())
    if script != "LATIN" or not has_dictionary(language.code):
        return False
    # Wiktionary prints a horizontal bar before a translation, so less evidence is needed after one.
    if "―" in separator and language.code != "en" and all(_is_dictionary_word(word, "en") for word in words):
        return True
    if len(words) < (2 if separator.strip(" ") or segment[:1] in "([" else 3):
        return False
    # The lemma may be a loanword, and a capitalised word may be a name: neither identifies the language.
    words = [word for word in words if word.lower() not in lemma_words]
    unknown_words = [word for word in words if not _is_dictionary_word(word, language.code)]
    if language.code != "en" and words:
        english_count = sum(_is_dictionary_word(word, "en") for word in words)
        function_words = [word.lower() for word in words if _ENGLISH_FUNCTION_WORD.fullmatch(word)]
        has_english_grammar = len(function_words) > 1 or "the" in function_words
        if english_count >= 0.75 * len(words) and (
            english_count > len(words) - len(unknown_words) or (english_count == len(words) and has_english_grammar)
        ):
            return True
    if "―" in separator and unknown_words and 3 * len(unknown_words) >= len(words):
        return True
    return len(unknown_words) > 1 and any(map(str.islower, unknown_words)) and 2 * len(unknown_words) >= len(words)


@lru_cache(maxsize=2**16)
def _is_dictionary_word(word: str, language_code: str) -> bool:
    return is_known(word, lang=language_code)
