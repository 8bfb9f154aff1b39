"""ArabGlossBERT's four alignment methods. Each returns the word ranges of a sentence that may be the target."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from math import sqrt
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from wsd_core.languages.language import Candidate, Fit, Grammar, Language, Token
from wsd_core.languages.orthography import fold_apostrophes

# Below these, the most similar word of a context is no more like the lemma than any other word.
_MIN_COSINE = 0.7
_MIN_LEVENSHTEIN = 0.5
_MAX_GAP_LENGTH = 4
_MAX_LEMMA_WORD_COUNT = 20

type WordRange = tuple[int, int]
"""The index of the first word, and the index after the last word."""


class Phrase:
    """The words of a lemma or a context."""

    def __init__(self, text: str, language: Language) -> None:
        self._text, self._language, self._matches = text, language, language.find_words(text)
        self.words = [match[0] for match in self._matches]
        self.folded = list(map(language.fold_word, self.words))

    @staticmethod
    @lru_cache(maxsize=4)
    def from_text(text: str, language: Language) -> Phrase:
        """Return a cached `Phrase`. Callers reread a context just after aligning it, to map a span or try a synonym."""
        return Phrase(text, language)

    @cached_property
    def tokens(self) -> list[Token]:
        normalise = self._language.normalise
        return [Token(normalise(match[0]), match.start(), match.end(), match[0]) for match in self._matches]

    def get_span(self, first: int, end: int) -> tuple[int, int]:
        """Return the character offsets of the words from index `first` to `end` (exclusive)."""
        return self._matches[first].start(), self._matches[end - 1].end()

    def get_word_range(self, start: int, end: int) -> WordRange:
        """Return the range of the words that overlap the character offsets `start` to `end`."""
        return bisect_right(self._matches, start, key=re.Match.end), bisect_left(self._matches, end, key=re.Match.start)

    def get_punctuation_after(self, index: int) -> str:
        """Return the text between the word at `index` and the next one, without spaces and hyphens."""
        separator = self.get_separator(index + 1)
        return "" if separator == " " else fold_apostrophes(separator.strip().strip("-‐‑–־"))

    def get_separator(self, index: int) -> str:
        """Return the text between the word at `index` and the previous one. `index` may be `len(words)`."""
        start = self._matches[index - 1].end() if index else 0
        return self._text[start : self._matches[index].start() if index < len(self._matches) else None]

    def find_phrase(self, phrase: Phrase) -> list[WordRange]:
        """Return the range of each occurrence of `phrase`, ignoring case and diacritics."""
        word_count = len(phrase.folded)
        return [
            (index, index + word_count)
            for index in range(len(self.folded))
            if word_count and self.folded[index : index + word_count] == phrase.folded
        ]

    def get_previous_word(self, index: int) -> str:
        """Return the folded word before `index`, or "" at the start of a clause."""
        return self.folded[index - 1] if index and not self.get_punctuation_after(index - 1) else ""

    def get_next_word(self, index: int) -> str:
        return self.folded[index + 1] if index + 1 < len(self.words) and not self.get_punctuation_after(index) else ""


class Query(NamedTuple):
    spelling: str
    """The lemma's words, folded."""
    word_count: int
    """The lemma's word count, or 0 if it exceeds _MAX_LEMMA_WORD_COUNT."""
    punctuation: set[str]
    pos: str
    variants: list[Phrase]
    """The lemma, the forms that the lexicon lists, and the language's other ways to write it."""
    grammar: Grammar
    is_case_significant: bool

    @staticmethod
    @lru_cache(maxsize=2**10)
    def from_lemma(lemma: str, pos: str, forms: str, language: Language, is_case_significant: bool = True) -> Query:
        spellings = [lemma.replace("_", " "), *forms.split("|"), *language.grammar.get_variants(lemma, pos)]
        phrases = [Phrase(text, language) for text in dict.fromkeys([lemma, *filter(None, spellings)])]
        variants = [phrase for phrase in phrases if 0 < len(phrase.words) <= _MAX_LEMMA_WORD_COUNT]
        words = phrases[0].folded
        word_count = len(words) if len(words) <= _MAX_LEMMA_WORD_COUNT else 0
        punctuation = {"", *map(phrases[0].get_punctuation_after, range(len(words) - 1))}
        return Query(" ".join(words), word_count, punctuation, pos, variants, language.grammar, is_case_significant)

    def is_contiguous(self, sentence: Phrase, first: int, end: int) -> bool:
        """Return True if the words from `first` to `end` span only punctuation that the lemma has too."""
        return self.punctuation.issuperset(map(sentence.get_punctuation_after, range(first, end - 1)))

    def is_exact_match(self, sentence: Phrase, first: int, end: int) -> bool:
        return end - first == self.word_count and " ".join(sentence.folded[first:end]) == self.spelling != ""

    def get_ngrams(self, sentence: Phrase) -> list[str]:
        """Return the folded n-gram that starts at each word of `sentence`, where n is `word_count`."""
        if self.word_count <= 1:
            return sentence.folded if self.word_count else []
        return [
            " ".join(sentence.folded[index : index + self.word_count])
            for index in range(len(sentence.words) - self.word_count + 1)
        ]


