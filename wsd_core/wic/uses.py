"""The two sides of a word-in-context pair. A use is a sentence and the spans of its target."""

import re
from collections.abc import Iterator

import pandas as pd

type Spans = tuple[tuple[int, int], ...]
SIDES = (1, 2)
MAX_SPANS = 20
_RANGES = re.compile(r"\d{1,9}-\d{1,9}(,\d{1,9}-\d{1,9})*")


def parse_ranges(ranges: str, context: str) -> Spans:
    """Parse `ranges` and validate the spans against `context`. Raises ValueError."""
    return validate_spans(parse_offsets(ranges), context)


def parse_offsets(ranges: str) -> Spans:
    """Return the sorted spans of a text such as "4-8,12-15". Raises ValueError for any other syntax."""
    if not _RANGES.fullmatch(compact := ranges.replace(" ", "")) or compact.count(",") >= MAX_SPANS:
        raise ValueError(f"the span {ranges[:40]!r} is not a start and an end, or up to {MAX_SPANS} such ranges")
    return tuple(sorted({(int(start), int(end)) for start, end in (span.split("-") for span in compact.split(","))}))


def validate_spans(spans: Spans, context: str) -> Spans:
    """Return `spans`. Raises ValueError if one is blank, is outside `context` or overlaps the previous one."""
    previous_end = 0
    for start, end in spans:
        if not (previous_end <= start < end <= len(context) and context[start:end].strip()):
            raise ValueError(f"the span {start}-{end} is blank, out of range or overlapping in {context[:80]!r}")
        previous_end = end
    return spans


def format_ranges(spans: Spans) -> str:
    return ",".join(f"{start}-{end}" for start, end in spans)


def iterate_uses(pairs: pd.DataFrame, side: int) -> Iterator[tuple[str, Spans]]:
    """Yield the context and the target's spans on one `side` of each pair. `ranges` is set only for several spans."""
    columns = [pairs[f"{name}{side}"].tolist() for name in ("context", "start", "end")]
    range_texts = pairs[f"ranges{side}"].tolist() if f"ranges{side}" in pairs else [""] * len(pairs)
    for context, start, end, ranges in zip(*columns, range_texts, strict=True):
        yield context, parse_ranges(ranges or f"{start}-{end}", context)


def concat_contexts(pairs: pd.DataFrame) -> pd.Series:
    """Return the sentences of both sides, each with the index of its pair."""
    contexts: pd.Series = pd.concat([pairs["context1"], pairs["context2"]])
    return contexts
