"""The protocol of a task type, and the records that its methods take and return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from wsd_core.models.backbone import Backbone
from wsd_core.progress import ProgressCallback
from wsd_core.scoring.evaluate import Metrics
from wsd_core.settings import ParaphraseSettings, TrainSettings
lazy from wsd_core.models.pair_model import PairModel
lazy from wsd_core.models.training import Task
lazy from wsd_core.review.forms import mark_target
lazy from wsd_core.scoring.report import LearningCurve
lazy from wsd_core.translate.round_trip import TextsByDirection

EMPTY_DEV_MESSAGE = "The dev set is empty, and the threshold is chosen on it. Raise split.dev, or add entries."
_MAX_DISPLAY_LENGTH = 160

# `dataclass` evaluates annotations, which would run the lazy imports. It does not evaluate an alias.
type _Model = PairModel
type _Task = Task[Any]
type _Curves = list[LearningCurve]
type TableReader = Callable[[str, list[str] | None], pd.DataFrame]
"""Return a dataset's table by name, such as "train", with the given columns or all."""
type ProgressFactory = Callable[[str], ProgressCallback]
"""Return a progress callback for a unit of work, such as "dev pairs"."""


@dataclass(frozen=True, kw_only=True)
class PreparedTraining:
    model: _Model
    task: _Task
    training_texts: pd.DataFrame
    """Hashes of the training contexts, for counting leaks when the model is scored on another dataset."""
    baseline_threshold: float
    """The untrained backbone's threshold, chosen on dev."""
    get_details: Callable[[float], dict[str, Any]]
    """Return this task type's fields of the model's manifest, given the best dev score."""


@dataclass(frozen=True, kw_only=True)
class ScoringInputs:
    model_directory: Path
    model_language: str
    model_settings: Mapping[str, Any]
    training_texts: pd.DataFrame
    learning_curves: _Curves
    backbone: Backbone
    baseline_threshold: float
    read_table: TableReader
    test: pd.DataFrame
    language: str
    counts: Mapping[str, int]
    is_corpus: bool
    facts: dict[str, str]
    """The rows at the top of the report."""
    notes: list[str]
    device: str
    create_progress: ProgressFactory


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    metrics: Metrics
    predictions: pd.DataFrame
    outcomes: pd.DataFrame | None
    """None if the test set has no gold labels."""
    text_files: dict[str, str]
    """The report and the answers in a benchmark's format, by file name."""


class TaskType(Protocol):
    name: str
    title: str
    label_meaning: str
    """Completes the data card's sentence "A pair's `label` is true if its ..."."""
    source_heading: str
    display_columns: list[str]
    context_columns: list[str]
    """Pairs that agree in these columns share their first context and its target."""
    reject_columns: list[str]
    """A reject's id, its reference in the source, and its texts."""
    exclusive_settings: tuple[str, ...]
    """The fields of `TrainSettings` that only this task type reads."""

    def format_pair(self, pair: Any) -> tuple[str, str]:
        """Return the two halves of `pair`, a row with `display_columns`, for display."""

    def read_prediction_rows(
        self, path: Path, language: str, columns: Mapping[str, str] | None, sheet: str | None
    ) -> list[Any]:
        """Return the rows of a user's table, as the input of prediction."""

    def select_paraphrase_texts(self, read_table: TableReader, settings: ParaphraseSettings) -> TextsByDirection:
        """Return the dataset's texts that paraphrasing translates. `settings.language` must be set."""

    def prepare_training(
        self,
        read_table: TableReader,
        language: str,
        backbone: Backbone,
        settings: TrainSettings,
        create_progress: ProgressFactory,
    ) -> PreparedTraining:
        """Create a model and its training task. Raise InputError if the dataset or the backbone cannot be used."""

    def evaluate_model(self, inputs: ScoringInputs) -> Evaluation:
        """Score a model and its baselines on `inputs.test`, which is not empty."""


def truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_DISPLAY_LENGTH else text[:_MAX_DISPLAY_LENGTH] + "…"


def format_context(context: str, start: int, end: int) -> str:
    """Return an excerpt of `context` with its target between double brackets."""
    first = max(0, start - _MAX_DISPLAY_LENGTH // 2)
    excerpt = truncate_text(str(mark_target(context[first:], start - first, end - first)))
    return f"…{excerpt}" if first else excerpt


def format_lemma(pair: Any) -> str:
    return f"{pair.lemma} ({pair.pos})" if pair.pos else pair.lemma
