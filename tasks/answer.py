"""The step `answer`."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from storage.json_lines import read_json_lines, write_json_lines
from storage.manifest import OutputMetadata
from storage.output import DatasetOutput, ModelOutput, Output
from tasks.prediction import ANSWERS_FILE, compare_pairs, create_predictor
from tasks.run_logging import log_message
from tasks.step import StepContext, create_spec, define_task, get_versions
from tasks.translation import create_round_trips
from wsd_core.hashing import compute_content_id
from wsd_core.prediction import Use
from wsd_core.settings import ParaphraseSettings
from wsd_core.task_types import WIC
from wsd_core.wic.pairs import Pair

NAME = "answer"


@define_task(NAME)
def answer_shard(
    context: StepContext,
    shards: Output,
    file_name: str,
    model: ModelOutput,
    lexicon: DatasetOutput | ModelOutput,
    database: str | None,
    paraphrase_settings: ParaphraseSettings | None,
    device: str,
) -> Output:
    """Predict the rows of one shard."""
    versions = get_versions("torch", "transformers")
    trips = create_round_trips(context.workspace, paraphrase_settings, log_message) if paraphrase_settings else None
    if model.task_type is WIC:
        versions |= {"endpoint": trips.endpoint_id} if trips else {}

        def predict_rows(rows: list[Any]) -> Iterable[Any]:
            return compare_pairs(model, [Pair(*row) for row in rows], device, trips, paraphrase_settings)
    else:
        predictor = create_predictor(model, lexicon, database, device)
        versions |= predictor.language.grammar.versions

        def predict_rows(rows: list[Any]) -> Iterable[Any]:
            return predictor.predict(Use(*row) for row in rows)

    @cache
    def compute_answers() -> list[dict[str, Any]]:
        rows = list(map(_convert_lists_to_tuples, read_json_lines(f"{shards.folder}/{file_name}")))
        return list(map(asdict, predict_rows(rows)))

    def write_answers(directory: Path) -> OutputMetadata:
        write_json_lines(answers := compute_answers(), directory / ANSWERS_FILE)
        language, sources = shards.manifest.language, lexicon.manifest.sources
        return OutputMetadata(language=language, sources=sources, counts={"rows": len(answers)})

    inputs = {"rows": shards.compute_file_digest(file_name), "model": model.digest, "lexicon": lexicon.digest}
    key_names = ("translator", "language", "via", "model", "prompt")
    key_fields = {name: getattr(paraphrase_settings, name, None) for name in key_names}
    spec = create_spec(NAME, __name__, inputs, key_fields, versions)
    if trips and (context.refresh or not context.workspace.find_output(spec)):
        answers = compute_answers()
        if trips.retryable_count:  # The plain key stays unpublished, so the next run retries the failed texts.
            spec = spec.model_copy(update={"inputs": inputs | {"answers": compute_content_id(*answers)}})
    return context.get_or_compute_output(spec, write_answers, Output)


def _convert_lists_to_tuples(value: Any) -> Any:
    return tuple(map(_convert_lists_to_tuples, value)) if isinstance(value, list) else value
