"""Read what scoring needs from earlier outputs: the scores to compare, and the backbone behind a model."""

from pathlib import Path

from storage.files import compute_digest
from storage.output import ModelOutput, ScoresOutput
from storage.tables import read_table
from wsd_core.errors import InputError
from wsd_core.models.backbone import Backbone
from wsd_core.scoring.comparison import ScoredRun


def read_scored(scores: ScoresOutput, labels: dict[str, str]) -> ScoredRun:
    """`labels` identify the system in a comparison's tables."""
    if not scores.details.metrics["subsets"]:
        raise InputError(f"{scores.folder} has answers but no scores, since its test set had no gold labels.")
    if "outcomes.parquet" not in scores.manifest.files:
        raise InputError(f"{scores.folder} has no outcomes.parquet. Run glossflow score on its model again.")
    return ScoredRun(labels, scores.details.metrics, read_table(scores, "outcomes"))


def get_backbone(model: ModelOutput) -> Backbone:
    """Return the backbone that `model` was trained from. Raise InputError if it is a directory that has changed."""
    backbone = Backbone(model.details.backbone.name, model.details.backbone.commit)
    path = Path(backbone.name)
    if not backbone.commit and not (path.is_dir() and compute_digest(path) == model.manifest.inputs["backbone"]):
        raise InputError(
            f"The model is scored beside its backbone, and {path} is gone or has changed since training. "
            "Put it back, or train again with --refresh."
        )
    return backbone
