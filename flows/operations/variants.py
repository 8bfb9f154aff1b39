"""Stable names for different datasets whose recipes have one name, such as two sheets of one workbook."""

import json
import re
from typing import Any

from flows.recipes.names import BUNDLED_RECIPES
from storage.credentials import has_hidden_query, strip_credentials
from storage.output import Output
from wsd_core.hashing import compute_content_id

_SELECTING_SETTINGS = ("path", "sheet", "lexicon", "languages", "split", "columns")


def get_selection(recipe: str, output: Output) -> list[dict[str, Any]]:
    """Return, for each source behind `output`, the command-line settings that chose what was read from it.

    A TOML recipe has none: it states its sources itself, so a change to them is a new version of the same dataset.
    """
    if recipe in BUNDLED_RECIPES or recipe.lower().endswith(".toml"):
        return []
    selection = []
    for spec in (*output.manifest.earlier_steps, output.manifest.spec):
        if "path" in spec.settings:
            settings = {name: spec.settings[name] for name in _SELECTING_SETTINGS if spec.settings.get(name)}
            # A URL's query may select the file, but must not be hashed. The file's content hash replaces it.
            content = spec.inputs if has_hidden_query(recipe) else None
            selection.append(settings | {"language": output.manifest.language, "content": content})
    return selection


def get_variant_name(name: str, recipe: str, output: Output) -> str:
    """Return `name` with a suffix that identifies the recipe's location and selection: `book.xlsx-Verbs-3f2a1c9b`."""
    selection = get_selection(recipe, output)
    labels = [source[key] for source in selection[:1] for key in ("sheet", "lexicon") if key in source]
    suffix = compute_content_id(strip_credentials(recipe), json.dumps(selection, sort_keys=True))[:8]
    return "-".join([name, *(re.sub(r"\W+", "_", label)[:30] for label in labels), suffix])
