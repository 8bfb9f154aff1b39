"""The step `compare`."""

import json
from pathlib import Path

from storage.details import ComparisonDetails
from storage.manifest import OutputMetadata
from storage.output import ComparisonOutput, DatasetOutput, ScoresOutput
from storage.scores import read_scored
from tasks.step import StepContext, create_spec, define_task
from wsd_core.hashing import compute_content_id
from wsd_core.scoring import comparison, report

NAME = "compare"


@define_task(NAME)
def compare_scores(context: StepContext, dataset: DatasetOutput, trial_scores: list[ScoresOutput]) -> ComparisonOutput:
    """Gather the scores of a grid's trials into the paper's tables."""

    def write_comparison(directory: Path) -> OutputMetadata:
        systems = comparison.compare_runs([read_scored(scores, _get_labels(scores)) for scores in trial_scores])
        (directory / "comparison.json").write_text(json.dumps({"systems": systems}, indent=2), encoding="utf-8")
        page = report.render_comparison_report(systems, dataset.report_facts, dataset.source_notes)
        (directory / "report.html").write_text(page, encoding="utf-8")
        return dataset.derive_metadata({"runs": len(trial_scores)}, ComparisonDetails(systems=systems))

    spec = create_spec(NAME, __name__, {"scores": compute_content_id(*(scores.digest for scores in trial_scores))})
    return context.get_or_compute_output(spec, write_comparison, ComparisonOutput)


def _get_labels(scores: ScoresOutput) -> dict[str, str]:
    settings = scores.details.model
    return {name: settings[name] for name in ("backbone", "signal", "method") if settings.get(name)}
