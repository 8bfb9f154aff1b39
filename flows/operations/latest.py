"""Decide whether a run updates its recipe's `latest` pointers, and update them."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from flows.operations.variants import get_selection, get_variant_name
from flows.recipes.loading import load_recipe
from flows.recipes.names import BUNDLED_RECIPES, get_recipe_name, is_another_recipe, is_recipe, resolve_recipe_name
from flows.recipes.schema import Recipe
from flows.result import Result
from storage.credentials import strip_credentials
from storage.output import DatasetOutput, Output, open_dataset, open_output
from storage.pointers import PointerRecord, get_pointer_path, read_pointer, write_pointer
from storage.workspace import Workspace
from tasks.run_logging import log_message
from wsd_core.errors import InputError

_MONITORED_COUNTS = {"pairs": "pairs", "true_pairs": "true pairs"}


@dataclass(frozen=True)
class LatestPointerUpdater:
    workspace: Workspace
    recipe: str
    name: str
    max_shrink: float
    start_time: float
    """When the run started, in Unix seconds."""
    is_explicit_name: bool
    """True if `latest.name` is among this run's overrides."""
    updates_dataset: bool
    """False for an experiment, whose overrides change the recipe's dataset settings."""
    updates_model: bool

    def find_previous_dataset(self, dataset: DatasetOutput) -> DatasetOutput | None:
        """Return the dataset that this recipe's last build published, if it is intact."""
        with suppress(InputError):
            if pointer := self._read_previous_pointer(dataset):
                return dataset if pointer.folder == dataset.folder else open_dataset(pointer.folder)
        return None

    def get_block_reason(self, dataset: Output) -> str | None:
        """Return the reason why the pointers must not be updated to `dataset` and its model, or None."""
        if not self.updates_dataset:
            return None
        if reason := self._describe_shrinkage(dataset):
            return reason
        pointer_path = get_pointer_path("datasets", self.name)
        if (pointer := read_pointer(self.workspace, pointer_path)) and self._is_owned_by_another_recipe(pointer):
            return (
                f"{pointer_path} has not moved: it belongs to the recipe {pointer.recipe}. "
                "Set latest.name in this recipe, or delete that pointer file."
            )
        return None

    def update_dataset_pointers(self, dataset: Output, block_reason: str | None) -> None:
        """Update the dataset's pointers. If `block_reason` is set, log it and leave the main pointer unchanged."""
        if block_reason:
            log_message(f"Warning: {block_reason}", logging.WARNING)
        if (
            self.updates_dataset
            and self.workspace.get_relative_path(dataset.folder)
            and not self._describe_shrinkage(dataset)
        ):
            self._update_pointers("datasets", dataset, is_blocked=bool(block_reason))

    def update_model_pointers(self, result: Result) -> None:
        if self.updates_model and not self._describe_shrinkage(result.dataset):
            is_blocked = bool(self.get_block_reason(result.dataset))
            for kind, output in (("models", result.model), ("scores", result.scores)):
                if output:
                    self._update_pointers(kind, output, is_blocked=is_blocked)

    def _describe_shrinkage(self, dataset: Output) -> str | None:
        if not (pointer := self._read_previous_pointer(dataset)):
            return None
        for key, label in _MONITORED_COUNTS.items():
            previous_count, current_count = pointer.counts[key], dataset.manifest.counts[key]
            if previous_count - current_count > previous_count * self.max_shrink:
                return (
                    f"{get_pointer_path('datasets', self.name)} has not moved: the {label} fell "
                    f"from {previous_count:,} to {current_count:,}, by more than {self.max_shrink * 100:g}%. "
                    "If that is intended, run once with the setting latest.max_shrink=1."
                )
        return None

    def _read_previous_pointer(self, dataset: Output) -> PointerRecord | None:
        """Return the pointer to the previous dataset of the same variant as `dataset`."""
        pointer = read_pointer(self.workspace, get_pointer_path("datasets", self.name))
        if pointer and (self._is_owned_by_another_recipe(pointer) or self._has_other_selection(pointer, dataset)):
            return read_pointer(self.workspace, self._get_variant_path("datasets", self.recipe, dataset))
        return pointer

    def _get_variant_path(self, kind: str, recipe: str, output: Output) -> str:
        return get_pointer_path(kind, get_variant_name(self.name, recipe, output))

    def _is_owned_by_another_recipe(self, pointer: PointerRecord) -> bool:
        return not self.is_explicit_name and is_another_recipe(pointer.recipe, self.recipe)

    def _has_other_selection(self, pointer: PointerRecord, output: Output) -> bool:
        """Return True if the pointer's target was built from another sheet, lexicon, columns or language."""
        with suppress(InputError):
            if not self.is_explicit_name and pointer.folder != output.folder:
                target = open_output(pointer.folder, verify=False)
                return get_selection(self.recipe, target) != get_selection(self.recipe, output)
        return False

    def _preserve_variant(self, kind: str, pointer: PointerRecord, output: Output) -> bool:
        """Give the pointer's target a variant name, unless `output` is its next version. Return True if it got one."""
        owner = strip_credentials(pointer.recipe)
        is_other_file = owner != strip_credentials(self.recipe) and pointer.folder != output.folder
        if self.is_explicit_name or not (is_other_file or self._has_other_selection(pointer, output)):
            return False
        try:
            target = open_output(pointer.folder, verify=False)
        except InputError:
            return False
        recipe = owner if is_other_file else self.recipe
        self._write_pointer(self._get_variant_path(kind, recipe, target), pointer._replace(recipe=owner))
        return True

    def _update_pointers(self, kind: str, output: Output, *, is_blocked: bool) -> None:
        """Update the main pointer unless `is_blocked`. Outputs that share it also get variant pointers, for gc."""
        main_path = get_pointer_path(kind, self.name)
        variant_path = self._get_variant_path(kind, self.recipe, output)
        pointer = None if is_blocked else read_pointer(self.workspace, main_path)
        is_shared = is_blocked or (pointer is not None and self._preserve_variant(kind, pointer, output))
        new_pointer = PointerRecord(
            output.folder, output.manifest.counts, strip_credentials(self.recipe), self.start_time
        )
        if is_shared or read_pointer(self.workspace, variant_path):
            self._write_pointer(variant_path, new_pointer)
        if not is_blocked:
            self._write_pointer(main_path, new_pointer)

    def _write_pointer(self, pointer_path: str, pointer: PointerRecord) -> None:
        current = read_pointer(self.workspace, pointer_path)
        # A start time in the future comes from a wrong clock.
        if current and pointer.began < current.began <= time.time():
            log_message(f"latest: {pointer_path} stays with a run that began later")
            return
        write_pointer(self.workspace, pointer_path, pointer)
        if not current or current.folder != pointer.folder:
            log_message(f"latest: moved {pointer_path}")


