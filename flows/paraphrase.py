"""Paraphrase plain sentences. These calls use the workspace's translation cache, and Prefect only for a Secret."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from flows.locations import Location
from flows.operations.sessions import open_session
from flows.recipes.loading import load_paraphrase_settings
from storage.files import open_local_copy, resolve_location
from storage.workspace import Workspace
from tasks.translation import create_round_trips
from wsd_core.errors import InputError
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.languages.language import INVISIBLE
from wsd_core.progress import ProgressCallback, create_periodic_reporter
from wsd_core.settings import ParaphraseSettings
from wsd_core.sheets.reading import read_lines
from wsd_core.translate.language_tags import select_tag
from wsd_core.translate.round_trip import Cost, RoundTrips, list_directions
from wsd_core.translate.translator import Direction

_BLANK_PATTERN = re.compile(rf"[\s{INVISIBLE}]*")
_LOGGER = logging.getLogger("glossflow")


class ParaphrasedLine(NamedTuple):
    line: int
    """The line number, from 1."""
    text: str
    via: str
    paraphrase: str | None
    translation: str | None
    """The text in the pivot language `via`."""
    reject: str | None
    """The reason why `paraphrase` is None."""


@dataclass(frozen=True)
class ParaphraseResult:
    lines: list[ParaphrasedLine]
    """One for each sentence and pivot language, in input order. Empty after a dry run."""
    cost: Cost
    """The cost incurred, or the estimate of a dry run."""
    requests: int = 0


def paraphrase_texts(
    texts: Iterable[str],
    language: str,
    *,
    overrides: Sequence[str] = (),
    workspace: Location | None = None,
    dry_run: bool = False,
) -> ParaphraseResult:
    """Translate `texts` to a pivot language and back. Blank texts are skipped.

    `overrides` are settings such as "paraphrase.via=fr". With `dry_run`, nothing is sent and the cost is estimated.
    """
    sentences = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in sentences):
        raise InputError("texts takes a list of sentences, each a str.")
    settings = load_paraphrase_settings(overrides)
    numbered_texts = [
        (number, text.strip()) for number, text in enumerate(sentences, start=1) if not _BLANK_PATTERN.fullmatch(text)
    ]
    unique_texts = {text for _, text in numbered_texts}
    language_tag = select_tag(language, settings.language)
    texts_by_direction = dict.fromkeys(list_directions(language_tag, settings), unique_texts)
    script = get_language_without_lemmatiser(language)
    if unique_texts and not any(script.letter.search(text.lower()) for text in unique_texts):
        _LOGGER.warning("Warning: no text has a letter of the language %s.", script.code)
    if dry_run:
        return ParaphraseResult(
            [], create_round_trips(Workspace(workspace), settings, dry_run=True).estimate(texts_by_direction)
        )
    with open_translator(workspace, settings) as round_trips:
        paraphrases = round_trips.paraphrase(texts_by_direction, _create_progress_callback)
    lines = []
    for number, text in numbered_texts:
        for direction, results_by_text in paraphrases.items():
            paraphrase, translation, failure = results_by_text[text]
            reject = failure.message if failure else None
            lines.append(ParaphrasedLine(number, text, direction.target, paraphrase, translation, reject))
    return ParaphraseResult(lines, round_trips.spent, round_trips.requests)


def paraphrase_file(
    file: Location,
    language: str,
    *,
    overrides: Sequence[str] = (),
    workspace: Location | None = None,
    dry_run: bool = False,
) -> ParaphraseResult:
    """Paraphrase a text file with one sentence per line. The other parameters are those of `paraphrase_texts`."""
    with open_local_copy(resolve_location(file)) as path:
        lines = read_lines(path, get_language_without_lemmatiser(language).code_page)
    return paraphrase_texts(lines, language, overrides=overrides, workspace=workspace, dry_run=dry_run)


@contextmanager
def open_translator(workspace_location: Location | None, settings: ParaphraseSettings) -> Iterator[RoundTrips]:
    workspace = Workspace(workspace_location)
    workspace.require_writable()
    with open_session() if settings.secret else nullcontext():
        yield create_round_trips(workspace, settings)


def _create_progress_callback(direction: Direction) -> ProgressCallback:
    return create_periodic_reporter(_LOGGER.info, "paraphrase", f"texts from {direction}")
