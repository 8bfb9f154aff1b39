"""Patterns for the clitics and regular endings around a folded Arabic stem. "_" stands for a verb's stem."""

import re
from collections.abc import Iterator

PRONOUN = "(?:ي|نا|ك|كما|كم|كن|ه|ها|هما|هم|هن)"
_OBJECT = f"(?:ني|(?!ي){PRONOUN})?"
ARTICLE = re.compile("[وف]?(?:[بك]?ال|لل)")
NOUN_PROCLITICS = re.compile("[وف]?(?:(?P<article>[بك]?ال|لل)|[بكل]|يا)?")
# Folding makes the pronoun ه and the feminine ending ة one letter.
MASCULINE_ENDING = re.compile(f"(?:ا|و|ان|ين|ون)?|(?P<pronoun>(?:ا|و|ي)?{PRONOUN})")
FEMININE_ENDING = re.compile(f"ه|تا|تي|تان|تين|ات|(?P<pronoun>(?:ت|تا|تي|ات){PRONOUN})")
PAST_FRAME = re.compile(f"[وف]?ل?_(?:وا|و(?=.)|ا|ت|تا|نا|تم|تما|تن)?{_OBJECT}")
PRESENT_FRAME = re.compile(f"[وف]?[لس]?[يتنا]_(?:وا|و(?=.)|ون|ان|ا|ين|ن)?{_OBJECT}")


def split_affixes(text: str, stem: str) -> Iterator[tuple[str, str]]:
    """Yield the prefix and the suffix of each occurrence of `stem` in `text`."""
    index = text.find(stem)
    while index >= 0:
        yield text[:index], text[index + len(stem) :]
        index = text.find(stem, index + 1)
