"""The step `pair`."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from storage import schemas
from storage.datasets import count_pairs, count_values, write_pairs
from storage.details import AlignmentRecord, DatasetDetails, Statistics
from storage.manifest import OutputMetadata
from storage.output import DatasetOutput, Output
from storage.tables import copy_table, read_table, write_in_background, write_table
from tasks.step import StepContext, create_spec, define_task
from wsd_core.datasets.audit import audit, audit_entry_ids, audit_given_split
from wsd_core.datasets.pairs import SENSE_COLUMNS, make_encoded_pairs, require_examples
from wsd_core.datasets.split import has_given_split
from wsd_core.datasets.statistics import compute_statistics
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.settings import CleanSettings, PairSettings, SplitSettings

NAME = "pair"


@define_task(NAME)
def pair_examples(
    context: StepContext,
    extracted: list[Output],
    cleaned: Output,
    aligned: Output,
    partitioned: Output,
    settings: PairSettings,
) -> DatasetOutput:
    """Pair each example with its lemma's glosses, audit the pairs, and publish the dataset."""

    def write_dataset(directory: Path) -> OutputMetadata:
        rejects = _write_rejects([cleaned, aligned, partitioned], directory)
        examples, senses = read_table(partitioned, "examples"), read_table(cleaned, "senses", SENSE_COLUMNS)
        require_examples(examples, rejects)
        pairs = make_encoded_pairs(examples, senses, settings)
        is_given_split, language = (
            has_given_split(examples),
            get_language_without_lemmatiser(partitioned.manifest.language),
        )
        # The audit's peak memory comes on top of what is held here.
        senses = senses[["lemma", "pos"]]
        del examples

        split_settings = SplitSettings(**partitioned.manifest.settings)
        clean_settings = CleanSettings(**cleaned.manifest.settings)
        with write_in_background() as submit:
            submit(write_pairs, pairs, directory)
            submit(copy_table, cleaned, "senses", directory)
            if is_given_split:
                checks, split_findings = audit_given_split(pairs, senses, language, clean_settings)
            else:
                checks, split_findings = audit(pairs, senses, language, split_settings, clean_settings), []
            entry_ids = pd.concat(read_table(output, "entries", ["entry_id"])["entry_id"] for output in extracted)
            without_example = read_table(cleaned, "entries", ["entry_id"], where=("context", "==", ""))["entry_id"]
            checks += audit_entry_ids(entry_ids, pairs["entry_id"].dropna(), without_example, rejects["entry_id"])
            details = DatasetDetails(
                split="given" if is_given_split else split_settings.method,
                split_findings=split_findings,
                statistics=Statistics.model_validate(compute_statistics(pairs)),
                rejects=count_values(rejects["reason"]),
                pairs_by_source=count_values(pairs["source"]),
                alignment=AlignmentRecord(**aligned.manifest.settings, versions=aligned.manifest.versions),
                audit=checks,
            )
        counts = {
            "entries": len(entry_ids),
            "kept": details.statistics.true_pairs + len(without_example),
            "rejected": len(rejects),
            "without_example": len(without_example),
            "senses": len(senses),
            **count_pairs(pairs),
        }
        return partitioned.derive_metadata(counts, details, seed=split_settings.seed)

    # Each digest covers the steps before it, so the last one stands for all four.
    spec = create_spec(NAME, __name__, {"examples": partitioned.digest}, asdict(settings))
    return context.get_or_compute_output(spec, write_dataset, DatasetOutput)


def _write_rejects(outputs: list[Output], directory: Path) -> pd.DataFrame:
    """Write the rejects of `outputs` as one table, and return their ids and reasons."""
    rejects = pd.concat([read_table(output, "rejects") for output in outputs])
    write_table(rejects, schemas.REJECTS, directory, "rejects")
    return rejects[["entry_id", "reason"]]
