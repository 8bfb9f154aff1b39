"""Combination of the alignment methods' results into one span, a verdict and a confidence."""

from dataclasses import dataclass
from enum import StrEnum

from wsd_core.align.matchers import LETTER_METHODS, Phrase, Query, WordRange, match_lemma_forms, match_letters
from wsd_core.errors import InputError
from wsd_core.languages.language import Fit, Language
from wsd_core.settings import ALIGN_METHODS

# The letter methods err together, as on "runner" for "run", so all three weigh less than a sure form.
_FIT_WEIGHTS = {Fit.NONE: 0.0, Fit.UNLIKELY: 0.2, Fit.POSSIBLE: 0.3, Fit.SHARED: 0.6, Fit.SURE: 0.7}
_LETTER_METHOD_WEIGHT = 0.1
_LETTER_METHODS_BY_METHOD = {
    method: [name for name in LETTER_METHODS if method in (name, "vote", "combined")] for method in ALIGN_METHODS
}


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    NOT_FOUND = "not_found"
    DOUBTFUL = "doubtful"
    SEVERAL = "several"


@dataclass(frozen=True, slots=True)
class Alignment:
    """The best candidate for the target, as character offsets into the source context."""

    verdict: Verdict
    start: int | None = None
    end: int | None = None
    methods: tuple[str, ...] = ()
    confidence: float = 0.0
    """The weight of the evidence, from 0 to 1, halved if there is a second candidate. It is not a probability."""

    @property
    def accepted(self) -> bool:
        return self.verdict is Verdict.ACCEPTED


_NOT_FOUND = Alignment(Verdict.NOT_FOUND)


def align(
    lemma: str,
    context: str,
    language: Language,
    *,
    pos: str = "",
    forms: str = "",
    method: str = "combined",
    is_case_significant: bool = True,
) -> Alignment:
    """Locate `lemma` in `context`. `forms` are the lemma's irregular forms, separated by "|".

    Pass `is_case_significant=False` for a source that prints every headword or every target in capitals.
    """
    if method not in ALIGN_METHODS:
        raise InputError(f"Unknown method {method!r}. Choose from: {', '.join(ALIGN_METHODS)}.")
    query, sentence = (
        Query.from_lemma(lemma, pos, forms, language, is_case_significant),
        Phrase.from_text(context, language),
    )
    fits = {} if method in LETTER_METHODS else match_lemma_forms(query, sentence)
    if method == "combined" and len(fits) == 1:
        [(word_range, fit)] = fits.items()
        # The commonest case. No word is more like the lemma than its own spelling, so all four methods agree.
        if fit is Fit.SURE and query.is_exact_match(sentence, *word_range):
            return Alignment(Verdict.ACCEPTED, *sentence.get_span(*word_range), (*LETTER_METHODS, "lemmatisation"), 1.0)
    methods_by_range = match_letters(query, sentence, _LETTER_METHODS_BY_METHOD[method])
    for word_range, fit in fits.items():
        methods_by_range.setdefault(word_range, []).extend(["lemmatisation"] if fit > Fit.UNLIKELY else [])

    if not (methods_by_range if method == "combined" else any(methods_by_range.values())):
        return _NOT_FOUND
    if method == "combined":
        word_range, verdict, confidence = _select_by_grammar(methods_by_range, fits, pos)
    else:
        word_range, verdict, confidence = _select_by_vote(methods_by_range, method)
    if verdict is Verdict.SEVERAL and method == "combined":
        spans = sorted(span for span, fit in fits.items() if fit >= Fit.POSSIBLE)
        if language.grammar.have_one_sense(sentence, spans):
            verdict, confidence = Verdict.ACCEPTED, 2 * confidence
    return Alignment(
        verdict, *sentence.get_span(*word_range), tuple(methods_by_range[word_range]), round(confidence, 3)
    )


def _select_by_grammar(
    methods_by_range: dict[WordRange, list[str]], fits: dict[WordRange, Fit], pos: str
) -> tuple[WordRange, Verdict, float]:
    """Accept the lemma's form if it is unique. Without a form, return the letter methods' candidate, unaccepted."""

    def count_letter_methods(word_range: WordRange) -> int:
        return len(methods_by_range[word_range]) - ("lemmatisation" in methods_by_range[word_range])

    def compute_evidence(word_range: WordRange) -> float:
        return _FIT_WEIGHTS[fits.get(word_range, Fit.NONE)] + _LETTER_METHOD_WEIGHT * count_letter_methods(word_range)

    form_ranges = sorted(word_range for word_range, fit in fits.items() if fit >= Fit.POSSIBLE)
    sure_ranges = [word_range for word_range in form_ranges if fits[word_range] >= Fit.SHARED]
    if not sure_ranges:
        best_range = max(sorted(methods_by_range), key=compute_evidence)
        is_close = best_range in fits or count_letter_methods(best_range) == len(LETTER_METHODS)
        return best_range, Verdict.DOUBTFUL if is_close else Verdict.NOT_FOUND, compute_evidence(best_range)
    # Of two uses, the first is more often meant, unless it is a plural that leaves the lemma's spelling.
    best_range = max(
        sure_ranges,
        key=lambda word_range: (fits[word_range], pos != "VERB" and "substring" in methods_by_range[word_range]),
    )
    if len(form_ranges) > 1:
        return best_range, Verdict.SEVERAL, compute_evidence(best_range) / 2
    return best_range, Verdict.ACCEPTED, compute_evidence(best_range)


def _select_by_vote(methods_by_range: dict[WordRange, list[str]], method: str) -> tuple[WordRange, Verdict, float]:
    """Give each method one vote, and accept the winner if it has a majority and is not tied."""
    best_range = max(sorted(methods_by_range), key=lambda word_range: len(methods_by_range[word_range]))
    vote_count, voter_count = len(methods_by_range[best_range]), len(LETTER_METHODS) + 1 if method == "vote" else 1
    if sum(len(names) == vote_count for names in methods_by_range.values()) > 1:
        return best_range, Verdict.SEVERAL, vote_count / voter_count / 2
    return best_range, Verdict.ACCEPTED if 2 * vote_count > voter_count else Verdict.DOUBTFUL, vote_count / voter_count
