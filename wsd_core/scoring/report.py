"""Render scores as a self-contained HTML page."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd

from wsd_core.escaping import replace_control_characters
from wsd_core.scoring import tables
from wsd_core.scoring.comparison import SystemComparison
from wsd_core.scoring.evaluate import Metrics
from wsd_core.tables import compute_membership_mask

_MAX_ERROR_COUNT = 25
_MAX_CURVE_POINTS = 100


class LearningCurve(NamedTuple):
    title: str
    points: list[tuple[float, float]]
    """(step, value) pairs."""


def find_worst_errors(pairs: pd.DataFrame, probabilities: pd.Series) -> list[dict[str, Any]]:
    """Return the contexts with the most confident wrong sense, at most one for each lemma."""
    ranked = pairs.assign(probability=probabilities).sort_values("probability", ascending=False, kind="stable")
    predicted, gold = ranked.drop_duplicates("context_id"), ranked[ranked["label"]].drop_duplicates("context_id")
    errors = predicted[
        ~predicted["label"] & compute_membership_mask(predicted["context_id"], gold["context_id"])
    ].drop_duplicates("lemma")
    worst = errors.head(_MAX_ERROR_COUNT).merge(gold, on="context_id", suffixes=("", "_true"))
    return [{str(name): value for name, value in row.items()} for row in worst.to_dict("records")]


def build_learning_curves(training: dict[str, Any]) -> list[LearningCurve]:
    """Return the loss curve and the dev score curve from `training`, the details of a model's manifest."""
    losses = np.array(training["losses"])
    bins = np.array_split(np.arange(len(losses)), min(_MAX_CURVE_POINTS, max(1, len(losses) // 5)))
    curves = [LearningCurve("Training loss", [(int(steps[-1]) + 1, float(losses[steps].mean())) for steps in bins])]
    if "dev_score_before" in training:
        dev_points = [(evaluation["step"], evaluation["score"]) for evaluation in training["checks"]]
        return [
            *curves,
            LearningCurve("Dev score, from the untrained backbone", [(0, training["dev_score_before"]), *dev_points]),
        ]
    before, after = (training["dev_sense_accuracy"][name] for name in ("before", "after"))
    if before is not None:
        dev_points = [(evaluation["step"], evaluation["score"]) for evaluation in training.get("checks", ())] or [
            (len(losses), after)
        ]
        curves.append(LearningCurve("Dev sense accuracy, from the untrained backbone", [(0, before), *dev_points]))
    return curves


def render_gloss_report(
    metrics: Metrics,
    facts: dict[str, str],
    notes: list[str],
    *,
    curves: list[LearningCurve],
    errors: list[dict[str, Any]],
    right_to_left: bool,
) -> str:
    score_tables = [tables.build_all_words_table(metrics["all_words"])] if "all_words" in metrics else []
    score_tables += [tables.build_subset_table(name, subset) for name, subset in metrics["subsets"].items()]
    return _render_page(
        title="Scores on the test set",
        facts=facts,
        notes=notes,
        warnings=tables.get_warnings(metrics),
        tables=[*score_tables, tables.build_gain_table(metrics), *tables.build_breakdown_tables(metrics)],
        model={"confusion": metrics["confusion"], "curves": curves, "errors": errors},
        direction="rtl" if right_to_left else "ltr",
    )


def render_wic_report(
    metrics: Metrics,
    facts: dict[str, str],
    notes: list[str],
    *,
    curves: list[LearningCurve],
    errors: list[dict[str, Any]],
) -> str:
    return _render_page(
        title="Scores on the test set",
        task="wic",
        facts=facts,
        notes=notes,
        warnings=tables.get_warnings(metrics),
        tables=tables.build_wic_tables(metrics),
        model={"confusion": metrics["confusion"], "curves": curves, "errors": errors} if metrics["subsets"] else None,
    )


def render_comparison_report(systems: list[SystemComparison], facts: dict[str, str], notes: list[str]) -> str:
    score_tables, warnings = tables.build_comparison_tables(systems), tables.get_comparison_warnings(systems)
    return _render_page(
        title="Models on the test set",
        task=systems[0]["task"],
        facts=facts,
        notes=notes,
        warnings=warnings,
        tables=score_tables,
        model=None,
    )


def _sanitise_value(value: object) -> object:
    """Replace control characters, which autoescaping leaves. A macro's output is `Markup`, not plain `str`."""
    return replace_control_characters(value) if type(value) is str else value


def _render_page(task: str = "gloss", **values: Any) -> str:
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, finalize=_sanitise_value
    )
    return environment.from_string(source).render(task=task, **values)
