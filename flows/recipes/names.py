"""The bundled recipes, and the names by which users, runs and deployments refer to a recipe."""

import re
from pathlib import Path

from storage.credentials import strip_credentials
from storage.files import exists, get_filesystem, resolve_location

DEFAULT_RECIPE = "arabic"
BUNDLED_RECIPES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"), key=lambda path: path.stem)}


def is_recipe(name: str) -> bool:
    """Return True if `name` is a bundled recipe, a TOML file or a directory, and False for any other file."""
    fs, path = get_filesystem(resolve_location(name))
    return name.lower().endswith(".toml") or fs.isdir(path) or (name in BUNDLED_RECIPES and not fs.exists(path))


def get_recipe_name(recipe: str) -> str:
    """Return the short name of `recipe` in runs, deployments and stable names. A lexicon file keeps its suffix."""
    name = strip_credentials(recipe).rstrip("/").rpartition("/")[2]
    return name[: -len(".toml")] if name.lower().endswith(".toml") else name


def resolve_recipe_name(recipe: str | Path) -> str:
    """Return `recipe` independent of the working directory: a bundled name, an absolute path or a URL."""
    return str(recipe) if recipe in BUNDLED_RECIPES else resolve_location(recipe)


def is_another_recipe(previous: str, current: str) -> bool:
    """Return True if `previous` differs from `current` and still exists. A moved file counts as the same recipe."""
    previous = strip_credentials(previous)
    if previous == strip_credentials(current):
        return False
    # Without its credentials, a URL cannot be tested for existence.
    return previous in BUNDLED_RECIPES or bool(re.search(r"\b(?:https?|s?ftp|smb)://", previous)) or exists(previous)
