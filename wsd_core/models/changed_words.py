"""Lotus's `paraphrase-words` method: match each word that a paraphrase adds to the most similar removed word."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wsd_core.errors import InputError
from wsd_core.languages.language import WORD_CHARACTER

_MAX_VOCABULARY_SIZE = 200_000
_VECTORS_FILE = "word_vectors.parquet"
_WORD_PATTERN = re.compile(f"{WORD_CHARACTER}+")


def match_changed_words(
    context: str, paraphrase: str, get_vectors: Callable[[list[str]], np.ndarray]
) -> dict[int, list[str]]:
    """Return the words that `paraphrase` adds, keyed by the end offset in `context` of the nearest removed word."""
    context_words, paraphrase_words = (
        {match[0].lower(): match for match in reversed(list(_WORD_PATTERN.finditer(text)))}
        for text in (context, paraphrase)
    )
    removed, added = (
        [word for word in context_words if word not in paraphrase_words],
        [word for word in reversed(paraphrase_words) if word not in context_words],
    )
    if not (removed and added):
        return {}
    vectors = get_vectors([*removed, *added]).astype(np.float32)
    norms = np.linalg.norm(vectors, axis=1)
    vectors /= np.maximum(norms, 1e-9)[:, None]
    similarities = np.where(
        np.outer(norms[len(removed) :], norms[: len(removed)]), vectors[len(removed) :] @ vectors[: len(removed)].T, -2
    )
    added_by_offset = defaultdict(list)
    for word, row in zip(added, similarities, strict=True):
        if row.max() > -2:  # -2 marks a word without a vector.
            added_by_offset[context_words[removed[row.argmax()]].end()].append(paraphrase_words[word][0])
    return added_by_offset


class WordVectors:
    def __init__(self, words: list[str], vectors: np.ndarray) -> None:
        self._words, self._vectors = words, np.vstack([vectors, np.zeros_like(vectors[:1])])
        self._row_by_word = {word.lower(): row for row, word in reversed(list(enumerate(words)))}

    def get_vectors(self, words: list[str]) -> np.ndarray:
        """Return one row for each of `words`: zeros for an out-of-vocabulary word."""
        return self._vectors[[self._row_by_word.get(word, -1) for word in words]]

    @classmethod
    def read_fasttext(cls, path: Path) -> "WordVectors":
        """Read the first (most frequent) words of the fastText `.vec` file at `path`."""
        try:
            with path.open(encoding="utf-8", newline="\n") as file:
                _, dimension = map(int, next(file, "").split())
                rows = (line.rstrip().split(" ") for line in islice(file, _MAX_VOCABULARY_SIZE) if line.strip())
                words, vectors = zip(
                    *((row[0], np.array(row[1:], np.float16).reshape(dimension)) for row in rows), strict=True
                )
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} is not a fastText .vec file: expected a header, then one word per line."
            ) from error
        return cls(list(words), np.stack(vectors))

    def save(self, directory: Path) -> None:
        vectors = pa.FixedSizeListArray.from_arrays(self._vectors[:-1].ravel(), self._vectors.shape[1])
        pq.write_table(pa.table({"word": self._words, "vector": vectors}), directory / _VECTORS_FILE)

    @classmethod
    def load(cls, directory: Path) -> "WordVectors":
        table = pq.read_table(directory / _VECTORS_FILE)
        return cls(
            table["word"].to_pylist(), table["vector"].combine_chunks().values.to_numpy().reshape(len(table), -1)
        )
