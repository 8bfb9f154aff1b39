"""`glossflow run`, `build` and `train`, which have the same options."""

from collections.abc import Callable
from typing import Annotated

import typer

from glossflow.cli.options import (
    ColumnsOption,
    DeployedOption,
    JsonOption,
    OverridesOption,
    RefreshOption,
    SheetOption,
    WorkspaceOption,
    parse_columns,
)
from glossflow.cli.summary import run_and_summarise
lazy from flows.recipes.loading import load_recipe
lazy from flows.result import Result


def create_command(import_function: Callable[[], Callable[..., Result]]) -> Callable[..., None]:
    """Return a command that calls the API function that `import_function` returns."""

    def run_recipe_command(
        recipe: Annotated[
            str, typer.Argument(help="A bundled name, a .toml recipe, a lexicon, a table of pairs or a dataset.")
        ] = "arabic",
        language: Annotated[str | None, typer.Option(help="The language of a lexicon file: ar, en, fr, ...")] = None,
        columns: ColumnsOption = None,
        sheet: SheetOption = None,
        workspace: WorkspaceOption = None,
        overrides: OverridesOption = None,
        refresh: RefreshOption = False,
        deployed: DeployedOption = False,
        as_json: JsonOption = False,
    ) -> None:
        load_recipe(recipe, overrides or [])  # Report an invalid recipe before the slow imports.
        run_and_summarise(
            lambda: import_function()(
                recipe,
                language=language,
                columns=parse_columns(columns),
                sheet=sheet,
                workspace=workspace,
                overrides=overrides or [],
                refresh=refresh,
                deployed=deployed,
            ),
            as_json,
        )

    return run_recipe_command
