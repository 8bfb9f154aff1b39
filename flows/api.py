"""The pipeline commands as Python calls. Each validates its input, and then runs its flow against a Prefect server."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

lazy from prefect import Flow

from flows.locations import Location, OutputLocation, get_location, resolve_output_location
from flows.operations.launching import run_flow
from flows.recipes.loading import load_recipe
from flows.recipes.names import DEFAULT_RECIPE, resolve_recipe_name
from flows.recipes.plan import use_plan, validate_device, validate_machine, validate_training
from flows.result import Result
from flows.scoring_inputs import get_paraphrase_settings, resolve_test_data
from storage.files import resolve_location
from storage.output import Output, open_model
from wsd_core.errors import InputError
lazy from flows import pipeline, shards
lazy from wsd_core.translate.round_trip import Cost


def build(
    recipe: OutputLocation = DEFAULT_RECIPE,
    *,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
    refresh: bool = False,
    deployed: bool = False,
) -> Result:
    """Turn a lexicon into an audited dataset.

    Args:
        recipe: A bundled recipe's name, a TOML file, a lexicon file, or a dataset.
        language: The language of a lexicon file, such as "ar".
        columns: The header of each of a table's columns that is not recognised, such as `{"lemma": "Entry"}`.
        sheet: The sheet to read from a workbook.
        workspace: The directory or URL of the results. By default GLOSSFLOW_WORKSPACE, or else ./workspace.
        overrides: Changed settings, such as `["split.seed=1"]`.
        refresh: Recompute steps that are cached.
        deployed: Run on the workers of a Prefect server, and wait for the result.
    """
    overrides = _merge_overrides(overrides, language, columns, sheet)
    return _run_recipe(lambda: pipeline.build, recipe, overrides, workspace, deployed, refresh=refresh)


def train(
    recipe: OutputLocation = DEFAULT_RECIPE,
    *,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
    refresh: bool = False,
    deployed: bool = False,
) -> Result:
    """Build a recipe's dataset, and fine-tune a model on it. The parameters are those of `build`."""
    overrides = _merge_overrides(overrides, language, columns, sheet)
    return _run_recipe(lambda: pipeline.train, recipe, overrides, workspace, deployed, trains=True, refresh=refresh)


def run(
    recipe: OutputLocation = DEFAULT_RECIPE,
    *,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
    refresh: bool = False,
    deployed: bool = False,
) -> Result:
    """Build, train and score. The parameters are those of `build`."""
    overrides = _merge_overrides(overrides, language, columns, sheet)
    return _run_recipe(lambda: pipeline.run, recipe, overrides, workspace, deployed, trains=True, refresh=refresh)


def paraphrase(
    dataset: OutputLocation,
    *,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
    refresh: bool = False,
    deployed: bool = False,
) -> Result:
    """Add paraphrases to a dataset, or to a recipe's dataset. The other parameters are those of `build`."""
    overrides = _merge_overrides(overrides, language, columns, sheet)
    return _run_recipe(lambda: pipeline.paraphrase, dataset, overrides, workspace, deployed, refresh=refresh)


def estimate(
    dataset: OutputLocation,
    *,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
    refresh: bool = False,
    deployed: bool = False,
) -> Cost:
    """Return what `paraphrase` would still have to pay for, without sending anything."""
    overrides = _merge_overrides(overrides, language, columns, sheet)
    parameters: dict[str, Any] = {"refresh": refresh, "dry_run": True}
    cost = _run_recipe(lambda: pipeline.paraphrase, dataset, overrides, workspace, deployed, **parameters).estimate
    assert cost
    return cost


def score(
    model: OutputLocation,
    dataset: OutputLocation,
    *,
    gold: Location | None = None,
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
    refresh: bool = False,
    deployed: bool = False,
) -> Result:
    """Score `model` on the test set of `dataset`, which may also be a benchmark's own file with its `gold` file."""
    model, dataset = resolve_output_location(model), resolve_output_location(dataset)
    gold = resolve_location(gold) if gold else None
    model_output = open_model(model, verify=False)
    resolve_test_data(model_output, dataset, gold)
    return run_flow(
        lambda: pipeline.score,
        {"model": model, "dataset": dataset, "gold": gold, "overrides": list(overrides), "refresh": refresh},
        workspace=workspace,
        deployed=deployed,
        paraphrase_settings=get_paraphrase_settings(model_output, overrides),
    )


def predict_on_workers(
    model: OutputLocation,
    file: Location,
    *,
    language: str | None = None,
    lexicon: OutputLocation | None = None,
    database: Location | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    device: str = "auto",
    workspace: Location | None = None,
    overrides: Sequence[str] = (),
) -> Output:
    """Answer each row of `file`, in shards that spread over the pool gpu. The output holds `answers.jsonl`."""
    validate_device(device)
    locations = {"model": model, "file": file, "lexicon": lexicon, "database": database}
    paths = {name: resolve_output_location(location) for name, location in locations.items() if location}
    options = {"language": language, "columns": dict(columns or {}), "sheet": sheet, "device": device}
    return run_flow(
        lambda: shards.predict,
        {**paths, **options, "overrides": list(overrides)},
        workspace=workspace,
        deployed=True,
        paraphrase_settings=get_paraphrase_settings(open_model(paths["model"], verify=False), overrides),
    )


def _merge_overrides(
    overrides: Sequence[str], language: str | None, columns: Mapping[str, str] | None, sheet: str | None
) -> list[str]:
    """Return `overrides`, followed by the other arguments as overrides."""
    if isinstance(overrides, str | dict):
        raise InputError(f'overrides takes a list, such as ["split.seed=1"], not {overrides!r}.')
    settings = {f"source.columns.{column}": header for column, header in (columns or {}).items()}
    settings |= {key: value for key, value in {"language": language, "source.sheet": sheet}.items() if value}
    return [*overrides, *(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())]


def _run_recipe(
    import_flow: Callable[[], Flow[..., Result]],
    recipe: OutputLocation,
    overrides: Sequence[str],
    workspace: Location | None,
    deployed: bool,
    *,
    trains: bool = False,
    **parameters: Any,
) -> Result:
    recipe = get_location(recipe)
    with ExitStack() as stack:
        if deployed:  # The files and the GPU are the workers', which validate them.
            settings = load_recipe(str(recipe), overrides)
        else:
            plan = stack.enter_context(use_plan(str(recipe), overrides))
            settings = plan.recipe
            if trains:
                validate_training(plan)
                validate_machine(settings.trainings)
        parameters |= {"recipe": resolve_recipe_name(recipe), "overrides": overrides}
        return run_flow(
            import_flow, parameters, workspace=workspace, deployed=deployed, paraphrase_settings=settings.paraphrase
        )
