"""`glossflow recipes`."""

lazy from flows.recipes.loading import load_recipe
lazy from flows.recipes.names import BUNDLED_RECIPES


def run_recipes_command() -> None:
    """List the bundled recipes."""
    for name in BUNDLED_RECIPES:
        print(f"{name:<14} {load_recipe(name).description}")
