"""The `Language` and `Grammar` records, which hold everything language-specific in the pipeline."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple, Protocol

INVISIBLE = "\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
ARABIC_MARKS = "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
WORD_CHARACTER = rf"[\w\u0300-\u036f{ARABIC_MARKS}{INVISIBLE}]"
# Unicode classes U+02B9 and U+02BC as letters, but they are typed as apostrophes.
WORD_SEGMENT = rf"(?:[^\W\u02b9\u02bc]++|[\u0300-\u036f{ARABIC_MARKS}{INVISIBLE}])"
_PUNCTUATION = re.compile('[-,;:.!?()"،؛]')


class Token(NamedTuple):
    word: str
    """The normalised word."""
    start: int
    end: int
    text: str
    """The word in the source text, with its diacritics."""


class Fit(IntEnum):
    """The strength of the evidence that a word is a form of a lemma."""

    NONE = 0
    UNLIKELY = 1
    """Spelt like a form, but its vowels, its part of speech or its neighbours point to another word."""
    POSSIBLE = 2
    """Neither contradicted nor confirmed."""
    SHARED = 3
    """An irregular form that another word has too, as the plural كتب is also a verb."""
    SURE = 4


class Sentence(Protocol):
    """A tokenised context."""

    @property
    def words(self) -> Sequence[str]:
        """The words of the source text."""

    @property
    def folded(self) -> Sequence[str]:
        """The words after `Language.normalise` and `Language.fold`."""

    def get_separator(self, index: int) -> str:
        """Return the text between the word at `index` and the previous one. `index` may be `len(words)`."""

    def get_previous_word(self, index: int) -> str:
        """Return the previous folded word, or "" after punctuation."""

    def get_next_word(self, index: int) -> str:
        """Return the next folded word, or "" before punctuation."""


class Candidate(NamedTuple):
    """The words `first` to `end` (exclusive) of a sentence, which match `variant`, a spelling of `lemma`."""

    first: int
    end: int
    fit: Fit
    lemma: Sequence[str]
    variant: Sequence[str]
    pos: str
    is_case_significant: bool

    def cap_fit(self, maximum: Fit) -> "Candidate":
        return self._replace(fit=min(self.fit, maximum))


@dataclass(frozen=True, kw_only=True, eq=False)
class Grammar:
    """The rules that match a lemma in a sentence. Of the callbacks, only `fit` is required."""

    lemmatiser: str
    versions: Mapping[str, str] = field(default_factory=dict)
    """The versions of the packages and databases that `fit` uses."""
    fit: Callable[[str, str, str], Fit]
    """Return the `Fit` for (word, one-word lemma, part of speech or ""). Neither text is normalised."""
    find_candidates: Callable[[Sequence[str], str], Iterable[int]] = lambda words, lemma: range(len(words))
    """A fast prefilter for `fit`: return a superset of the indices of the `words` that match a one-word `lemma`."""
    checks: Sequence[Callable[[Sentence, Candidate], Candidate]] = ()
    """Applied in order. Each may lower a candidate's fit or extend its span, given the whole sentence."""
    have_one_sense: Callable[[Sentence, Sequence[tuple[int, int]]], bool] = lambda sentence, spans: False
    """Return True if the lemma's occurrences at `spans` have the same sense, so that any of them is a sound target."""
    get_variants: Callable[[str, str], Iterable[str]] = lambda lemma, pos: ()
    """Return the alternative spellings of `lemma`, such as "e-mail" without its hyphen."""
    match_discontinuous: Callable[[Sequence[str], Sequence[str], str, str], Fit] = (
        lambda lemma, between, following, pos: Fit.NONE
    )
    """Return the `Fit` of a multi-word `lemma` with the words `between` after its first, and `following` after it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    code: str
    normalise: Callable[[str], str]
    """Return a text as it is stored. It must keep word boundaries, so that spans of the source text can be mapped."""
    fold: Callable[[str], str]
    """Return a normalised text without the spelling differences that matching ignores."""
    canonicalise_lemma: Callable[[str], str] = str.lower
    """Return a normalised lemma in the language's lower case, and without stress marks."""
    grammar: Grammar
    letter: re.Pattern[str]
    """Matches a lower-case letter of the language's script."""
    word: re.Pattern[str]
    """Matches a word. It must match any run of letters and digits between spaces, punctuation and hyphens."""
    code_page: str | None = None
    """The legacy Windows encoding of the language's text."""
    right_to_left: bool = False
    cross_reference: re.Pattern[str] = re.compile("→.*")
    """Matches an entire gloss that only refers to another entry."""
    trailing_note: re.Pattern[str] = re.compile("(?!)")
    """Matches a suffix of a normalised gloss that is not part of the definition, such as "see also ..."."""
    extract_definition: Callable[[str, str], str] | None = None
    """Return the definition in (source gloss, stored lemma), without the headword, grammar notes and examples."""
    is_invalid_example: Callable[[str, str], bool] | None = None
    """Return True for (source gloss, source example) if the example is a note or illustrates another gloss."""

    def __getstate__(self) -> dict[str, object]:
        """Return the fields without the cached properties, which cannot be pickled for a worker process."""
        return {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}

    def normalise_lemma(self, text: str) -> str:
        """Return the lemma `text` as it is stored."""
        return self.canonicalise_lemma(self.normalise(text))

    def find_words(self, text: str) -> list[re.Match[str]]:
        """Return a match for each word of the source `text`. Isolated diacritics are not words."""
        matches = self.word.finditer(text)
        return list(matches) if text.isascii() else [match for match in matches if self._normalise_word(match[0])]

    def tokenise(self, text: str) -> list[Token]:
        """Return the words of the source `text`, with offsets into it."""
        return [Token(self._normalise_word(match[0]), *match.span(), match[0]) for match in self.find_words(text)]

    @cached_property
    def _normalise_word(self) -> Callable[[str], str]:
        return cache(self.normalise)

    @cached_property
    def fold_word(self) -> Callable[[str], str]:
        """A cached function that normalises and folds a source word."""
        return cache(lambda word: self.fold(self._normalise_word(word)))

    def compute_key(self, normalised_text: str) -> str:
        """Return a key that is equal for texts that differ only in punctuation, spacing, case or folded letters."""
        folded = self.fold(normalised_text)
        # Most texts are letters between spaces and punctuation, which `str.split` handles faster than `word`.
        unpunctuated = _PUNCTUATION.sub(" ", folded)
        return " ".join(unpunctuated.split() if unpunctuated.replace(" ", "").isalnum() else self.word.findall(folded))

    def compute_source_key(self, text: str) -> str:
        """Return `compute_key` of the source `text` after normalising it."""
        return self.compute_key(self.normalise(text))
