"""The step `paraphrase`."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import pandas as pd

from storage import schemas
from storage.datasets import CountsAndDetails, count_values, read_pairs, write_pairs, write_wic
from storage.details import ParaphraseRecord, Statistics
from storage.manifest import OutputMetadata
from storage.output import DatasetOutput
from storage.tables import copy_table, read_table, write_table
from tasks.run_logging import log_message
from tasks.step import StepContext, create_spec, define_task, get_versions
from tasks.translation import create_round_trips
from wsd_core.datasets.audit import rerun_audit
from wsd_core.datasets.paraphrases import augment_training_pairs
from wsd_core.datasets.statistics import compute_statistics
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.languages.language import Language
from wsd_core.settings import AlignSettings, ParaphraseSettings
from wsd_core.task_types import WIC
from wsd_core.translate.language_tags import select_tag
from wsd_core.translate.round_trip import Paraphrases, TextsByDirection, hash_paraphrases
from wsd_core.wic.paraphrases import add_paraphrase_columns

NAME = "paraphrase"


@define_task(NAME)
def paraphrase_dataset(
    context: StepContext, dataset: DatasetOutput, settings: ParaphraseSettings, align_settings: AlignSettings
) -> DatasetOutput:
    """Add paraphrases to a dataset. A result with transient failures is never reused without retrying them."""
    settings = _resolve_language(dataset, settings)
    trips = create_round_trips(context.workspace, settings, log_message)
    texts_by_direction = select_texts(dataset, settings)
    models = trips.get_models(texts_by_direction)
    # Batch sizes and rates affect no row.
    key_fields = {name: getattr(settings, name) for name in ("translator", "contexts", "glosses")}
    key_fields["via"] = list(settings.via)
    versions = models | {"endpoint": trips.endpoint_id} | get_versions("sentencex", "simplemma")
    if dataset.task_type is WIC:
        write_tables = partial(_write_wic_tables, dataset, settings)
    else:
        lemmatiser = dataset.details.lemmatiser if align_settings.lemmatiser == "default" else align_settings.lemmatiser
        language = language_of(dataset.manifest.language, lemmatiser, align_settings.database)
        write_tables = partial(_write_gloss_tables, dataset, settings, language)
        key_fields["lemmatiser"] = language.grammar.lemmatiser
        versions |= language.grammar.versions

    @cache
    def translate_texts() -> Paraphrases:
        log_message(f"{NAME}: {trips.estimate(texts_by_direction)} to translate")
        paraphrases = trips.paraphrase(
            texts_by_direction, lambda direction: context.progress.create_callback(NAME, f"texts from {direction}")
        )
        log_message(f"{NAME}: {trips.spent} translated in {trips.requests:,} requests")
        return paraphrases

    def write_dataset(directory: Path) -> OutputMetadata:
        counts, details = write_tables(translate_texts(), directory)
        record = ParaphraseRecord(
            settings={name: getattr(settings, name) for name in ("translator", "language", "via", "model", "prompt")},
            models=models,
            requests=trips.requests,
            characters=trips.spent.characters,
            dollars=trips.spent.dollars,
        )
        details = details.model_copy(update={"paraphrase": record})
        return dataset.derive_metadata(counts, details, seed=dataset.manifest.seed)

    spec = create_spec(NAME, __name__, {"dataset": dataset.digest}, key_fields, versions)
    if context.refresh or not context.workspace.find_output(spec):
        paraphrases = translate_texts()
        if retry_count := trips.retryable_count:
            # The plain key stays unpublished, so the next run translates again. Equal results reuse this output.
            log_message(f"{NAME}: {retry_count:,} texts have no confirmed translation. The next run retries them")
            spec = spec.model_copy(update={"inputs": spec.inputs | {"paraphrases": hash_paraphrases(paraphrases)}})
    return context.get_or_compute_output(spec, write_dataset, DatasetOutput)


def select_texts(dataset: DatasetOutput, settings: ParaphraseSettings) -> TextsByDirection:
    """Return the texts of `dataset` that paraphrasing translates."""
    if dataset.details.paraphrase:
        raise InputError(f"{dataset.folder} has paraphrases already. Paraphrase the dataset that it was made from.")
    return dataset.task_type.select_paraphrase_texts(partial(read_table, dataset), _resolve_language(dataset, settings))


def _resolve_language(dataset: DatasetOutput, settings: ParaphraseSettings) -> ParaphraseSettings:
    """Return `settings` with the tag that the translator gets for the dataset's language."""
    if dataset.task_type is WIC and settings.language:  # It may be the tag of another of the pairs' languages.
        return settings
    manifest = dataset.manifest
    return replace(settings, language=select_tag(manifest.language, settings.language, manifest.language_tag))


def _write_gloss_tables(
    dataset: DatasetOutput, settings: ParaphraseSettings, language: Language, paraphrases: Paraphrases, directory: Path
) -> CountsAndDetails:
    pairs, senses = read_pairs(dataset), read_table(dataset, "senses")
    pairs = pairs.assign(template=pairs.get("template", ""))  # Datasets of 0.1.0 have no such column.
    by_pivot = {direction.target: by_text for direction, by_text in paraphrases.items()}
    added_pairs, new_rejects, attempt_count = augment_training_pairs(pairs, senses, by_pivot, language, settings)
    pairs = pd.concat([pairs, added_pairs[[*schemas.PAIRS.names, "split"]]], ignore_index=True)
    rerun_audit(pairs, senses, language, dataset.details.audit)
    rejects = pd.concat([read_table(dataset, "rejects"), new_rejects])
    write_table(rejects, schemas.REJECTS, directory, "rejects")
    copy_table(dataset, "senses", directory)
    counts, paraphrase_count = dataset.manifest.counts | write_pairs(pairs, directory), attempt_count - len(new_rejects)
    counts |= {
        "paraphrases": paraphrase_count,
        "added_pairs": len(added_pairs),
        "entries": counts["entries"] + attempt_count,
        "kept": counts["kept"] + paraphrase_count,
        "rejected": len(rejects),
    }
    changes = {
        "statistics": Statistics.model_validate(
            compute_statistics(pairs.assign(gloss_key=pairs["gloss"].map(language.compute_key)))
        ),
        "rejects": count_values(rejects["reason"]),
        "pairs_by_source": count_values(pairs["source"]),
    }
    return counts, dataset.details.model_copy(update=changes)


def _write_wic_tables(
    dataset: DatasetOutput, settings: ParaphraseSettings, paraphrases: Paraphrases, directory: Path
) -> CountsAndDetails:
    pairs, failed_pairs = add_paraphrase_columns(read_pairs(dataset), paraphrases, settings)
    rejects = pd.concat([read_table(dataset, "rejects"), failed_pairs])
    is_published = dataset.details.is_published_benchmark
    _, details = write_wic(pairs, rejects, directory, dataset.details.split, published=is_published)
    return dataset.manifest.counts | {"without_paraphrase": len(failed_pairs)}, details