def create_pointer_updater(
    workspace: Workspace, recipe: str, overrides: Sequence[str], settings: Recipe, start_time: float
) -> LatestPointerUpdater:
    keys = [override.partition("=")[0].strip() for override in overrides]
    is_explicit_name, is_toml = "latest.name" in keys, recipe in BUNDLED_RECIPES or recipe.lower().endswith(".toml")
    # A bare lexicon file needs its language and columns from the command line.
    source_overrides = [
        override for override, key in zip(overrides, keys, strict=True) if key.split(".")[0] in ("language", "source")
    ]
    try:
        recipe_fields = load_recipe(recipe, [] if is_toml else source_overrides).model_dump()
    except InputError:  # The recipe is incomplete without its overrides.
        recipe_fields = {}
    changed_sections = {key for key, value in settings.model_dump().items() if recipe_fields.get(key) != value}
    changed_sections -= {"description", "schedule", "latest"}
    is_dataset_directory = not is_toml and is_recipe(recipe)
    return LatestPointerUpdater(
        workspace,
        resolve_recipe_name(recipe),
        settings.latest.name or ("dataset" if is_dataset_directory else get_recipe_name(recipe)),
        settings.latest.max_shrink,
        start_time,
        is_explicit_name=is_explicit_name,
        updates_dataset=is_explicit_name or not (is_dataset_directory or changed_sections - {"trainings"}),
        updates_model=is_explicit_name or not (is_dataset_directory or changed_sections),
    )
