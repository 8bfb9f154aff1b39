"""Compare two uses of a word with a word-in-context model. Only a method that reads paraphrases needs a workspace."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property

from flows.locations import Location, OutputLocation, resolve_output_location
from flows.recipes.plan import validate_device
from flows.scoring_inputs import get_paraphrase_settings
from storage.files import open_local_copy, resolve_location
from storage.output import ModelOutput, open_model
from tasks.prediction import compare_pairs, load_wic_weights
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.sources import wic_table
from wsd_core.sources.cells import normalise_pos
from wsd_core.task_types import WIC
from wsd_core.wic.pairs import Pair
from wsd_core.wic.prediction import Comparison
from wsd_core.wic.uses import parse_ranges
lazy from flows.paraphrase import open_translator
lazy from wsd_core.models.pair_model import PairModel

type Span = tuple[int, int] | None


class UseComparator:
    """A word-in-context model with the options of all its comparisons. Its weights are loaded on first use."""

    def __init__(self, model: ModelOutput, device: str, workspace: Location | None, overrides: Sequence[str]) -> None:
        if model.task_type is not WIC:
            raise InputError(
                f"{model.folder} ranks the senses of a word in one sentence. Comparing two needs a model of `wic`."
            )
        validate_device(device)
        self._model, self._device, self._workspace = model, device, workspace
        self._paraphrase_settings = get_paraphrase_settings(model, overrides)

    @cached_property
    def _weights(self) -> PairModel:
        return load_wic_weights(self._model, self._device)

    def compare_sentences(
        self, first: str, second: str, lemma: str, pos: str, spans: tuple[Span, Span], language: str | None
    ) -> Comparison:
        pos = normalise_pos(pos)
        rules = language_of(language or self._model.manifest.language, "none" if all(spans) else "default")
        try:
            (first_spans, first_reason), (second_spans, second_reason) = (
                wic_table.locate_target(
                    lemma,
                    text,
                    pos,
                    rules,
                    parse_ranges(f"{span[0]}-{span[1]}", text) if span else (),
                    uses_case=lemma in text,  # The caller states that the lemma is there, perhaps typed in capitals.
                )
                for span, text in zip(spans, (first, second), strict=True)
            )
        except ValueError as error:
            raise InputError(f"A span is wrong: {error}.") from error
        languages, reason = (rules.code, rules.code), first_reason or second_reason
        pair = Pair("1", lemma, pos, (first, second), (first_spans, second_spans), languages, None, "", reason)
        return self._compare_pairs([pair])[0]

    def compare_table(
        self, file: Location, language: str | None, columns: Mapping[str, str] | None, sheet: str | None
    ) -> list[Comparison]:
        with open_local_copy(resolve_location(file)) as path:
            pairs = WIC.read_prediction_rows(path, language or self._model.manifest.language, columns, sheet)
        return self._compare_pairs(pairs)

    def _compare_pairs(self, pairs: list[Pair]) -> list[Comparison]:
        settings = self._paraphrase_settings
        with open_translator(self._workspace, settings) if settings else nullcontext() as round_trips:
            return compare_pairs(
                self._model, pairs, self._device, round_trips, settings, load_weights=lambda *_: self._weights
            )


def compare_uses(
    model: OutputLocation,
    first: str,
    second: str,
    *,
    lemma: str,
    pos: str = "",
    spans: tuple[Span, Span] = (None, None),
    language: str | None = None,
    device: str = "auto",
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
) -> Comparison:
    """Return whether `lemma` has one sense in the two sentences. If there is no answer, `message` says why."""
    comparator = UseComparator(open_model(resolve_output_location(model)), device, workspace, overrides)
    return comparator.compare_sentences(first, second, lemma, pos, spans, language)


def compare_file(
    model: OutputLocation,
    file: Location,
    *,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    device: str = "auto",
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
) -> list[Comparison]:
    """Return a comparison for each row of a table or of MCL-WiC's `.data` file, in order."""
    comparator = UseComparator(open_model(resolve_output_location(model)), device, workspace, overrides)
    return comparator.compare_table(file, language, columns, sheet)
