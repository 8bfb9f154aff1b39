"""Ranking a lexicon's senses for a word in a new sentence."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import NamedTuple

import pandas as pd
from rapidfuzz import fuzz, process

from wsd_core.align.combine import Alignment, Verdict, align
from wsd_core.datasets.targets import map_span
from wsd_core.errors import InputError
from wsd_core.languages.language import Language
from wsd_core.notebook_html import join_fragments, render_context, render_paragraph, render_table
from wsd_core.sources.cells import extract_headword, normalise_pos
from wsd_core.sources.citation import parse_citation_form
from wsd_core.tables import iterate_rows
from wsd_core.wic.offsets import SpanResolver
lazy from wsd_core.models.gloss_model import GlossModel

MAX_SENTENCE_LENGTH = 100_000
_BATCH_SIZE = 8192
_MAX_REPR_GLOSS_LENGTH = 60


class Use(NamedTuple):
    """A word to disambiguate."""

    lemma: str
    context: str
    pos: str = ""
    span: tuple[int, int] | None = None
    row: int | None = None


@dataclass(frozen=True)
class RankedSense:
    sense_id: str
    lemma: str
    source_lemma: str
    pos: str
    gloss: str
    source_ref: str
    probability: float


@dataclass(frozen=True)
class Prediction:
    lemma: str
    context: str
    verdict: str
    message: str = ""
    """The reason why `senses` is empty, or a warning."""
    target: str | None = None
    target_start: int | None = None
    target_end: int | None = None
    senses: tuple[RankedSense, ...] = ()
    """In descending order of probability."""
    row: int | None = None
    """The row number in the input table."""

    def __repr__(self) -> str:
        if not self.senses:
            return f"<Prediction {self.lemma!r}: {self.verdict}>"
        best = self.senses[0]
        gloss = best.gloss if len(best.gloss) <= _MAX_REPR_GLOSS_LENGTH else f"{best.gloss[:_MAX_REPR_GLOSS_LENGTH]}…"
        return f"<Prediction {self.target!r}: {gloss!r} ({best.probability:.1%}), best of {len(self.senses)}>"

    def _repr_html_(self) -> str:
        rows = [(f"{sense.probability:.1%}", sense.source_lemma, sense.pos, sense.gloss) for sense in self.senses]
        return join_fragments(
            render_context(self.context, self.target_start, self.target_end),
            render_table("", ("Probability", "Lemma", "POS", "Gloss"), rows) if rows else "",
            render_paragraph(self.message),
        )


class _Sense(NamedTuple):
    sense_id: str
    lemma: str
    source_lemma: str
    pos: str
    gloss: str
    source_ref: str
    sense_rank: int
    forms: str


class _Query(NamedTuple):
    prediction: Prediction
    senses: tuple[_Sense, ...] = ()
    model_input: tuple[str, int, int] = ("", 0, 0)
    """The context, normalised like the training data, and the target's start and end in it."""


