"""Load pretrained models from the Hugging Face hub or a directory. No code that comes with a model runs."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wsd_core.errors import InputError
from wsd_core.models.hub import silence_transformers, wrap_load_errors


@dataclass(frozen=True)
class Backbone:
    name: str
    """A hub name or a directory."""
    commit: str | None = None
    """The hub commit, or None for a directory."""


def resolve_backbone(name: str, setting: str = "train.backbone") -> Backbone:
    """Pin a hub `name` to its latest commit or, when offline, to the cached commit. Errors name `setting`."""
    if Path(name).is_dir():
        return Backbone(name)
    if Path(name).is_absolute():
        raise InputError(f"The model's directory {name} does not exist.")
    from huggingface_hub import hf_hub_download

    with wrap_load_errors(name, setting):
        return Backbone(name, Path(hf_hub_download(name, "config.json")).parent.name)


def load_backbone(source: Backbone, *, classifier: bool = False, layers: int = 0) -> tuple[Any, Any]:
    """Return the encoder, or a true/false classifier on top of it, and the tokenizer.

    A positive `layers` keeps only that many of the lowest layers.
    """
    from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

    with wrap_load_errors(source.name), silence_transformers():
        config = AutoConfig.from_pretrained(source.name, **_get_hub_options(source))
        if layers and layers < config.num_hidden_layers:
            config.num_hidden_layers = layers
        if classifier:
            config.id2label, config.label2id = {0: "false", 1: "true"}, {"false": 0, "true": 1}
            config.problem_type = None
    auto_class = AutoModelForSequenceClassification if classifier else AutoModel
    model, tokenizer = _load_pretrained(auto_class, source, "train.backbone", config=config)
    if classifier and getattr(model.config, "pad_token_id", None) is None:
        model.config.pad_token_id = tokenizer.pad_token_id
    return model, tokenizer


def load_generator(source: Backbone, setting: str) -> tuple[Any, Any]:
    """Return a sequence-to-sequence model and its tokenizer. Errors name `setting`."""
    from transformers import AutoModelForSeq2SeqLM

    return _load_pretrained(AutoModelForSeq2SeqLM, source, setting)


def _load_pretrained(auto_class: Any, source: Backbone, setting: str, **options: Any) -> tuple[Any, Any]:
    from transformers import AutoTokenizer

    # A classifier for other labels is replaced. `_require_weights` refuses any other mismatch.
    options |= {"dtype": "float32", "weights_only": True, "ignore_mismatched_sizes": True, "output_loading_info": True}
    with wrap_load_errors(source.name, setting), silence_transformers():
        try:
            model, loading_info = auto_class.from_pretrained(source.name, **options, **_get_hub_options(source))
        except pickle.UnpicklingError:
            model, loading_info = _load_legacy_checkpoint(auto_class, source, options)
        _require_weights(model, loading_info, source.name)
        return model, AutoTokenizer.from_pretrained(source.name, **_get_hub_options(source))


def _load_legacy_checkpoint(auto_class: Any, source: Backbone, options: dict[str, Any]) -> Any:
    import torch
    from transformers import AutoConfig
    from transformers.utils import WEIGHTS_NAME
    from transformers.utils.hub import cached_file

    from wsd_core.models.legacy_weights import read_legacy_weights

    try:
        weights = read_legacy_weights(Path(str(cached_file(source.name, WEIGHTS_NAME, revision=source.commit))))
    except pickle.UnpicklingError as error:
        raise InputError(
            f"The .bin weights of {source.name} are damaged, or contain objects other than tensors. "
            "Loading such objects could run code, so the model is refused."
        ) from error
    config = options.get("config") or AutoConfig.from_pretrained(source.name, **_get_hub_options(source))
    with torch.device("meta"):
        model_class = type(auto_class.from_config(config))
    return model_class.from_pretrained(None, state_dict=weights, **options | {"config": config})


def _get_hub_options(source: Backbone) -> dict[str, Any]:
    return {"revision": source.commit or "main", "trust_remote_code": False}


def _require_weights(model: Any, loading_info: dict[str, Any], name: str) -> None:
    """Raise InputError if transformers initialised any weight at random, other than those of a head or a pooler."""
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    random_keys = {*loading_info["missing_keys"], *(key for key, *_ in loading_info["mismatched_keys"])}
    if keys := sorted(key for key in random_keys if key.startswith(prefix) and "pooler" not in key):
        raise InputError(
            f"The checkpoint of {name} lacks {len(keys):,} weights of the model that its config.json describes, or has "
            f"them in another shape, such as {keys[0]}. They would be random. Use a complete checkpoint."
        )
