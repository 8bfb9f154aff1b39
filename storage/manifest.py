"""The schema of `manifest.json`, which records an output's files and the step that produced them."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict

from wsd_core.hashing import compute_content_id

FORMAT_VERSION = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class StepSpec(_Record):
    """The fields of a step's cache key. Paths, times and worker counts are excluded."""

    step: str
    inputs: dict[str, str]
    settings: dict[str, Any]
    code: str
    versions: dict[str, str]

    @property
    def key(self) -> str:
        return compute_content_id(FORMAT_VERSION, json.dumps(self.model_dump(), sort_keys=True))


class Source(_Record):
    name: str
    licence: str
    note: str = ""
    unread_sheets: tuple[str, ...] = ()
    """Names of the workbook's sheets that have content and were not read."""


class OutputMetadata(_Record):
    """The manifest fields that a step supplies for its output."""

    language: str
    language_tag: str | None = None
    """The language as the user or the source named it, such as hr or pt-PT, where `language` is hbs or pt."""
    sources: list[Source]
    counts: dict[str, int]
    seed: int | None = None
    details: dict[str, Any] = {}
    earlier_steps: list[StepSpec] = []


class FileRecord(_Record):
    size: int
    sha256: str


class Manifest(OutputMetadata, StepSpec):
    format_version: int
    created: str
    libraries: dict[str, str]
    files: dict[str, FileRecord]

    @property
    def spec(self) -> StepSpec:
        return StepSpec(**self.model_dump(include=set(StepSpec.model_fields)))

    @property
    def key(self) -> str:
        return self.spec.key