class Predictor:
    def __init__(self, senses: pd.DataFrame, language: Language, load: Callable[[], GlossModel]) -> None:
        """`load` returns the model. It is first called when a word has several senses to rank."""
        self._senses, self.language, self._load = senses[list(_Sense._fields)], language, load
        self._indices_by_lemma = senses.groupby("lemma").indices

    @cached_property
    def model(self) -> GlossModel:
        return self._load()

    def predict(self, uses: Iterable[Use]) -> Iterator[Prediction]:
        """Yield one prediction for each of `uses`, in order."""
        use_iterator = iter(uses)
        while batch := list(map(_validate_use, islice(use_iterator, _BATCH_SIZE))):
            senses_by_lemma = self._look_up_senses({use.lemma for use in batch})
            queries = [self._prepare_query(use, senses_by_lemma[use.lemma]) for use in batch]
            probabilities = iter(self._compute_probabilities(queries))
            for use, (prediction, candidates, _) in zip(batch, queries, strict=True):
                ranked = [RankedSense(*sense[:6], next(probabilities)) for sense in candidates]
                yield replace(
                    prediction, row=use.row, senses=tuple(sorted(ranked, key=lambda sense: -sense.probability))
                )

    def _compute_probabilities(self, queries: list[_Query]) -> list[float]:
        rows = [
            (query_index, *query.model_input, sense.lemma, sense.gloss, sense.sense_rank)
            for query_index, query in enumerate(queries)
            for sense in query.senses
        ]
        columns = ["context_id", "context", "target_start", "target_end", "lemma", "gloss", "sense_rank"]
        pairs = pd.DataFrame(rows, columns=columns)
        # A single sense needs no model. Sorting by lemma lets the model encode each gloss once.
        ambiguous_pairs = pairs[pairs["context_id"].duplicated(keep=False)].sort_values("lemma", kind="stable")
        if ambiguous_pairs.empty:
            return [1.0] * len(pairs)
        return (
            self.model.probabilities(ambiguous_pairs, self.model.score(ambiguous_pairs))
            .reindex(pairs.index, fill_value=1.0)
            .tolist()
        )

    def _look_up_senses(self, lemmas: set[str]) -> dict[str, list[_Sense]]:
        indices = {
            lemma: [int(index) for stored in self._resolve_lemma(lemma) for index in self._indices_by_lemma[stored]]
            for lemma in lemmas
        }
        senses = (_Sense(*row) for row in iterate_rows(self._senses.iloc[list(chain.from_iterable(indices.values()))]))
        return {
            lemma: self._filter_by_diacritics(lemma, list(islice(senses, len(indices[lemma])))) for lemma in indices
        }

    def _filter_by_diacritics(self, lemma: str, senses: list[_Sense]) -> list[_Sense]:
        """Return the `senses` that match the diacritics of `lemma` (عِلْم or عَلَم), or all of them if none does."""
        if self.language.normalise(lemma) == lemma.strip():
            return senses
        matching_senses = [
            sense for sense in senses if align(extract_headword(sense.source_lemma), lemma, self.language).accepted
        ]
        return matching_senses or senses

    def _resolve_lemma(self, lemma: str) -> list[str]:
        """Return the stored form of `lemma`, or else the lemmas that differ in punctuation, marks or a particle."""
        words = (lemma, extract_headword(lemma), lemma.replace("_", " "))
        spellings = [lemma, *map(self.language.normalise_lemma, words)]
        if stored_lemmas := [spelling for spelling in spellings if spelling in self._indices_by_lemma]:
            return stored_lemmas[:1]
        if stored_lemmas := self._lemmas_by_key.get(self.language.compute_key(spellings[-1]), []):
            return stored_lemmas
        citation_form = parse_citation_form(extract_headword(lemma), "", self.language.code)
        return self._resolve_lemma(citation_form.word) if citation_form else []

    @cached_property
    def _lemmas_by_key(self) -> dict[str, list[str]]:
        lemmas_by_key = defaultdict(list)
        for lemma in map(str, self._indices_by_lemma):
            lemmas_by_key[self.language.compute_source_key(lemma)].append(lemma)
        return lemmas_by_key

    def find_similar_lemmas(self, lemma: str) -> list[str]:
        """Return up to 3 stored lemmas of which `lemma` is an inflection, or else those with the closest spelling."""
        key = self.language.compute_source_key(lemma)
        matches = process.extract(key, list(self._lemmas_by_key), scorer=fuzz.ratio, limit=200, score_cutoff=60)
        candidates = [(self._lemmas_by_key[key][0], similarity) for key, similarity, _ in matches]
        base_forms = [candidate for candidate, _ in candidates if align(candidate, lemma, self.language).accepted]
        return (base_forms or [candidate for candidate, similarity in candidates if similarity >= 70])[:3]

    def _is_acronym(self, spelling: str, senses: list[_Sense]) -> bool:
        """Return True if the lexicon has the upper-case `spelling` as a headword, and does not capitalise all."""
        is_headword = any(extract_headword(sense.source_lemma) == spelling for sense in senses)
        return is_headword and not self._has_upper_case_headwords

    @cached_property
    def _has_upper_case_headwords(self) -> bool:
        return bool(self._senses["source_lemma"].str.isupper().mean() > 0.5)

    def _prepare_query(self, use: Use, senses: list[_Sense]) -> _Query:
        """Align `use` and select its candidates from `senses`. On failure, the query has a verdict and no senses."""

        def reject_use(verdict: str, message: str) -> _Query:
            return _Query(Prediction(use.lemma, use.context, verdict, message))

        if not senses:
            return reject_use("unknown_lemma", f"The lexicon has no lemma {use.lemma!r}.")
        pos, pos_tags = normalise_pos(use.pos), sorted({sense.pos for sense in senses})
        if pos and not (senses := [sense for sense in senses if sense.pos in (pos, "")]):
            return reject_use(
                "unknown_lemma", f"The lexicon has {use.lemma!r} as {' and '.join(pos_tags)}, not as {pos}."
            )
        if len(use.context) > MAX_SENTENCE_LENGTH:
            return reject_use("too_long", f"The sentence has more than {MAX_SENTENCE_LENGTH:,} characters.")
        # Prefer the user's spelling, whose vowels help alignment, unless its letters differ from the lexicon's.
        spelling = use.lemma if self.language.normalise_lemma(use.lemma) == senses[0].lemma else senses[0].lemma
        if spelling.isupper() and not self._is_acronym(spelling, senses):
            spelling = senses[0].lemma
        listed_forms = dict.fromkeys(form for sense in senses for form in sense.forms.split("|"))
        # A lexicon may list the unvowelled lemma as a form. Drop it, since it would override the user's vowels.
        forms = "|".join(form for form in listed_forms if self.language.normalise(form) not in ("", senses[0].lemma))
        pos = pos or (pos_tags[0] if len(pos_tags) == 1 else "")
        align_lemma = partial(align, spelling, language=self.language, pos=pos, forms=forms)
        if use.span:
            [span] = SpanResolver(spelling, use.context, self.language, pos, forms).correct_offsets((use.span,))
            use = use._replace(span=span)

        alignment = Alignment(Verdict.ACCEPTED, *use.span) if use.span else align_lemma(use.context)
        start, end = alignment.start or 0, alignment.end or 0
        if alignment.verdict is Verdict.NOT_FOUND:
            return reject_use("not_found", f"The lemma {use.lemma!r} is not in the sentence.")
        if alignment.verdict is Verdict.DOUBTFUL:
            advice = f"If {use.context[start:end]!r} is one, give its span, {start}:{end}."
            return reject_use("doubtful", f"The sentence has no sure form of {use.lemma!r}. {advice}")
        if not 0 <= start < end <= len(use.context):
            return reject_use("bad_span", f"{start}:{end} is no span of a sentence of {len(use.context)} characters.")
        normalised_context = self.language.normalise(use.context)
        if not (mapped_span := map_span((start, end), use.context, normalised_context, self.language)):
            return reject_use("bad_span", f"The span {start}:{end} holds no word of the sentence.")

        (start, end), verdict, message = mapped_span.source, alignment.verdict.value, ""
        target = use.context[start:end]
        if alignment.verdict is Verdict.SEVERAL:
            message = f"The lemma occurs more than once. These are the senses at {start}:{end}; a span picks another."
        elif use.span and align_lemma(target).verdict is Verdict.NOT_FOUND:
            verdict, message = "unlike_lemma", f"The span is on {target!r}, which is no known form of {use.lemma!r}."
        prediction = Prediction(use.lemma, use.context, verdict, message, target, start, end)
        return _Query(prediction, tuple(senses), (normalised_context, *mapped_span.stored))


def _validate_use(use: Use) -> Use:
    """Return `use` with strings and integers. A table's blank cells are None or NaN, and its integers are floats."""
    if not all(map(pd.api.types.is_scalar, (use.lemma, use.context, use.pos))):
        raise InputError("lemma, the sentence and pos must each be one str. For several sentences, use predict_file.")
    lemma, context, pos = ("" if pd.isna(text) else str(text) for text in (use.lemma, use.context, use.pos))
    if use.span is None or all(map(pd.isna, use.span)):
        return Use(lemma, context, pos, None, use.row)
    try:
        start, end = map(int, use.span)
    except (TypeError, ValueError) as error:
        raise InputError(f"span={use.span!r} must be two integers.") from error
    return Use(lemma, context, pos, (start, end), use.row)
