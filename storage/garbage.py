"""Garbage collection of the outputs that no stable name, model or run in progress refers to."""

import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from storage import leases
from storage.error_classification import get_disk_full_message
from storage.files import MANIFEST
from storage.inventory import Attempt, has_edited_file, list_attempts, list_checkpoints, read_published_path
from storage.manifest import Manifest
from storage.output import ComparisonOutput, ModelOutput, ScoresOutput, create_output
from storage.pointers import list_pointers
from storage.workspace import POINTER, UNFINISHED_MARKER, Workspace, get_step_directory
from wsd_core.errors import GlossflowError

CHECKPOINT_DAYS = 7


class UnusedItem(NamedTuple):
    path: str
    """Relative to the workspace root."""
    what: str
    """A description of the item. The field names are those of `glossflow gc --json`."""
    size: int


@dataclass
class _RemovalLog:
    removed: list[UnusedItem]
    failures: dict[UnusedItem, GlossflowError]


class RemovalError(GlossflowError):
    """Some items could not be removed. `removed` lists the others."""

    def __init__(self, message: str, removed: list[UnusedItem]) -> None:
        super().__init__(message)
        self.removed = removed


def find_unused_items(workspace: Workspace, *, old_models: bool = False) -> list[UnusedItem]:
    """Return what can be removed. With `old_models`, a model is kept only if a stable name refers to it."""
    return sorted(_plan_removals(workspace, old_models))


def remove_unused_items(
    workspace: Workspace, listed_items: Collection[UnusedItem], *, old_models: bool = False
) -> list[UnusedItem]:
    """Remove the `listed_items` that are still unused, and return them. Meanwhile, runs wait to lease a directory.

    If the store refuses a deletion, the other items are still removed, and RemovalError is raised.
    """
    approved, log = set(listed_items), _RemovalLog([], {})

    def plan_remaining() -> dict[UnusedItem, list[str]]:
        plan = _plan_removals(workspace, old_models)
        return {item: plan[item] for item in sorted(plan) if item in approved and item not in log.failures}

    while True:
        try:
            with leases.acquire_lease(workspace, f"{leases.GC_PREFIX}{uuid.uuid4().hex}"):
                for item, files in plan_remaining().items():
                    _remove_item(workspace, item, files, log)
            break
        except GlossflowError as error:
            # A disk too full for gc's lease is too full for a run's, so one item can be removed without a lease.
            if not (get_disk_full_message(error) and (remaining := plan_remaining())):
                raise
            largest = max(remaining, key=lambda item: item.size)
            _remove_item(workspace, largest, remaining[largest], log)
    if log.failures:
        first_error = next(iter(log.failures.values()))
        message = f"{len(log.failures):,} of {len(approved):,} items were not removed. {first_error}"
        raise RemovalError(message, log.removed) from first_error
    return log.removed


def _plan_removals(workspace: Workspace, old_models: bool) -> dict[UnusedItem, list[str]]:
    """Map each unused item to the paths of its files, in the order of deletion."""
    # Leases are read before pointers, because a run updates its pointers before it releases its lease.
    attempts, checkpoints = list(list_attempts(workspace)), list(list_checkpoints(workspace))
    in_use = {path for paths in leases.list_active_leases(workspace).values() for path in paths}
    pointer_targets = {workspace.get_relative_path(pointer.folder) for pointer in list_pointers(workspace).values()}
    roots = {
        attempt.path
        for attempt in attempts
        if attempt.path in pointer_targets
        or not attempt.is_removable
        or not in_use.isdisjoint((attempt.path, attempt.key_directory))
        or (attempt.manifest and attempt.step == "train" and not old_models)
    }
    kept = _add_dependencies(roots, attempts, workspace)
    edited = {attempt.path for attempt in attempts if attempt.path not in kept and has_edited_file(workspace, attempt)}
    kept = _add_dependencies(kept | edited, attempts, workspace)

    plan = {}
    for attempt in (attempt for attempt in attempts if attempt.path not in kept):
        description = attempt.step if attempt.manifest else f"unfinished {attempt.step}"
        # The record goes last, so that the next gc can identify what an interrupted one has left.
        names = sorted(attempt.file_sizes, key=lambda name: (name == UNFINISHED_MARKER, name == MANIFEST))
        item = UnusedItem(attempt.path, description, sum(attempt.file_sizes.values()))
        plan[item] = [f"{attempt.path}/{name}" for name in names]
    published = {attempt.key_directory for attempt in attempts if attempt.is_published}
    for directory, file_sizes in checkpoints:
        model_directory = f"steps/train/{directory.rpartition('/')[2]}"
        files = [f"{directory}/{name}" for name in file_sizes]
        is_expired = time.time() - max(map(workspace.get_modification_time, files)) > CHECKPOINT_DAYS * 86_400
        if model_directory not in in_use and (model_directory in published or is_expired):
            plan[UnusedItem(directory, "checkpoint", sum(file_sizes.values()))] = files
    for path, size in leases.list_expired_leases(workspace).items():
        plan[UnusedItem(path, "lapsed claim", size)] = [path]
    return plan


def _remove_item(workspace: Workspace, item: UnusedItem, files: list[str], log: _RemovalLog) -> None:
    parent = item.path.rpartition("/")[0]
    is_attempt = item.path.startswith("steps/")
    try:
        if is_attempt and read_published_path(workspace, parent) == item.path:
            workspace.delete_file(f"{parent}/{POINTER}")
        for file in files:
            workspace.delete_file(file)
    except GlossflowError as error:
        log.failures[item] = error
        return
    subdirectories = {file.rpartition("/")[0] for file in files if file != item.path}
    for directory in [*subdirectories, item.path, *([parent] if is_attempt else [])]:
        workspace.delete_empty_directory(directory)
    log.removed.append(item)


def _add_dependencies(roots: set[str], attempts: list[Attempt], workspace: Workspace) -> set[str]:
    kept = set(roots)
    while dependencies := _find_dependencies(kept, attempts, workspace) - kept:
        kept |= dependencies
    return kept


def _find_dependencies(kept: set[str], attempts: list[Attempt], workspace: Workspace) -> set[str]:
    """Return the earlier steps of the `kept` attempts, and the backbones, scores and comparisons of their models."""
    outputs = [create_output(attempt.path, attempt.manifest) for attempt in attempts if attempt.manifest]
    outputs = [output for output in outputs if output.folder in kept]
    key_directories = {get_step_directory(spec) for output in outputs for spec in output.manifest.earlier_steps}
    models = [output for output in outputs if isinstance(output, ModelOutput)]
    digests, keys = {model.digest for model in models}, {output.manifest.key for output in outputs}
    backbones = {workspace.get_relative_path(model.details.backbone.name) for model in models}

    def is_dependency(attempt: Attempt, manifest: Manifest) -> bool:
        output = create_output(attempt.path, manifest)
        is_score = isinstance(output, ScoresOutput) and manifest.inputs.get("model") in digests
        is_comparison = isinstance(output, ComparisonOutput) and manifest.earlier_steps[-1].key in keys
        return attempt.key_directory in key_directories or is_score or is_comparison

    return {
        attempt.path
        for attempt in attempts
        if attempt.path in backbones
        or (attempt.is_published and attempt.manifest and is_dependency(attempt, attempt.manifest))
    }
