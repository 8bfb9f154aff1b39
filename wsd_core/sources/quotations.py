"""Quoted examples inside definitions, and the quotation marks and author attributions around examples."""

import re
from collections.abc import Callable
from itertools import islice

_DOUBLE_QUOTES = '"“”„«»「」'
# Patterns run on a copy of the text with ASCII punctuation. The copy has the same length, so offsets carry over.
_ASCII_PUNCTUATION = str.maketrans(f"{_DOUBLE_QUOTES}؛；،–—―", '"' * len(_DOUBLE_QUOTES) + ";;,---")
# A single word between a backquote and an apostrophe is a mention, not an example.
_SINGLE_QUOTED_CLAUSE = re.compile(
    r"""(^|;\s*+)(?:['‘]|`(?=[^\s'`;]++\s))((?:[^'‘’";]|(?<=\w)['’](?=\w))++)['’](?=\s*+(?:;|-|$))"""
)
_CLEANING_PREFILTER = re.compile(f"[{_DOUBLE_QUOTES}]|^['‘`]|[;؛；.!?]\\s*[-–—―;؛；'‘`]")

_EXAMPLES_START = re.compile(r'[;:,]\s*+(?:(?:as in )?e\.g\.,?\s*+)?(?=")|;(?=[^";]*[^";\d]"$)')
_EXAMPLE_SEPARATOR = re.compile(r';\s*+(?=")|(?<=") ?;|(?<=")[,: ]\s*+(?=")')
_QUOTATION_END = re.compile(r"[\s.,?!)]*+(?:-.*|\([^()]*+\)\.?)?\s*+")
_GLOSS_ATTRIBUTION = re.compile(r"(?P<separators>;[;\s]*+)(?:-++\s*+(?P<author>[^;]++))?")
_EXAMPLE_ATTRIBUTION = re.compile(r'(?:(?<=")[\s.,]*+-++|(?<=[.!?])\s*+--++|(?<=\.)\s++-)\s*+(?P<author>[^"]++)$')
_NAME_PARTICLE = re.compile("al|and|by|da|de|del|der|di|du|el|for|ibn|la|le|of|the|to|van|von")
_MAX_AUTHOR_WORDS = 8
_MAX_START_ATTEMPTS = 10  # Each attempt parses the rest of the text.
_WORD = re.compile(r"[^\W\d_][\w'’]*")


def split_definition(text: str, has_lemma: Callable[[str], bool] = lambda example: True) -> tuple[str, list[str]]:
    """Return the gloss in `text` and the quoted examples that follow it, both without attributions.

    A quotation after a semicolon is an example. One after a colon or a comma may be part of the definition
    (`used to say: "hello"`), so it is an example only if `has_lemma` returns True for it.
    """
    if not _CLEANING_PREFILTER.search(text):
        return text.strip(" ;"), []
    masked = _mask_punctuation(text)
    starts = (start for start in _EXAMPLES_START.finditer(masked) if _is_top_level(masked[: start.start()]))
    for start in islice(starts, _MAX_START_ATTEMPTS):
        examples, clauses = _split_examples(text[start.end() :], masked[start.end() :])
        if examples and (start[0].startswith(";") or has_lemma(examples[0])):
            return _strip_gloss_attributions("; ".join([text[: start.start()], *clauses])), examples
    return _strip_gloss_attributions(text), []


def clean_example(text: str) -> str:
    """Return `text` without a trailing attribution, enclosing quotation marks, or an unpaired one at either end."""
    text = text.strip()
    if not _CLEANING_PREFILTER.search(text):
        return text
    masked = _mask_punctuation(text)
    if (attribution := _EXAMPLE_ATTRIBUTION.search(masked)) and _is_author(attribution["author"]):
        masked = masked[: attribution.start()].rstrip()
    start, end = 0, len(masked)
    if _is_enclosed(masked):
        start, end = 1, end - 1
    elif masked.count('"') % 2:
        if masked.endswith('"') and not masked[-2:-1].isdigit():  # After a digit, the mark means inches.
            end -= 1
        elif masked.startswith('"'):
            start = 1
    return text[start:end].strip()


def _mask_punctuation(text: str) -> str:
    return _SINGLE_QUOTED_CLAUSE.sub(r'\1"\2"', text.translate(_ASCII_PUNCTUATION))


def _is_top_level(prefix: str) -> bool:
    """Return True if `prefix` leaves no parenthesis or quotation open."""
    return prefix.count("(") <= prefix.count(")") and prefix.count('"') % 2 == 0


def _is_enclosed(masked: str) -> bool:
    """Return True for `"a b"` and `"say "b" now"`, and False for two quotations, as in `"a" or "b"`."""
    if len(masked) < 2 or masked[0] != '"' or masked[-1] != '"':
        return False
    before, quote, after = masked[1:-1].partition('"')
    return not quote or (masked.count('"') % 2 == 0 and before[-1:] in ("", " ", "(") and after[:1] != " ")


def _split_examples(text: str, masked: str) -> tuple[list[str], list[str]]:
    """Return the examples in the tail of a definition, and the clauses between them that belong to the gloss."""
    bounds = [0, *(offset for match in _EXAMPLE_SEPARATOR.finditer(masked) for offset in match.span()), len(text)]
    examples, clauses = [], []
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        segment, first_quote, last_quote = text[start:end], masked.find('"', start, end), masked.rfind('"', start, end)
        if first_quote < 0:
            clauses.append(segment)
        elif first_quote == last_quote:
            examples.append(clean_example(segment if first_quote > start else segment[1:]))
        else:
            tail = masked[last_quote + 1 : end].partition(";")[0]
            tail_end = last_quote + 1 + len(tail)
            if _QUOTATION_END.fullmatch(tail) or _is_author(tail):
                examples.append(text[first_quote + 1 : last_quote])
            elif masked[last_quote - 1] in ",.?!":  # Direct speech: "Stop," she said.
                examples.append(text[first_quote:tail_end])
            else:  # A mention: "dirty" is often used in combination.
                clauses.append(text[start:tail_end])
            clauses.append(text[tail_end + 1 : end])
    examples = [example.strip() for example in examples if any(map(str.isalnum, example))]
    clauses = [clause.strip() for clause in clauses if any(map(str.isalnum, clause))]
    # A parenthesised remark after the examples is a note on usage, not part of the definition.
    return examples, [clause for clause in clauses if not (clause.startswith("(") and clause.endswith(")"))]


def _strip_gloss_attributions(gloss: str) -> str:
    """Remove the `; ; - Author` that remains in a definition whose quoted examples were cut out."""
    segments, offset = [], 0
    for match in _GLOSS_ATTRIBUTION.finditer(gloss.translate(_ASCII_PUNCTUATION)):
        has_empty_clause, author = match["separators"].count(";") > 1, match["author"]
        # In a script without capitals, only the empty clause distinguishes an attribution from a list item.
        if author and (has_empty_clause or (_is_author(author) and author != author.lower())):
            segments.append(gloss[offset : match.start()])
            offset = match.end()
        elif has_empty_clause:
            segments.append(gloss[offset : match.start() + 1] + " ")
            offset = match.end("separators")
    return "".join([*segments, gloss[offset:]]).strip(" ;؛；")


def _is_author(text: str) -> bool:
    """Return True if `text` is a short name or title: no word is in lower case, except for particles such as "de"."""
    words = [word for word in _WORD.findall(text) if not _NAME_PARTICLE.fullmatch(word)]
    return 0 < len(words) <= _MAX_AUTHOR_WORDS and not any(word.islower() for word in words)
