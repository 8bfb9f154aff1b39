"""The steps `score` and `score_wic`, which share one implementation."""

import json
from functools import partial
from pathlib import Path

from storage import schemas
from storage.details import ScoresDetails
from storage.files import open_local_copy
from storage.manifest import OutputMetadata
from storage.output import DatasetOutput, ModelOutput, ScoresOutput
from storage.scores import get_backbone
from storage.tables import read_table, write_table
from tasks.step import StepContext, create_spec, define_task, get_versions
from wsd_core.errors import InputError
from wsd_core.scoring.report import build_learning_curves
from wsd_core.task_types import GLOSS, WIC
from wsd_core.task_types.base import ScoringInputs

_STEP_NAMES = {GLOSS: "score", WIC: "score_wic"}


def score_model(context: StepContext, model: ModelOutput, dataset: DatasetOutput, device: str = "auto") -> ScoresOutput:
    return _TASKS[model.task_type](context, model, dataset, device)


def _score_model(context: StepContext, model: ModelOutput, dataset: DatasetOutput, device: str) -> ScoresOutput:
    """Score a model and its baselines on a dataset's test set."""

    def write_scores(directory: Path) -> OutputMetadata:
        if (test := read_table(dataset, "test")).empty:
            raise InputError(
                "The test set is empty, so there is nothing to score. Raise split.test, add entries, or score the "
                "model on other data."
            )
        backbone, training = get_backbone(model), model.details
        method = {"method": training.method} if training.method else {}
        settings = {"backbone": backbone.name, **model.manifest.settings, **method}
        with open_local_copy(model.folder) as model_directory:
            inputs = ScoringInputs(
                model_directory=model_directory,
                model_language=model.manifest.language,
                model_settings=settings,
                training_texts=read_table(model, "training_texts"),
                learning_curves=build_learning_curves(model.manifest.details),
                backbone=backbone,
                baseline_threshold=training.backbone.threshold,
                read_table=partial(read_table, dataset),
                test=test,
                language=dataset.manifest.language,
                counts=dataset.manifest.counts,
                is_corpus=dataset.details.split == "corpus",
                facts=dataset.report_facts | {"Backbone": backbone.name},
                notes=dataset.source_notes,
                device=device,
                create_progress=partial(context.progress.create_callback, "score"),
            )
            evaluation = model.task_type.evaluate_model(inputs)
        write_table(evaluation.predictions, schemas.PREDICTIONS, directory, "predictions")
        if evaluation.outcomes is not None:
            write_table(evaluation.outcomes, schemas.OUTCOMES, directory, "outcomes")
        for name, text in (evaluation.text_files | {"metrics.json": json.dumps(evaluation.metrics, indent=2)}).items():
            (directory / name).write_text(text, encoding="utf-8")
        details = ScoresDetails(task=training.task, metrics=evaluation.metrics, model=settings)
        return dataset.derive_metadata({"pairs": len(test)}, details)

    digests, versions = {"model": model.digest, "dataset": dataset.digest}, get_versions("torch", "transformers")
    spec = create_spec(_STEP_NAMES[model.task_type], __name__, digests, versions=versions)
    return context.get_or_compute_output(spec, write_scores, ScoresOutput)


_TASKS = {task_type: define_task(name)(_score_model) for task_type, name in _STEP_NAMES.items()}
