"""Splitting of long texts, and packing of texts into requests."""

import re
from collections.abc import Iterable, Iterator

from wsd_core.translate.translator import Translator

_BOUNDARY_PATTERNS = (re.compile(r"(?<=[.!?؟।])\s+|(?<=[。！？])\s*(?=\S)"), re.compile(r"\s+"))


def split_oversized_text(text: str, translator: Translator) -> list[str]:
    """Split `text` at sentence or word boundaries into pieces that fit a request. A single word is never split."""
    if translator.measure_size(text) <= translator.limits.size:
        return [text]
    for pattern in _BOUNDARY_PATTERNS:
        if boundary := min(pattern.finditer(text), key=lambda match: abs(2 * match.start() - len(text)), default=None):
            halves = filter(None, (text[: boundary.start()], text[boundary.end() :]))
            return [piece for half in halves for piece in split_oversized_text(half, translator)]
    return [text]


def pack_batches(texts: Iterable[str], translator: Translator) -> Iterator[list[str]]:
    """Yield consecutive batches of `texts`, each as large as the limits of `translator` allow."""
    limits, batch, batch_size = translator.limits, list[str](), 0
    for text in texts:
        size = translator.measure_size(text)
        if batch and (len(batch) == limits.texts or batch_size + size > limits.size):
            yield batch
            batch, batch_size = [], 0
        batch.append(text)
        batch_size += size
    if batch:
        yield batch