def match_substring(lemma: str, ngrams: list[str]) -> list[int]:
    return [index for index, ngram in enumerate(ngrams) if lemma in ngram]


def match_cosine(lemma: str, ngrams: list[str]) -> list[int]:
    """Return the indices of the `ngrams` whose letter counts have the highest cosine similarity to `lemma`'s."""
    lemma_norm = _compute_norm(lemma)
    scores = [sum(map(ngram.count, lemma)) / (lemma_norm * _compute_norm(ngram)) for ngram in ngrams]
    return _find_best_indices(scores, _MIN_COSINE)


@lru_cache(maxsize=2**16)
def _compute_norm(text: str) -> float:
    return sqrt(sum(map(text.count, text))) or 1.0


def match_levenshtein(lemma: str, ngrams: list[str]) -> list[int]:
    return _find_best_indices([Levenshtein.normalized_similarity(lemma, ngram) for ngram in ngrams], _MIN_LEVENSHTEIN)


def _find_best_indices(scores: list[float], min_score: float) -> list[int]:
    max_score = max(scores, default=0.0)
    threshold = max(max_score, min_score) - 1e-9
    return [index for index, score in enumerate(scores) if score >= threshold] if max_score >= threshold else []


LETTER_METHODS: dict[str, Callable[[str, list[str]], list[int]]] = {
    "substring": match_substring,
    "cosine": match_cosine,
    "levenshtein": match_levenshtein,
}


def match_letters(query: Query, sentence: Phrase, methods: Iterable[str]) -> dict[WordRange, list[str]]:
    """Return the names of the `methods` that select each word range."""
    ngrams, word_count = query.get_ngrams(sentence), query.word_count
    start_indices: Sequence[int] = range(len(ngrams))
    if word_count > 1:
        start_indices = [first for first in start_indices if query.is_contiguous(sentence, first, first + word_count)]
        ngrams = [ngrams[first] for first in start_indices]
    methods_by_range: dict[WordRange, list[str]] = {}
    for name in methods:
        for index in LETTER_METHODS[name](query.spelling, ngrams):
            methods_by_range.setdefault((start_indices[index], start_indices[index] + word_count), []).append(name)
    return methods_by_range


def match_lemma_forms(query: Query, sentence: Phrase) -> dict[WordRange, Fit]:
    """Return the `Fit` of each word range that is a form of the lemma."""
    variants_by_index: dict[int, list[Phrase]] = {}
    for variant in query.variants:
        for first in query.grammar.find_candidates(sentence.words, variant.words[0]):
            variants_by_index.setdefault(first, []).append(variant)
    fits = {}
    for first, variants in variants_by_index.items():
        fit, end = _match_best_variant(query, variants, sentence, first)
        if fit:
            fits[first, end] = fit
    if len(fits) < 2:
        return fits
    # "go" in "to go" is the same use of the lemma, not a second one.
    return {(first, end): fit for (first, end), fit in fits.items() if fits.get((first + 1, end), 0) < fit}


def _match_best_variant(query: Query, variants: list[Phrase], sentence: Phrase, first: int) -> tuple[Fit, int]:
    grammar, word, best = query.grammar, sentence.folded[first], (Fit.NONE, first)
    if len(variants) > 1:  # A variant that is a substring of the word needs no lemmatiser, which is slow.
        variants.sort(key=lambda phrase: -len(phrase.folded[0]) * (phrase.folded[0] in word))
    for variant in variants:
        # `query.pos` describes the entire lemma. It applies to the first of several words only for a verb.
        pos = query.pos if len(variant.words) == 1 or query.pos == "VERB" else ""
        if head_fit := grammar.fit(sentence.words[first], variant.words[0], pos):
            for remainder_fit, end in _match_remaining_words(query, variant, sentence, first):
                lemma = query.variants[0].words
                candidate = Candidate(
                    first, end, min(head_fit, remainder_fit), lemma, variant.words, pos, query.is_case_significant
                )
                for check in grammar.checks:
                    candidate = check(sentence, candidate)
                best = (candidate.fit, candidate.end) if candidate.fit > best[0] else best
            if best[0] is Fit.SURE:
                break
    return best


def _match_remaining_words(query: Query, variant: Phrase, sentence: Phrase, first: int) -> Iterator[tuple[Fit, int]]:
    """Yield the fit and end index of each match of `variant`'s remaining words after `first`, allowing a gap."""
    grammar, remaining_words = query.grammar, variant.words[1:]
    if not remaining_words:
        yield Fit.SURE, first + 1
        return
    for start in range(first + 1, min(first + 2 + _MAX_GAP_LENGTH, len(sentence.words) - len(remaining_words) + 1)):
        end, between = start + len(remaining_words), sentence.folded[first + 1 : start]
        if not query.is_contiguous(sentence, first, end):
            return
        fit = Fit.SURE
        if between:
            fit = grammar.match_discontinuous(variant.folded, between, sentence.get_next_word(end - 1), query.pos)
        for word, expected_word in zip(sentence.words[start:end], remaining_words, strict=True):
            fit = fit and min(fit, grammar.fit(word, expected_word, ""))
        if fit:
            yield fit, end
