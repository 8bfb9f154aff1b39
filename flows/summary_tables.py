"""Summaries of datasets and scores as plain tables and sentences, which the terminal and the Prefect UI both show."""

from typing import Any

from storage.data_card import describe_split_overlap
from storage.details import ParaphraseRecord
from storage.output import DatasetOutput, ScoresOutput
from storage.tables import read_table
from wsd_core.review.doubtful_targets import REVIEWABLE_REASONS
from wsd_core.scoring import tables
from wsd_core.scoring.tables import Table
from wsd_core.task_types import WIC
from wsd_core.task_types.base import TaskType, truncate_text
lazy from wsd_core.translate.round_trip import Cost


def build_size_tables(dataset: DatasetOutput) -> list[Table]:
    statistics, heading = dataset.details.statistics, f"Split: {dataset.details.split}"
    sizes = {
        name: (f"{split.true_pairs:,}", f"{split.false_pairs:,}", f"{dataset.manifest.counts[name]:,}")
        for name, split in statistics.splits.items()
    }
    if dataset.task_type is WIC:
        rows = [(name, " ".join(split.languages), *sizes[name]) for name, split in statistics.splits.items()]
        return [Table("", (heading, "Languages", "True", "False", "All pairs"), rows)]
    totals = [
        ("Unique lemmas (undiacritised)", f"{statistics.lemmas:,}"),
        ("Average glosses per lemma", f"{statistics.glosses_per_lemma:.2f}"),
        ("Unique glosses", f"{statistics.glosses:,}"),
        ("Unique contexts", f"{statistics.contexts:,}"),
        ("Average contexts per gloss", f"{statistics.contexts_per_gloss:.2f}"),
        ("True pairs", f"{statistics.true_pairs:,}"),
        ("False pairs", f"{statistics.false_pairs:,}"),
        ("All pairs", f"{statistics.pairs:,}"),
    ]
    rows = [(name, *sizes[name], f"{split.share:.1%}") for name, split in statistics.splits.items()]
    return [
        Table("", ("Dataset", "Count"), totals),
        Table("", (heading, "True", "False", "All pairs", "Share of true"), rows),
    ]


def describe_dataset(dataset: DatasetOutput) -> list[str]:
    """Return a dataset's summary: where each entry went, what inflates scores, and what was not read."""
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in dataset.details.rejects.items())
    describe_counts = _describe_wic_counts if dataset.task_type is WIC else _describe_gloss_counts
    unread_sheets = [
        f"Not read from {source.name}: the sheets {', '.join(map(repr, source.unread_sheets))}. "
        "A sheet is read if it is visible and has the header row."
        for source in dataset.manifest.sources
        if source.unread_sheets
    ]
    return [*filter(None, describe_counts(dataset, reasons)), *describe_split_overlap(dataset), *unread_sheets]


def _describe_gloss_counts(dataset: DatasetOutput, reasons: str) -> list[str]:
    details, counts, check_count = dataset.details, dataset.manifest.counts, len(dataset.details.audit)
    if details.paraphrase:
        return [
            f"{counts['paraphrases']:,} paraphrases add {counts['added_pairs']:,} training pairs.",
            f"{counts['rejected']:,} rejected (see rejects.parquet): {reasons or 'none'}.",
            f"The audit passed its {check_count} checks.",
        ]
    if details.is_published_benchmark:
        subject = "The text and tags" if details.split == "corpus" else f"All {counts['pairs']:,} pairs"
        unknown_tags = f"{counts['rejected']:,} tags name no sense of WordNet 3.0, and are in rejects.parquet."
        return [
            f"{subject} are as published. They pass {check_count} checks of the audit.",
            unknown_tags if counts["rejected"] else "",
            *(details.findings or ()),
        ]
    review_count = sum(details.rejects.get(reason, 0) for reason in REVIEWABLE_REASONS)
    return [
        f"{counts['entries']:,} entries = {counts['kept']:,} kept ({counts['true_pairs']:,} true pairs, "
        f"{counts['without_example']:,} senses without an example) + {counts['rejected']:,} rejected"
        + (f" (see rejects.parquet): {reasons}." if reasons else "."),
        f"{review_count:,} of those can be decided in a sheet: glossflow review export DATASET" if review_count else "",
        f"The audit passed its {check_count} checks.",
    ]


