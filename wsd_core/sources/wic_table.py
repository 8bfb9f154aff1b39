"""Reader for custom word-in-context pairs: a table with a lemma and two sentences in each row."""

import re
from collections.abc import Iterator
from pathlib import Path

from wsd_core.align.combine import Verdict, align
from wsd_core.datasets.rejects import Reason
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_id
from wsd_core.languages.language import Language
from wsd_core.languages.typography import is_case_significant
from wsd_core.settings import SourceSettings
from wsd_core.sheets.layout import Layout
from wsd_core.sheets.reading import Row, read_sheet
from wsd_core.sources import table
from wsd_core.sources.cells import extract_headword, normalise_pos
from wsd_core.sources.markup import strip_markup
from wsd_core.wic.offsets import SpanResolver
from wsd_core.wic.pairs import Pair
from wsd_core.wic.uses import SIDES, Spans, parse_offsets, validate_spans

_SENTENCE_COLUMN_NAMES = ("sentence", "context", "example", "الجملة", "السياق", "المثال")
LAYOUT = Layout(
    names={
        "lemma": table.LAYOUT.names["lemma"],
        **{
            f"context{side}": " ".join(
                f"{name}{suffix}" for suffix in (side, "ab"[side - 1]) for name in _SENTENCE_COLUMN_NAMES
            )
            for side in SIDES
        },
        "label": "label tag",
        "pos": table.LAYOUT.names["pos"],
        **{f"{name}{side}": f"{name}{side}" for side in SIDES for name in ("start", "end", "ranges")},
        "split": "split",
        "pair_id": "pair_id",
    },
    fallback_names={"lemma": "target target-word term", "label": "same same-sense answer gold", "pair_id": "id"},
    required=("lemma", "context1", "context2"),
)
# Noncharacters, which are reserved for a program's internal use.
_SPAN_START, _SPAN_END = "\ufdd0", "\ufdd1"
_REASON_BY_VERDICT = {
    Verdict.NOT_FOUND: Reason.TARGET_NOT_FOUND,
    Verdict.DOUBTFUL: Reason.DOUBTFUL_TARGET,
    Verdict.SEVERAL: Reason.SEVERAL_TARGETS,
}


def read_pairs(path: Path, source: SourceSettings, language: Language, *, keeps_markup: bool = False) -> Iterator[Pair]:
    """Yield a pair for each row. Unless `keeps_markup`, HTML and other markup is removed and the offsets adjusted."""
    _, rows = read_sheet(
        path, LAYOUT.override_columns(source.columns), code_page=language.code_page, sheet=source.sheet
    )
    row_list = list(rows)
    uses_case = is_case_significant((row.get_text("lemma").strip(), row.get_text("context1")) for row in row_list)
    pairs = (_parse_pair(row, language, keeps_markup, uses_case) for row in row_list)
    return (pair._replace(split=source.split or pair.split) for pair in pairs)


def locate_target(
    lemma: str, context: str, pos: str, language: Language, given_spans: Spans = (), *, uses_case: bool = True
) -> tuple[Spans, str]:
    """Return the target's spans and a reject reason, or "". Without `given_spans`, the aligner finds the target.

    Pass `uses_case=False` for a table that prints every lemma or every target in capitals.
    Raises ValueError if `given_spans` are not valid spans of `context`.
    """
    if not (lemma.strip() and context.strip()):
        return (), Reason.EMPTY_CONTEXT if lemma.strip() else Reason.EMPTY_LEMMA
    if given_spans:
        resolver = SpanResolver(extract_headword(lemma), context, language, pos)
        spans = validate_spans(resolver.correct_offsets(given_spans), context)
        return (spans, Reason.SPAN_OFF_LEMMA) if resolver.misses_lemma(spans) else (resolver.widen_spans(spans), "")
    alignment = align(extract_headword(lemma), context, language, pos=pos, is_case_significant=uses_case)
    spans = () if alignment.verdict is Verdict.NOT_FOUND else ((alignment.start or 0, alignment.end or 0),)
    return spans, _REASON_BY_VERDICT.get(alignment.verdict, "")


def _parse_pair(row: Row, language: Language, keeps_markup: bool, uses_case: bool) -> Pair:
    lemma, pos = strip_markup(row.get_text("lemma")).strip(), normalise_pos(row.get_text("pos"))
    (context1, spans1, reason1), (context2, spans2, reason2) = (
        _read_use(row, side, lemma, pos, language, keeps_markup, uses_case) for side in SIDES
    )
    contexts = context1, context2
    split = table.parse_split(row)
    if "split" in row.cells and not split and any(contexts):
        raise InputError(f"{row} has no split. It must be train, dev or test.")
    label = row.parse_boolean("label") if row.get_text("label").strip() else None
    pair_id = row.get_text("pair_id").strip() or compute_content_id(lemma, pos, *contexts, spans1, spans2)
    language_codes = language.code, language.code
    return Pair(
        pair_id,
        lemma,
        pos,
        contexts,
        (spans1, spans2),
        language_codes,
        label,
        split,
        reason1 or reason2,
        row.number,
    )


def _read_use(
    row: Row, side: int, lemma: str, pos: str, language: Language, keeps_markup: bool, uses_case: bool
) -> tuple[str, Spans, str]:
    """Return one side's sentence, its target's spans, and a reject reason or ""."""
    context, ranges = row.get_text(f"context{side}"), row.get_text(f"ranges{side}").strip()
    span = None if ranges else row.parse_span(f"start{side}", f"end{side}")
    if not (ranges or span):
        context = context if keeps_markup else strip_markup(context)
        return context, *locate_target(lemma, context, pos, language, uses_case=uses_case)
    try:
        spans, reason = locate_target(lemma, context, pos, language, (span,) if span else parse_offsets(ranges))
    except ValueError as error:
        raise InputError(f"{row}: {error}. Offsets count characters from 0, and an end is exclusive.") from error
    return (context, spans, reason) if keeps_markup or reason else _strip_markup_around(context, spans)


def _strip_markup_around(context: str, spans: Spans) -> tuple[str, Spans, str]:
    """Return `context` without markup, `spans` as offsets into it, and a reject reason if a span was on markup."""
    if strip_markup(context) == context:
        return context, spans, ""
    marked = context
    for start, end in reversed(spans):
        marked = f"{marked[:start]}{_SPAN_START}{marked[start:end]}{_SPAN_END}{marked[end:]}"
    stripped = strip_markup(marked)
    # Each earlier span has two marks before this one.
    matches = enumerate(re.finditer(f"{_SPAN_START}[^{_SPAN_END}]+{_SPAN_END}", stripped))
    adjusted_spans = tuple((match.start() - 2 * index, match.end() - 2 * index - 2) for index, match in matches)
    if len(adjusted_spans) != len(spans):
        return context, spans, Reason.SPAN_OFF_LEMMA
    return stripped.replace(_SPAN_START, "").replace(_SPAN_END, ""), adjusted_spans, ""
