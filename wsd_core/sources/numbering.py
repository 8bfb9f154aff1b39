"""Splitting a gloss cell into numbered senses, and matching numbered examples to them."""

import re
from itertools import pairwise
from typing import NamedTuple

_CIRCLED_NUMBERS = ("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", "❶❷❸❹❺❻❼❽❾❿")
_ROMAN_NUMBERS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_ARABIC_ORDINALS = ("أولا", "ثانيا", "ثالثا", "رابعا", "خامسا")
_LETTER_SEQUENCES = (
    _ARABIC_ORDINALS,
    *("abcdefgh", "ABCDEFGH", "абвгде", "أبجدهو", "أبتثجح", *_CIRCLED_NUMBERS),
    *(_ROMAN_NUMBERS, tuple(map(str.upper, _ROMAN_NUMBERS))),
)
_LABEL = r"(?:\d{1,2}|[ivx]{1,4}|[IVX]{1,4}|[a-hA-Hа-еأبتثجحدهو]ـ?)"
# Not the digits of "1.5", "1-2" or "2-door", nor the letters of "e.g." or "b-side".
_MARKER = re.compile(
    rf"(?<![^\s.;,:!?|؛،؟])(?<!\d[.,:])(?:"
    rf"[(\[] ?{_LABEL} ?[)\]]\.?"
    rf"|{_LABEL} ?(?:\)|[-–ـ:/](?=\s+\D|[\u0621-\u064a]))"
    rf"|(?:{'|'.join(_ARABIC_ORDINALS)})\u064b? ?[-:]"
    rf"|\d\d? ?\.(?![\d.])|{_LABEL}\.(?=\s)"
    rf")|[{''.join(_CIRCLED_NUMBERS)}]"
)
_TIGHT_HYPHEN_MARKER = re.compile(r"(?<!\S)\d\d?-(?=[^\W\d])")
_BARE_NUMBER = re.compile(r"(?<!\S)\d\d?(?=\s+[^\W\d])")
_BULLET = re.compile(r"[•◊▪●]|^[-–*] ", re.MULTILINE)
_LIST_PREFILTER = re.compile(rf"ثانيا|[\d•◊▪●\n{''.join(_CIRCLED_NUMBERS)}]|(?<!\w){_LABEL} ?[-–.):\]/]")
# A number after one of these is a quantity: "1 part in 2", "a value of 1. Or 2."
_ENDS_IN_FUNCTION_WORD = re.compile(
    r"(?:^|\s)(?:and|or|to|of|by|in|at|on|for|than|the|with|from|plus|minus|times|is|und|oder|bis|أو|و|إلى|من|في)$"
)
_SHORT_PREFIX = re.compile(r"\s*(?:\S+\s+){0,2}(?P<label>[(\[][^()\[\]]*[)\]])?[\s:.]*")
_SEPARATORS = " \t\r\n;,:|/؛،"
# These languages write an ordinal number with a full stop, as in "3. Person Singular".
_DOTTED_ORDINAL_LANGUAGES = ("cs", "da", "de", "et", "fi", "hbs", "hu", "is", "lv", "nb", "nn", "pl", "sk", "sl", "tr")


class NumberedList(NamedTuple):
    prefix: str
    """The text before the first number."""
    items: list[tuple[int, str]]


class _Marker(NamedTuple):
    number: int
    start: int
    end: int


def split_senses(gloss: str) -> dict[int, str]:
    """Return the senses that `gloss` lists, by number, or an empty dict if it is one sense.

    Bulleted senses get negative numbers, which no example matches.
    """
    if not _LIST_PREFILTER.search(gloss):
        return {}
    if _BULLET.match(gloss) and len(bulleted := [item for item in _BULLET.split(gloss) if item.strip()]) > 1:
        return {-index: item.strip(_SEPARATORS) for index, item in enumerate(bulleted, start=1)}
    for markers in _find_marker_sequences(gloss):
        prefix, items = _split_at_markers(gloss, markers)
        first_marker = gloss[markers[0].start : markers[0].end]
        ends_clause = prefix.rstrip(" ").endswith((".", ";", "؛", "\n")) or (first_marker == "2)" and "(" not in prefix)
        if markers[0].number == 2 and first_marker[0].isdecimal() and prefix.strip() and ends_clause:
            prefix, items = "", [(1, prefix.strip(_SEPARATORS)), *items]  # The first sense has no number.
        if len(items) < 2 or not all(re.search(r"[^\W\d]", text) for _, text in items):
            continue
        if any(_ENDS_IN_FUNCTION_WORD.search(text) for _, text in items[:-1]) and _is_enumeration(prefix, items):
            continue
        if first_marker[0].isalpha() and prefix.rstrip()[-1:].isalpha():  # "vitamin A. ..."
            continue
        if short_prefix := _SHORT_PREFIX.fullmatch(prefix):
            if not prefix or (items[0][0] == 1 and not _ENDS_IN_FUNCTION_WORD.search(prefix.rstrip())):
                return {number: f"{short_prefix['label'] or ''} {text}".strip() for number, text in items}
        elif items[0][0] == 1 and first_marker[0].isdecimal():
            if ends_clause:
                return {0: prefix.strip(_SEPARATORS), **dict(items)}
            if prefix.rstrip().endswith(":"):
                return {number: f"{prefix.rstrip()} {text}" for number, text in items}
    return {}


