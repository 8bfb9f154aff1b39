"""Resolution of the settings whose values are paths or URLs."""

from pathlib import Path
from typing import Any

from flows.recipes.names import BUNDLED_RECIPES
from storage.credentials import has_placeholder, hide_credentials
from storage.files import resolve_location
from wsd_core.errors import InputError

_MODEL_KEYS = ("train.backbone", "paraphrase.model")
_PATH_KEYS = ("source.path", "source.gold", "align.database", "train.word_vectors", "wic.also", *_MODEL_KEYS)


def resolve_setting_path(key: str, value: Any, base_directory: str | None) -> Any:
    """Return `value` as an absolute path if the setting `key` holds a path, and unchanged otherwise.

    A relative path starts at `base_directory`, or at the working directory if that is None.
    """
    if key in ("train.backbone", "wic.also") and isinstance(value, list):
        return [resolve_setting_path(key, item, base_directory) for item in value]
    if not (key in _PATH_KEYS and isinstance(value, str) and value) or (key == "wic.also" and value in BUNDLED_RECIPES):
        return value
    if key in _MODEL_KEYS and has_placeholder(hide_credentials(value)):
        raise InputError(f"{key} takes a hub name or a directory, not a URL. For a private model, set HF_TOKEN.")
    path = resolve_location(value, base_directory)
    is_hub_name = key in _MODEL_KEYS and not (Path(path).is_dir() or value.startswith((".", "/", "~")))
    return value if is_hub_name else path
