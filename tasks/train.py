"""The step `train`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from storage import schemas
from storage.checkpoints import Checkpoint
from storage.details import BackboneRecord, DevEvaluationRecord, ModelDetails
from storage.files import MODEL_CARD, compute_digest
from storage.manifest import OutputMetadata, StepSpec
from storage.output import DatasetOutput, ModelOutput
from storage.tables import copy_table, read_table, write_table
from tasks.run_logging import log_message
from tasks.step import StepContext, define_task, get_versions
from wsd_core.hashing import compute_content_id
from wsd_core.models.backbone import Backbone, resolve_backbone
from wsd_core.models.card import render_model_card
from wsd_core.models.version import TRAINING_VERSION
from wsd_core.settings import TrainSettings
from wsd_core.task_types import WIC
lazy from wsd_core.models.training import train

NAME = "train"


@define_task(NAME)
def train_model(context: StepContext, dataset: DatasetOutput, settings: TrainSettings) -> ModelOutput:
    """Fine-tune a backbone on a dataset, resuming from a checkpoint if there is one."""
    backbone, language = resolve_backbone(settings.backbone), dataset.manifest.language
    credits = [
        f"{source.name}, licence: {source.licence}. {source.note}".strip() for source in dataset.manifest.sources
    ]
    inherited_details = _get_inherited_details(dataset)
    spec = _create_training_spec(dataset, backbone, settings, compute_content_id(*credits, language, inherited_details))
    checkpoint, create_progress = Checkpoint(context.workspace, spec), partial(context.progress.create_callback, NAME)

    def log_training_message(message: str) -> None:
        log_message(f"{NAME}: {message}")

    def write_model(directory: Path) -> OutputMetadata:
        log_training_message(
            f"loading {backbone.name}" + (", which is downloaded on first use" if backbone.commit else "")
        )
        prepared = dataset.task_type.prepare_training(
            partial(read_table, dataset), language, backbone, settings, create_progress
        )
        model, network = prepared.model, prepared.model.network
        device = network.device.type + (", in bf16" if network.uses_bf16 else "")
        log_training_message(f"{settings.get_total_steps(prepared.task.steps_per_epoch):,} steps on {device}")
        state = train(model, prepared.task, settings, create_progress("steps"), checkpoint, log_training_message)

        model.save(directory)
        write_table(prepared.training_texts, schemas.TRAINING_TEXTS, directory, "training_texts")
        if "senses.parquet" in dataset.manifest.files:
            copy_table(dataset, "senses", directory)
        card = render_model_card(backbone, settings, model.ARCHITECTURE, state.best_evaluation.step, language, credits)
        (directory / MODEL_CARD).write_text(card, encoding="utf-8")
        details = ModelDetails(
            **inherited_details,
            **prepared.get_details(state.best_evaluation.score),
            backbone=BackboneRecord(**asdict(backbone), threshold=prepared.baseline_threshold),
            device=network.device.type,
            bf16=network.uses_bf16,
            best=DevEvaluationRecord(**state.best_evaluation._asdict()),
            checks=[DevEvaluationRecord(**evaluation._asdict()) for evaluation in state.evaluations],
            losses=state.losses,
        )
        return dataset.derive_metadata({"steps": len(state.losses)}, details, seed=settings.seed)

    output = context.get_or_compute_output(spec, write_model, ModelOutput)
    if not output.cached:  # Otherwise a checkpoint belongs to a run that is refreshing this model.
        checkpoint.delete_file()
    return output


def _get_inherited_details(dataset: DatasetOutput) -> dict[str, Any]:
    """Return what prediction must know of the dataset: how its targets were found, or how it was paraphrased."""
    details = dataset.details
    if dataset.task_type is WIC:
        return {"task": details.task, "paraphrase": details.paraphrase and details.paraphrase.settings}
    return {"lemmatiser": details.lemmatiser}


def _create_training_spec(
    dataset: DatasetOutput, backbone: Backbone, settings: TrainSettings, credits_digest: str
) -> StepSpec:
    """The key has the rows and not the dataset's own key, so a rebuild that gives the same rows trains nothing."""
    training_files = sorted(dataset.manifest.files.keys() - {"test.parquet", "rejects.parquet"})
    inputs = {
        "pairs": dataset.compute_file_digest(*training_files),
        "credits": credits_digest,
        "backbone": backbone.commit or compute_digest(Path(backbone.name)),
    }
    key_fields = settings.get_cache_key_fields()
    if not backbone.commit:  # A directory is identified by its content.
        del key_fields["backbone"]
    if word_vectors := key_fields["word_vectors"]:
        inputs["word_vectors"], key_fields["word_vectors"] = compute_digest(Path(word_vectors)), Path(word_vectors).name
    versions = get_versions("torch", "transformers")
    return StepSpec(step=NAME, inputs=inputs, settings=key_fields, code=str(TRAINING_VERSION), versions=versions)