def split_parallel_senses(gloss: str, example_cells: list[str]) -> dict[int, str]:
    """Return the senses of "a | b" if the examples are "x | y" too. Their numbers are negative, as for bullets."""
    if "|" not in gloss or [cell.count("|") for cell in example_cells] != [gloss.count("|")]:
        return {}
    return {-index: sense.strip() for index, sense in enumerate(gloss.split("|"), start=1) if sense.strip()}


def strip_sense_number(gloss: str, language_code: str) -> str:
    """Return a gloss of one sense without the number that it starts with: "2. a firm" gives "a firm"."""
    marker = _MARKER.match(gloss)
    if not marker or not re.search(rf"[\d{''.join(_CIRCLED_NUMBERS)}]", marker[0]) or marker[0][-1] in ":/":
        return gloss
    if language_code in _DOTTED_ORDINAL_LANGUAGES and re.fullmatch(r"\d+\.", marker[0]):
        return gloss
    return gloss[marker.end() :].strip() or gloss


def match_examples(sense_numbers: list[int], cells: list[str]) -> dict[int, list[str]] | None:
    """Return the examples in `cells` by the number of their sense, or None if any example's sense is uncertain."""
    examples: dict[int, list[str]] = {}
    for cell in filter(None, map(str.strip, cells)):
        sequences = _find_marker_sequences(cell, any_order=True)
        markers = next((markers for markers in sequences if markers[0].start == 0), None)
        if not markers:
            return None
        for number, text in _split_at_markers(cell, markers).items:
            examples.setdefault(number, []).append(text)
    numbers = sorted(examples)
    # "1. ... 2. ..." beside three senses may count the examples instead of naming senses.
    may_count_examples = 0 < len(numbers) < len(sense_numbers) and numbers == list(range(1, len(numbers) + 1))
    return None if may_count_examples or not set(numbers) <= set(sense_numbers) else examples


def _find_marker_sequences(text: str, *, any_order: bool = False) -> list[list[_Marker]]:
    """Return the list markers of each numbering style in `text`, the earliest sequence first."""
    matches = [match for match in _MARKER.finditer(text) if match.end() < len(text)]
    labels = [re.sub(r"[-–ـ\u064b\s.:/()\[\]]", "", match[0]) for match in matches]
    styles = [
        [
            _Marker(list(sequence).index(label) + 1, *match.span())
            for label, match in zip(labels, matches, strict=True)
            if label in list(sequence)
        ]
        for sequence in _LETTER_SEQUENCES
    ]
    digits = [
        _Marker(int(label), *match.span()) for label, match in zip(labels, matches, strict=True) if label.isdecimal()
    ]
    sequences = [digits if any_order else _select_ascending(digits, max_step=2)]
    sequences += [markers if any_order else _select_ascending(markers, max_step=1) for markers in styles]
    for pattern in (_TIGHT_HYPHEN_MARKER, _BARE_NUMBER):
        markers = [_Marker(int(match[0].rstrip("-")), *match.span()) for match in pattern.finditer(text)]
        markers = _select_ascending(markers, max_step=1)
        if len(markers) > 1 and markers[0][:2] == (1, 0) and _has_complete_items(text, markers):
            sequences.append(markers)
    return sorted(filter(None, sequences), key=lambda markers: (markers[0].start, -len(markers)))


def _select_ascending(markers: list[_Marker], *, max_step: int) -> list[_Marker]:
    """Drop each marker that does not continue the sequence, such as a number that ends a sentence."""
    selected = markers[:1]
    for marker in markers[1:]:
        if 0 < marker.number - selected[-1].number <= max_step:
            selected.append(marker)
    return selected


def _has_complete_items(text: str, markers: list[_Marker]) -> bool:
    """Return True if numbers without punctuation are list markers, and not quantities as in "1 or 2 things"."""
    items = [item for _, item in _split_at_markers(text, markers).items]
    return all(" " in item for item in items) and not any(map(_ENDS_IN_FUNCTION_WORD.search, items[:-1]))


def _is_enumeration(prefix: str, items: list[tuple[int, str]]) -> bool:
    """Return True for one sentence with numbered parts: "either (a) x or (b) y", "1. oder 2. Person"."""
    return bool(prefix) or any(" " not in text or text.endswith((" and", " or")) for _, text in items[:-1])


def _split_at_markers(text: str, markers: list[_Marker]) -> NumberedList:
    pairs = pairwise([*markers, _Marker(0, len(text), len(text))])
    items = [(marker.number, text[marker.end : next_marker.start].strip(_SEPARATORS)) for marker, next_marker in pairs]
    return NumberedList(text[: markers[0].start], items)
