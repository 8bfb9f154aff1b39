"""Comparing two uses of a word in new sentences."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wsd_core.datasets.rejects import Reason
from wsd_core.notebook_html import join_fragments, render_context, render_paragraph

_MESSAGES: dict[str, str] = {
    Reason.EMPTY_LEMMA: "The lemma is empty.",
    Reason.EMPTY_CONTEXT: "A sentence is empty.",
    Reason.TARGET_NOT_FOUND: "The lemma {lemma!r} is not in both sentences, read as {code} (see --language).",
    Reason.DOUBTFUL_TARGET: (
        "Read as {code}, the sentences do not both have a sure form of {lemma!r}. "
        "Name another language with --language or, if {targets} are right, give their spans, {spans}."
    ),
    Reason.SPAN_OFF_LEMMA: "The spans are on {targets}, and one misses {lemma!r}. They count characters from 0.",
    Reason.SEVERAL_TARGETS: "A sentence has {lemma!r} more than once. Give the spans that you mean, such as {spans}.",
}


@dataclass(frozen=True)
class Comparison:
    pair_id: str
    lemma: str
    context1: str
    start1: int | None
    end1: int | None
    context2: str
    start2: int | None
    end2: int | None
    verdict: str
    message: str
    """The reason why `same` is None."""
    same: bool | None
    probability: float | None
    """The probability that both uses have the same sense."""
    row: int | None
    """The row number in the input table."""

    def __repr__(self) -> str:
        return f"<Comparison {self.lemma!r}: {self._describe_answer()}>"

    def _repr_html_(self) -> str:
        return join_fragments(
            render_context(self.context1, self.start1, self.end1),
            render_context(self.context2, self.start2, self.end2),
            render_paragraph(self.message or self._describe_answer().capitalize()),
        )

    def _describe_answer(self) -> str:
        if self.probability is None:
            return self.verdict
        return f"{'the same sense' if self.same else 'different senses'} ({self.probability:.1%} that it is the same)"


def build_comparisons(
    pairs: pd.DataFrame, compute_probabilities: Callable[[pd.DataFrame], pd.Series]
) -> list[Comparison]:
    """Return a comparison for each of `pairs`, in order. `compute_probabilities` is skipped if no pair is usable."""
    usable = pairs[pairs["reason"] == ""]
    probabilities = compute_probabilities(usable).to_dict() if len(usable) else {}
    rows = zip(pairs.index, pairs.to_dict("records"), strict=True)
    return [_build_comparison(row, probabilities.get(index)) for index, row in rows]


def _build_comparison(row: dict[Any, Any], probability: float | None) -> Comparison:
    fields = {name: row[name] for name in ("pair_id", "lemma", "context1", "context2", "row")}
    targets, spans = [], []
    for side in "12":
        start, end = row[f"start{side}"], row[f"end{side}"]
        fields |= {f"start{side}": start if end else None, f"end{side}": end or None}
        targets.append(repr(row[f"context{side}"][start:end]))
        spans.append(f"{start}:{end}")
    message_arguments = {"code": row["language1"], "targets": " and ".join(targets), "spans": " and ".join(spans)}
    return Comparison(
        **fields,
        verdict=row["reason"] or "accepted",
        message=_MESSAGES.get(row["reason"], "").format(lemma=row["lemma"], **message_arguments),
        same=None if probability is None else probability > 0.5,
        probability=probability,
    )