def _describe_wic_counts(dataset: DatasetOutput, reasons: str) -> list[str]:
    details, counts = dataset.details, dataset.manifest.counts
    sizes = f"{details.statistics.lemmas:,} lemmas and {details.statistics.contexts:,} sentences"
    origins = ", ".join(f"{count:,} from {name}" for name, count in details.pairs_by_source.items())
    unlabelled_count = counts["pairs"] - counts["true_pairs"] - counts["false_pairs"]
    return [
        f"{counts['pairs']:,} word-in-context pairs, of {sizes}: {origins}.",
        f"Without a gold label: {unlabelled_count:,}." if unlabelled_count else "",
        f"See rejects.parquet: {reasons}." if reasons else "",
        f"They pass {len(details.audit)} checks of the audit.",
        *(details.findings or ()),
    ]


def describe_translation_cost(record: ParaphraseRecord) -> str:
    directions, cost = ", ".join(record.models), Cost(record.characters, record.dollars)
    return f"Paraphrased by {record.settings['translator']}: {directions}. That run paid for {cost}."


def build_score_tables(scores: ScoresOutput) -> list[Table | str]:
    """Return the tables of `scores`, with the sentences that go between them."""
    metrics = scores.details.metrics
    warnings = [f"Warning: {warning}" for warning in tables.get_warnings(metrics)]
    if scores.task_type is WIC:
        return [
            *(table._replace(title=f"Test set. {table.title}") for table in tables.build_wic_tables(metrics)[:-1]),
            *warnings,
        ]
    parts: list[Table | str] = []
    for name, subset in metrics["subsets"].items():
        if name == "all" or (name == "ambiguous" and subset != metrics["subsets"]["all"]):
            table, model = tables.build_subset_table(name, subset, with_intervals=False), subset["systems"]["model"]
            parts.append(table._replace(title=f"Test set. {table.title}"))
            if model["sense_interval"] and model["pair_interval"]:
                bounds = *model["sense_interval"], *model["pair_interval"]
                parts.append(
                    "The model's 95% intervals: sense {:.1f} to {:.1f}, pair {:.1f} to {:.1f}.".format(*bounds)
                )
            elif metrics["subsets"]["all"]["systems"]["model"]["pair_interval"]:
                parts.append(tables.TOO_FEW_LEMMAS_WARNING)
    if "all_words" in metrics:
        parts.append(tables.build_all_words_table(metrics["all_words"]))
    return [*parts, *warnings]


def sample_rejects(dataset: DatasetOutput) -> list[tuple[str, int, str, str]]:
    """Return, for each reject reason, its count and the origin and texts of one reject."""
    id_column, reference_column, *text_columns = columns = dataset.task_type.reject_columns
    rejects = read_table(dataset, "rejects", list({"reason", "source", *columns}))
    first_indices = rejects[["reason", id_column]].sort_values(id_column).drop_duplicates("reason").index
    samples = rejects.loc[first_indices].set_index("reason").to_dict("index")
    return [
        (
            reason,
            count,
            f"{samples[reason]['source']}, {samples[reason][reference_column]}",
            " | ".join(truncate_text(str(samples[reason][name])) for name in text_columns),
        )
        for reason, count in dataset.details.rejects.items()
    ]


def format_label(pair: Any) -> str:
    return {"True": "true", "False": "false"}.get(str(pair.label), "?")


def format_change(task_type: TaskType, pair: Any, change: str) -> tuple[str, str, str]:
    split = f"{pair.split_before!s} to {pair.split!s}" if change == "moved" else pair.split
    label = f"now {format_label(pair)}" if change == "relabelled" else format_label(pair)
    return *task_type.format_pair(pair), f"{label}, {split!s}"
