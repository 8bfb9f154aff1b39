"""Parse and format the TOML of recipes and of `--set` values."""

import json
import tomllib
from contextlib import suppress
from typing import Any

from wsd_core.errors import InputError

MAX_NESTING_DEPTH = 16


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    """Parse `text`. Nesting past MAX_NESTING_DEPTH raises an InputError that names `origin`."""
    with suppress(RecursionError):
        values = tomllib.loads(text)
        level: list[Any] = [values]
        for _ in range(MAX_NESTING_DEPTH + 1):
            level = [child for parent in level for child in _list_children(parent)]
        if not level:
            return values
    raise InputError(f"{origin} nests arrays or tables more than {MAX_NESTING_DEPTH} levels deep, which is the limit.")


def format_toml_value(value: Any) -> str:
    """Return `value` as one line of TOML, with inline tables for dictionaries."""
    if isinstance(value, dict):
        items = (f"{format_toml_value(key)} = {format_toml_value(item)}" for key, item in value.items())
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(format_toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _list_children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []
