"""Create or load a model of any architecture."""

from pathlib import Path

import torch

from wsd_core.errors import InputError
from wsd_core.models import backbone
from wsd_core.models.backbone import Backbone
from wsd_core.models.bi_encoder import BiEncoder
from wsd_core.models.compatibility import require_forward_pass, require_usable_backbone
from wsd_core.models.cosine import CosineModel
from wsd_core.models.cross_encoder import CrossEncoder
from wsd_core.models.device import choose_device
from wsd_core.models.gloss_model import GlossModel
from wsd_core.models.lotus import LotusModel
from wsd_core.models.normalisation import choose_normalisation
from wsd_core.models.pair_model import PairModel, read_config
from wsd_core.settings import TrainSettings


def create_gloss_model(source: Backbone, settings: TrainSettings, language: str = "") -> GlossModel:
    model_class = CrossEncoder if settings.architecture == CrossEncoder.ARCHITECTURE else BiEncoder
    return _create_model(model_class, source, settings, language)


def create_wic_model(source: Backbone, settings: TrainSettings, language: str = "") -> PairModel:
    model_class = CosineModel if settings.method in (None, "cosine") else LotusModel
    return _create_model(model_class, source, settings, language)


def load_model(folder: Path | str, device: str = "auto") -> GlossModel:
    """Load the bi-encoder or cross-encoder in the directory `folder` onto `device`: "auto", "cpu" or "cuda"."""
    model_classes: list[type[GlossModel]] = [BiEncoder, CrossEncoder]
    return _load_architecture(folder, model_classes, device)


def load_wic_model(directory: Path | str, device: str = "auto") -> PairModel:
    model_classes: list[type[PairModel]] = [CosineModel, LotusModel]
    return _load_architecture(directory, model_classes, device)


def _create_model[Model: PairModel](
    model_class: type[Model], source: Backbone, settings: TrainSettings, language: str
) -> Model:
    device = choose_device(settings.device)
    torch.manual_seed(settings.seed)
    transformer, tokenizer = backbone.load_backbone(
        source, classifier=model_class.IS_CLASSIFIER, layers=settings.kept_layers
    )
    require_usable_backbone(transformer, tokenizer, source.name, classifier=model_class.IS_CLASSIFIER)
    template = {
        "max_tokens": settings.token_limit,
        "normalisation": choose_normalisation(language),
        "kept_layers": settings.kept_layers,
        "bf16": settings.bf16,
    }
    model = model_class.create(transformer, tokenizer, settings, template).to(device)
    require_forward_pass(model, source.name)
    # RoBERTa reserves two position embeddings.
    position_count = getattr(model.network.model.config, "max_position_embeddings", 0)
    if 0 < position_count < 512 and settings.token_limit * model.MAX_TEXTS_PER_INPUT > position_count - 2:
        max_tokens = (position_count - 2) // model.MAX_TEXTS_PER_INPUT
        raise InputError(f"{source.name} has {position_count} positions. Set train.max_tokens to {max_tokens} or less.")
    model.network.batch_tokens_override = settings.batch_tokens
    # Word embeddings are most of a multilingual model's parameters, and updating them would dominate CPU time.
    if model.network.device.type == "cpu" or settings.trained_layers:
        model.network.freeze_parameters(settings.trained_layers)
    return model


def _load_architecture[Model: PairModel](directory: Path | str, model_classes: list[type[Model]], device: str) -> Model:
    architecture = read_config(directory)["architecture"]
    for model_class in model_classes:
        if architecture == model_class.ARCHITECTURE:
            return model_class.load(directory).to(choose_device(device))
    raise InputError(
        f"{directory} contains a model with architecture={architecture!r}. load_model loads gloss models, and "
        "load_wic_model word-in-context models. Any other architecture requires a newer glossflow."
    )
