"""The output of sense-tagged corpus readers: words in context, each with its WordNet sense keys."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from wsd_core.sources.entries import Credit


class Tag(NamedTuple):
    instance: str
    """The id of the tagged word in the corpus."""
    lemma: str
    pos: str
    keys: tuple[str, ...]
    """The gold sense keys, any of which is correct."""


class Use(NamedTuple):
    tag: Tag
    context: str
    start: int
    end: int


class Corpus(NamedTuple):
    uses: Iterable[Use]
    credit: Credit
    split: str
    """The default split of `uses`, which the recipe can override."""


def iter_tagged_uses(sentence: list[tuple[str, Tag | None]]) -> Iterator[Use]:
    """Yield a `Use` for each tagged token of `sentence`. The context is the tokens joined by spaces."""
    context = " ".join(word for word, _ in sentence)
    starts = accumulate((len(word) + 1 for word, _ in sentence), initial=0)
    for (word, tag), start in zip(sentence, starts, strict=False):
        if tag:
            yield Use(tag, context, start, start + len(word))
