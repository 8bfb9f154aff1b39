"""Read a recipe, apply its overrides and validate the result."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from flows.recipes.error_messages import describe_validation_error, suggest_correction
from flows.recipes.names import BUNDLED_RECIPES, is_recipe
from flows.recipes.overrides import apply_override
from flows.recipes.paths import resolve_setting_path
from flows.recipes.schema import Recipe
from flows.recipes.toml_values import parse_toml
from storage.credentials import contains_credential, hide_credentials
from storage.files import get_filesystem, require_content, resolve_location, wrap_read_errors
from wsd_core.errors import InputError
from wsd_core.settings import ParaphraseSettings


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """Return the recipe `name`: a bundled name, a TOML file, or a lexicon file, which gets the default settings."""
    name = hide_credentials(name)
    origin = f"{name} and its options" if overrides else name
    return _validate_recipe(_read_recipe_values(name), overrides, origin)


def load_paraphrase_settings(overrides: Sequence[str], section: dict[str, Any] | None = None) -> ParaphraseSettings:
    """Return the values of a `[paraphrase]` section with `overrides` applied, which must all belong to it."""
    if isinstance(overrides, str | dict):
        raise InputError(f'overrides takes a list, such as ["paraphrase.via=fr"], not a {type(overrides).__name__}.')
    for override in overrides:
        if not override.strip().startswith("paraphrase."):
            key = override.partition("=")[0]
            raise InputError(f"Only the settings of [paraphrase] apply here, so {key} would change nothing.")
    values = {"source": [{"format": "wordnet"}], "paraphrase": dict(section or {})}
    return _validate_recipe(values, overrides, "the options").paraphrase or ParaphraseSettings()


def _read_recipe_values(name: str) -> dict[str, Any]:
    """Return the parsed TOML of the recipe `name`, with its paths resolved against the file's directory."""
    location = str(BUNDLED_RECIPES.get(name) or resolve_location(name))
    if not Path(location).suffix and not is_recipe(location):
        suggestion = suggest_correction(name, list(BUNDLED_RECIPES))
        raise InputError(f"{name!r} is not a bundled recipe, a .toml recipe or a lexicon file. {suggestion}")
    if not location.lower().endswith(".toml"):
        return {"source": [{"path": location}]}
    require_content(location)
    fs, path = get_filesystem(location)
    with wrap_read_errors(location):
        content = fs.cat_file(path)
    try:
        values = parse_toml(content.decode("utf-8-sig"), name)
    except ValueError as error:
        raise InputError(f"Cannot read {name} as a TOML file in UTF-8: {error}.") from error
    if isinstance(values.get("source"), dict):
        values["source"] = [values["source"]]
    directory = location.rpartition("/")[0] or "/"
    for section, tables in values.items():
        for table in tables if isinstance(tables, list) else [tables]:
            if isinstance(table, dict):
                for key, value in table.items():
                    table[key] = resolve_setting_path(f"{section}.{key}", value, directory)
    return values


def _validate_recipe(values: dict[str, Any], overrides: Sequence[str], origin: str) -> Recipe:
    """Apply `overrides` to `values` and validate them. An error message names `origin`."""
    for override in overrides:
        apply_override(override, values)
    _reject_stored_credentials("", values)
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        raise InputError(f"In {origin}: {describe_validation_error(error)}") from error


def _reject_stored_credentials(key: str, value: Any) -> None:
    """Raise InputError for a credential in a setting that is stored as written, such as `source.licence`.

    ParaphraseSettings has a stricter check for its endpoint.
    """
    if isinstance(value, dict):
        for name, item in value.items():
            _reject_stored_credentials(f"{key}.{name}".lstrip("."), item)
    elif isinstance(value, list):
        for item in value:
            _reject_stored_credentials(key, item)
    elif isinstance(value, str) and key != "paraphrase.endpoint" and contains_credential(value):
        raise InputError(f"{key} has a URL with a password or token, and its value would be stored. Remove them.")
