"""Pydantic's validation errors for a recipe, as messages that name the TOML key and suggest a correction."""

from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from typing import get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from flows.recipes.schema import Recipe


def describe_validation_error(error: ValidationError) -> str:
    """Return one message for all of the failures in `error`, without the duplicates that a grid of trainings causes."""
    return " ".join(dict.fromkeys(map(_describe_failure, error.errors())))


def suggest_correction(name: str, valid_names: list[str]) -> str:
    """Return a sentence with the closest of `valid_names`, or with all if none is close. Sections are ignored."""
    names_by_last_part = {valid_name.rpartition(".")[2]: valid_name for valid_name in valid_names}
    matches = get_close_matches(name.rpartition(".")[2].lower(), names_by_last_part, n=1)
    return f"Did you mean {names_by_last_part[matches[0]]}?" if matches else f"Choose from: {', '.join(valid_names)}."


def _describe_failure(failure: ErrorDetails) -> str:
    key = ".".join(part for part in failure["loc"] if isinstance(part, str))
    match failure["type"]:
        case "extra_forbidden" | "unexpected_keyword_argument":
            return f"unknown key {key}. {_suggest_key(key)}"
        case "missing":
            return f"[{key}] is missing."
        case "dataclass_type" | "list_type":
            return f"{key} is a section, [{key}], and takes no value of its own."
        case "value_error":
            return f"[{key}] {failure['ctx']['error']}."
    return f"{key} is {failure['input']!r}. {failure['msg']}."


def _suggest_key(unknown_key: str) -> str:
    """Suggest the keys of the same name in other sections, or else the closest key in the same section."""
    section, _, name = unknown_key.rpartition(".")
    valid_keys = _list_valid_keys()
    if same_name_keys := [key for key in valid_keys if key.rpartition(".")[2] == name]:
        return f"Did you mean {' or '.join(same_name_keys)}?"
    return suggest_correction(unknown_key, [key for key in valid_keys if key.rpartition(".")[0] == section])


def _list_valid_keys() -> list[str]:
    keys = []
    for name, field in Recipe.model_fields.items():
        section, section_class = field.alias or name, (get_args(field.annotation) or [field.annotation])[0]
        keys.append(section)
        if is_dataclass(section_class):
            keys += [f"{section}.{setting.name}" for setting in fields(section_class)]
    return keys
