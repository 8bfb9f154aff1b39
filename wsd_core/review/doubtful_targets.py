"""The review sheet of doubtful targets: building its rows, and parsing a completed sheet into decisions."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, product

import pandas as pd

from wsd_core.align.matchers import Phrase
from wsd_core.datasets.rejects import Reason
from wsd_core.errors import InputError
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.languages.language import Language
from wsd_core.review.decisions import Decision, Decisions, compute_entry_key, compute_entry_keys
from wsd_core.review.forms import (
    create_layout,
    create_row_id,
    is_unmodified,
    mark_target,
    parse_answer,
    parse_row_id,
    process_rows,
)
from wsd_core.sheets.reading import Row
from wsd_core.sheets.writing import TARGET_MARKS, Form
from wsd_core.sources.cells import extract_headword
from wsd_core.tables import compute_row_membership_mask, map_rows, map_unique_texts

REVIEWABLE_REASONS = (
    Reason.SEVERAL_TARGETS,
    Reason.DOUBTFUL_TARGET,
    Reason.EXAMPLE_OF_SYNONYM,
    Reason.TARGET_NOT_FOUND,
)
LAYOUT = create_layout("lemma", "gloss", "context", "decision", "correction")
FORM = Form(
    column_widths={"context": 60, "gloss": 50, "reason": 20, "source": 26, "id": 30, "pos": 8},
    answer_column="decision",
    choices=("accept", "reject"),
    instructions=(
        "Is the word between [[ and ]] the lemma, in the sense of the gloss?",
        "If so, write accept under decision.",
        "If another word of the context is, write that word under correction. For its second occurrence, add #2.",
        "If no word is, write reject. Leave a row blank to decide later.",
        "Rows may be sorted or deleted. Change no other cell: correct the text in the lexicon.",
    ),
)
_ANSWERS = {True: "accept accepted yes y ok true 1 نعم قبول مقبول", False: "reject rejected no n false 0 لا رفض مرفوض"}
_NUMBERED_CORRECTION = re.compile(r"(.*?)\s*#\s*(\d{1,4})")


def build_review_rows(
    rejects: pd.DataFrame, senses: pd.DataFrame, true_pairs: pd.DataFrame, language: Language, decisions: Decisions
) -> pd.DataFrame:
    """Return the `rejects` that are not in `decisions`: those with a candidate span first, then by pairs gained."""
    rows = rejects[rejects["reason"].isin([reason.value for reason in REVIEWABLE_REASONS])]
    rows = rows.assign(key=compute_entry_keys(rows)).drop_duplicates("key")
    rows = rows[~rows["key"].isin(list(decisions))]
    rows = rows.assign(
        lemma=map_unique_texts(rows["source_lemma"], lambda text: language.normalise_lemma(extract_headword(text)))
    )
    sense_counts = senses.groupby(["lemma", "pos"], as_index=False).size()
    pair_counts = rows[["lemma", "pos"]].merge(sense_counts, how="left")["size"].fillna(1).to_numpy()
    # A sense's first example also brings it into training, as a false pair of its lemma's other examples.
    is_first_example = ~compute_row_membership_mask(rows, true_pairs, ["lemma", "source_gloss"])
    rows = rows.assign(
        has_candidate=rows["reason"] != Reason.TARGET_NOT_FOUND.value, gain=pair_counts * (1 + is_first_example)
    )
    rows = rows.sort_values(["has_candidate", "gain", "confidence", "key"], ascending=False)
    rows["marked_context"] = map_rows(rows[["source_context", "source_start", "source_end"]], mark_target, "object")
    return pd.DataFrame(
        {
            "lemma": rows["source_lemma"],
            "context": rows["marked_context"],
            "decision": "",
            "correction": "",
            "gloss": rows["source_gloss"],
            "pos": rows["pos"],
            "reason": rows["reason"],
            "source": rows["source"] + ", " + rows["source_ref"],
            "id": map_rows(rows[["key", "marked_context"]], partial(create_row_id, language.code)),
        }
    )


def parse_decisions(rows: Iterable[Row]) -> dict[str, dict[str, Decision]]:
    """Return the decisions in `rows` by language code and entry key. Raises `InputError` if any row is invalid."""
    decisions: dict[str, dict[str, Decision]] = {}

    def add_decision(row: Row) -> None:
        if (decision := _parse_decision(row)) is not None:
            language_code, key = parse_row_id(row)
            if decisions.setdefault(language_code, {}).setdefault(key, decision) != decision:
                raise InputError(f"{row} repeats an earlier row, with another decision.")

    process_rows(rows, add_decision)
    return decisions


def _parse_decision(row: Row) -> Decision | None:
    answer, correction = parse_answer(row, "decision", _ANSWERS), row.get_text("correction").strip()
    if answer is None and not correction:
        if row.get_text("id") and not is_unmodified(row, row.get_text("context")):
            raise InputError(f"{row} has a changed context, but no decision. If you moved the marks, write accept.")
        return None
    language_code, key = parse_row_id(row)
    context, span = _restore_context(row, key)
    if answer is False and correction:
        raise InputError(f"{row} is rejected, yet has the correction {correction!r}. Clear one of the two.")
    if answer is False:
        return Decision(accepted=False)
    return Decision.from_span(
        context, *_resolve_target_span(row, context, span, get_language_without_lemmatiser(language_code))
    )


def _restore_context(row: Row, key: str) -> tuple[str, tuple[int, int] | None]:
    """Return the original context of `row` and its marked span, by finding the unmarked text that hashes to `key`."""
    for lemma, gloss, marked_context in product(
        *(_list_unescaped_variants(row.get_text(column)) for column in ("lemma", "gloss", "context"))
    ):
        for context, span in _iter_unmarked_candidates(marked_context):
            if compute_entry_key(lemma, gloss, context) == key:
                return context, span
    if is_unmodified(row, row.get_text("context")):
        cause = "Its lemma or gloss has changed, as when a spreadsheet takes it for a number."
    else:
        cause = (
            "Its context may differ only in the position of one [[ and one ]], and a CSV file must be saved as UTF-8."
        )
    raise InputError(f"{row} is not as it was exported. {cause} Undo that, or delete the row.")


def _list_unescaped_variants(text: str) -> set[str]:
    """Return `text` with and without the apostrophe that CSV export adds to formula-like text."""
    return {text, text.removeprefix("'")}


def _iter_unmarked_candidates(text: str) -> Iterator[tuple[str, tuple[int, int] | None]]:
    """Yield `text` itself, then `text` without each possible pair of marks, with the span between them."""
    yield text, None
    opening_offsets, closing_offsets = (
        [match.start() for match in islice(re.finditer(f"(?={re.escape(mark)})", text), 40)] for mark in TARGET_MARKS
    )
    for start, end in product(opening_offsets, closing_offsets):
        if start + 2 < end:
            yield text[:start] + text[start + 2 : end] + text[end + 2 :], (start, end - 2)


def _resolve_target_span(row: Row, context: str, span: tuple[int, int] | None, language: Language) -> tuple[int, int]:
    """Return the span in `context` of the row's correction, or else of the tokens that overlap `span`."""
    sentence, correction = Phrase(context, language), row.get_text("correction").strip()
    if not correction:
        marked_tokens = [token for token in sentence.tokens if span and token.start < span[1] and span[0] < token.end]
        if not marked_tokens:
            raise InputError(f"{row} is accepted, but no word is marked. Write the target under correction.")
        return marked_tokens[0].start, marked_tokens[-1].end
    match = _NUMBERED_CORRECTION.fullmatch(correction)
    word, occurrence_number = (match[1], int(match[2])) if match else (correction, 1)
    occurrences = sentence.find_phrase(Phrase(word, language))
    count = len(occurrences)
    if not count:
        raise InputError(f"{row}: {correction!r} is not in the context. Copy the whole word, with its clitics.")
    if count == 1 and occurrence_number > 1:
        raise InputError(f"{row}: the context has {word!r} once. Copy the other word whole, with its clitics.")
    if not 1 <= occurrence_number <= count or (count > 1 and not match):
        choices = " or ".join(f"{word}#{number}" for number in range(1, min(count, 3) + 1))
        raise InputError(f"{row}: the context has {word!r} {count} times. Say which, as in {choices}.")
    start_index, end_index = occurrences[occurrence_number - 1]
    return sentence.tokens[start_index].start, sentence.tokens[end_index - 1].end
