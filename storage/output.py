"""References to published directories. Steps pass these to each other, never tables."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from storage.details import ComparisonDetails, DatasetDetails, Details, ModelDetails, ScoresDetails
from storage.files import MANIFEST, MODEL_CARD, compute_sha256, get_filesystem, is_file
from storage.manifest import FORMAT_VERSION, Manifest, OutputMetadata
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_id
from wsd_core.task_types import TASK_TYPES
from wsd_core.task_types.base import TaskType


@dataclass(frozen=True, repr=False)
class Output:
    folder: str
    manifest: Manifest
    cached: bool = False
    KIND: ClassVar[str] = "step"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.folder!r})"

    @property
    def digest(self) -> str:
        """A hash of the files and of the cache key."""
        return compute_content_id(self.manifest.key, self.compute_file_digest(*sorted(self.manifest.files)))

    def compute_file_digest(self, *file_names: str) -> str:
        return compute_content_id(*(self.manifest.files[name].sha256 for name in file_names))

    def derive_metadata(
        self, counts: dict[str, int], details: Details | None = None, *, seed: int | None = None
    ) -> OutputMetadata:
        """Return the metadata of a step that reads this output, with its language, sources and history."""
        return OutputMetadata(
            language=self.manifest.language,
            language_tag=self.manifest.language_tag,
            sources=self.manifest.sources,
            counts=counts,
            seed=seed,
            details=details.to_dict() if details else {},
            earlier_steps=[*self.manifest.earlier_steps, self.manifest.spec],
        )


class DatasetOutput(Output):
    KIND = "dataset"

    @cached_property
    def details(self) -> DatasetDetails:
        return DatasetDetails.model_validate(self.manifest.details)

    @property
    def task_type(self) -> TaskType:
        return TASK_TYPES[self.details.task]

    @property
    def report_facts(self) -> dict[str, str]:
        source_names = ", ".join(source.name for source in self.manifest.sources)
        return {self.task_type.source_heading: source_names, "Split": self.details.split}

    @property
    def source_notes(self) -> list[str]:
        return [source.note for source in self.manifest.sources if source.note]


class ModelOutput(Output):
    KIND = "model"

    @cached_property
    def details(self) -> ModelDetails:
        return ModelDetails.model_validate(self.manifest.details)

    @property
    def task_type(self) -> TaskType:
        return TASK_TYPES[self.details.task]


class ScoresOutput(Output):
    KIND = "scores"

    @cached_property
    def details(self) -> ScoresDetails:
        return ScoresDetails.model_validate(self.manifest.details)

    @property
    def task_type(self) -> TaskType:
        return TASK_TYPES[self.details.task]


class ComparisonOutput(Output):
    KIND = "comparison"

    @cached_property
    def details(self) -> ComparisonDetails:
        return ComparisonDetails.model_validate(self.manifest.details)


# A manifest names its step and not its kind.
_CLASS_BY_STEP: dict[str, type[Output]] = {
    **dict.fromkeys(("pair", "adopt", "join", "read_wic", "convert", "extend", "paraphrase"), DatasetOutput),
    "train": ModelOutput,
    "score": ScoresOutput,
    "score_wic": ScoresOutput,
    "compare": ComparisonOutput,
}


def create_output(directory: str, manifest: Manifest) -> Output:
    """Return an instance of the subclass of Output that the manifest's step produces."""
    return _CLASS_BY_STEP.get(manifest.step, Output)(directory, manifest)


def require_kind[OutputT: Output](output: Output, output_class: type[OutputT]) -> OutputT:
    """Return `output`, or raise InputError if it is not an instance of `output_class`."""
    if not isinstance(output, output_class):
        descriptions = {"dataset": "a dataset", "model": "a model", "scores": "scores"}
        description = descriptions.get(output.KIND, f"the output of {output.manifest.step}")
        raise InputError(f"{output.folder} is not a {output_class.KIND} directory: it holds {description}.")
    return output


def open_dataset(directory: str, *, verify: bool = True) -> DatasetOutput:
    return require_kind(open_output(directory, DatasetOutput.KIND, verify=verify), DatasetOutput)


def open_model(directory: str, *, verify: bool = True) -> ModelOutput:
    return require_kind(open_output(directory, ModelOutput.KIND, verify=verify), ModelOutput)


def open_scores(directory: str, *, verify: bool = True) -> ScoresOutput:
    return require_kind(open_output(directory, ScoresOutput.KIND, verify=verify), ScoresOutput)


def open_output(directory: str, kind: str = Output.KIND, *, verify: bool = True) -> Output:
    """Open a published directory, wherever it has been copied. `verify` checks each file against the manifest.

    `kind` is only used in error messages.
    """
    fs, path = get_filesystem(directory)
    if not fs.exists(path):
        hint = " A stable name starts with its workspace's directory." if directory.endswith("/latest") else ""
        raise InputError(f"{directory} does not exist.{hint}")
    if not is_file(fs, f"{path}/{MANIFEST}"):
        hint = f" Did you mean {directory}/latest?" if fs.isfile(f"{path}/latest") else ""
        raise InputError(f"{directory} is not a {kind} directory: it has no {MANIFEST}.{hint}")
    output = create_output(directory, _parse_manifest(fs.cat_file(f"{path}/{MANIFEST}"), directory))
    for name, record in output.manifest.files.items() if verify else ():
        if isinstance(output, ModelOutput) and name == MODEL_CARD:
            continue  # The card is the user's to edit, and no step reads it.
        file = f"{path}/{name}"
        if not is_file(fs, file) or fs.size(file) != record.size or compute_sha256(fs, file) != record.sha256:
            raise InputError(
                f"{directory}/{name} is missing or has changed since it was published. Run its recipe again."
            )
    return output


def _parse_manifest(content: bytes, directory: str) -> Manifest:
    try:
        fields: dict[str, Any] = json.loads(content)
        if (version := fields["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{directory} has format version {version}. Upgrade glossflow to open it.")
        return Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{directory}/{MANIFEST} is damaged, or was not written by glossflow.") from error
