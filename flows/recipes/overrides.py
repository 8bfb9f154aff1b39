"""Overrides: the strings `section.key=value` that change a recipe's settings, as given to `--set`."""

from collections.abc import Sequence
from typing import Any

from flows.recipes.paths import resolve_setting_path
from flows.recipes.schema import GRID_SETTINGS
from flows.recipes.toml_values import MAX_NESTING_DEPTH, format_toml_value, parse_toml
from wsd_core.errors import InputError

_COMMA_SEPARATED_KEYS = ("train.seed", "train.signal", "train.method", "wic.also")
_LIST_SETTINGS = (*GRID_SETTINGS, "via", "also")


def apply_override(override: str, values: dict[str, Any]) -> None:
    """Set the key of `override` in a recipe's parsed TOML `values`, in place."""
    key, value = _parse_override(override)
    *parents, name = key.split(".")
    table = values
    if parents[:1] == ["source"]:
        table, parents = _select_source_table(key, values), [part for part in parents[1:] if not part.isdigit()]
    for parent in parents:
        if not isinstance(table.get(parent), dict):
            table[parent] = {}
        table = table[parent]
    table[name] = _resolve_nested_paths(key, value)


def resolve_override_paths(overrides: Sequence[str]) -> list[str]:
    """Return `overrides` with absolute paths, and with a placeholder for each credential of a URL."""

    def resolve_override(override: str) -> str:
        key, value = _parse_override(override)
        resolved = _resolve_nested_paths(key, value)
        return override if resolved == value else f"{key}={format_toml_value(resolved)}"

    return list(map(resolve_override, overrides))


def _parse_override(override: str) -> tuple[str, Any]:
    """Return the key and the value of `override`. A value that is not valid TOML is a string or a list of strings."""
    key, separator, text = (part.strip() for part in override.partition("="))
    if not (key and separator):
        raise InputError(f"--set takes section.key=value, such as split.seed=1, not {override!r}.")
    if key.count(".") > MAX_NESTING_DEPTH:
        raise InputError(f"A key of --set has more than {MAX_NESTING_DEPTH} dots, which is the limit.")
    try:
        return key, parse_toml(f"value = {text}", f"--set {key}")["value"]
    except ValueError:
        is_bracketed_list = key.rpartition(".")[2] in _LIST_SETTINGS and text.startswith("[") and text.endswith("]")
        if is_bracketed_list or ("," in text and key in _COMMA_SEPARATED_KEYS):
            return key, [item.strip() for item in text.strip("[]").split(",")]
        return key, text


def _resolve_nested_paths(key: str, value: Any) -> Any:
    """Resolve the paths in the value of the override `key`, which may be a table or a list of tables."""
    if isinstance(value, dict):
        return {name: _resolve_nested_paths(f"{key}.{name}", item) for name, item in value.items()}
    if isinstance(value, list):
        return [_resolve_nested_paths(key, item) for item in value]
    return resolve_setting_path(f"{key.partition('.')[0]}.{key.rpartition('.')[2]}", value, None)


def _select_source_table(key: str, values: dict[str, Any]) -> Any:
    """Return the source that a `key` such as source.path or source.2.path addresses. The next number appends one."""
    if not isinstance(values.get("source"), list) or not all(isinstance(table, dict) for table in values["source"]):
        values["source"] = [{}]
    sources, number = values["source"], key.split(".")[1]
    if not number.isdigit() and len(sources) == 1:
        return sources[0]
    if number == str(len(sources) + 1) and key.endswith((".path", ".format")):
        sources.append({})
    if not (number.isdecimal() and 1 <= int(number) <= len(sources)):
        example = f"source.{len(sources)}.{key.split('.', 2 if number.isdigit() else 1)[-1]}"
        raise InputError(f"The recipe has {len(sources)} sources. Name one by its number, as in --set {example}=...")
    return sources[int(number) - 1]
