"""The artifacts of a run in the Prefect UI: its statistics, rejects, changes, translation cost and scores."""

from collections.abc import Sequence

from slugify import slugify

from flows import summary_tables
from flows.datasets import compare_datasets
from flows.result import Result
from storage.output import DatasetOutput, ScoresOutput
from tasks.progress import ProgressReporter
from wsd_core.datasets.changes import CHANGE_KINDS
from wsd_core.escaping import escape_markdown
from wsd_core.scoring import tables
from wsd_core.scoring.tables import Table

_MAX_CHANGE_SAMPLES = 10


def publish_dataset_artifacts(reporter: ProgressReporter, name: str, dataset: DatasetOutput) -> None:
    counts = dataset.manifest.counts
    summary: list[Table | str] = [*summary_tables.build_size_tables(dataset), *summary_tables.describe_dataset(dataset)]
    headline = f"{counts['pairs']:,} pairs, {counts['test']:,} for testing"
    _publish_artifact(reporter, f"{name} statistics", headline, [*summary, f"Dataset: {dataset.folder}"])
    rows = [(reason, f"{count:,}", *texts) for reason, count, *texts in summary_tables.sample_rejects(dataset)]
    table = Table("Rejects, with one of each", ("Reason", "Count", "From", "Example"), rows)
    _publish_artifact(reporter, f"{name} rejects", f"{counts['rejected']:,} rejected", [table] if rows else [])
    if record := dataset.details.paraphrase:
        headline = "Reused, so nothing was paid" if dataset.cached else f"{record.characters:,} characters"
        cost = summary_tables.describe_translation_cost(record)
        _publish_artifact(reporter, f"{name} translation-cost", headline, [cost])


def publish_changes_artifact(
    reporter: ProgressReporter,
    name: str,
    previous: DatasetOutput | None,
    dataset: DatasetOutput,
    block_reason: str | None,
) -> None:
    """`block_reason` is why the stable name stays with `previous`."""
    parts: list[Table | str] = [block_reason] if block_reason else []
    if not previous or previous.task_type is not dataset.task_type:
        _publish_artifact(reporter, f"{name} changes", "No earlier build to compare with", parts)
        return
    changes = compare_datasets(previous, dataset) if previous.digest != dataset.digest else None
    totals = []
    for kind in CHANGE_KINDS:
        if changes is not None and len(rows := changes[changes["change"] == kind]):
            totals.append(total := f"{len(rows):,} {kind}")
            title = f"{total}, the first {_MAX_CHANGE_SAMPLES}" if len(rows) > _MAX_CHANGE_SAMPLES else total
            pairs = rows.head(_MAX_CHANGE_SAMPLES).itertuples()
            samples = [summary_tables.format_change(dataset.task_type, pair, kind) for pair in pairs]
            parts.append(Table(title, ("Use", "Paired with", "Label and split"), samples))
    parts.append(f"Pairs are compared with {previous.folder}")
    _publish_artifact(reporter, f"{name} changes", ", ".join(totals) or "No change", parts)


def publish_scores_artifact(reporter: ProgressReporter, name: str, result: Result) -> None:
    if not result.scores:
        return
    if result.comparison:
        systems, headline = result.comparison.details.systems, f"{len(result.trials):,} runs, compared"
        parts: list[Table | str] = [*tables.build_comparison_tables(systems), *tables.get_comparison_warnings(systems)]
    else:
        headline, parts = _format_headline(result.scores), summary_tables.build_score_tables(result.scores)
    directories = [f"{kind.capitalize()}: {path}" for kind, path in result.folders.items() if kind != "dataset"]
    _publish_artifact(reporter, f"{name} scores", headline, [*parts, *directories])


def _format_headline(scores: ScoresOutput) -> str:
    if not (subsets := scores.details.metrics["subsets"]):
        return "Answers, without gold labels"
    if "ambiguous" in subsets:
        model, untrained = (subsets["ambiguous"]["systems"][name]["sense_accuracy"] for name in ("model", "untrained"))
        return f"Right sense {model:.1f}%, untrained {untrained:.1f}%"
    model, untrained = (subsets["all"]["systems"][name]["pair_accuracy"] for name in ("model", "untrained"))
    return f"Accuracy {model:.1f}%, untrained {untrained:.1f}%"


def _publish_artifact(reporter: ProgressReporter, key: str, headline: str, parts: Sequence[Table | str]) -> None:
    """Runs of one recipe use the same `key`, so that the UI lists the artifact's history."""
    markdown = "\n\n".join(
        escape_markdown(part) if isinstance(part, str) else _render_table(part) for part in parts or [headline]
    )
    reporter.create_artifact(type="markdown", data=markdown, key=slugify(key), description=escape_markdown(headline))


def _render_table(table: Table) -> str:
    def render_row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(escape_markdown, cells))} |"

    title = [f"### {escape_markdown(table.title)}\n"] if table.title else []
    separator = "|" + " --- |" * len(table.header)
    return "\n".join([*title, render_row(table.header), separator, *map(render_row, table.rows)])
