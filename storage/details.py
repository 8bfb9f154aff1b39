"""The `details` of a manifest, for each kind of output. A field that an earlier release lacks has a default."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, GetPydanticSchema

from wsd_core.scoring.comparison import SystemComparison
from wsd_core.scoring.evaluate import Metrics

type TaskName = Literal["gloss", "wic"]
# The fields of metrics vary between releases, so they are typed for mypy and stored as they are.
_UNVALIDATED = GetPydanticSchema(lambda _, handler: handler(Any))


class Details(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that were set, as the manifest stores them."""
        return self.model_dump(exclude_unset=True)


class SplitStatistics(Details):
    true_pairs: int
    false_pairs: int
    share: float = 0.0
    gloss_in_training: int | None = None
    languages: list[str] = []


class Statistics(Details):
    """Word-in-context datasets have no figures for glosses."""

    lemmas: int
    glosses_per_lemma: float = 0.0
    glosses: int = 0
    contexts: int
    contexts_per_gloss: float = 0.0
    true_pairs: int = 0
    false_pairs: int = 0
    pairs: int
    splits: dict[str, SplitStatistics]


class AlignmentRecord(Details):
    method: str
    lemmatiser: str
    versions: dict[str, str] = {}


class ParaphraseRecord(Details):
    settings: dict[str, Any]
    models: dict[str, str]
    requests: int
    characters: int
    dollars: float


class DatasetDetails(Details):
    task: TaskName = "gloss"
    split: str
    split_findings: list[str] = []
    statistics: Statistics
    rejects: dict[str, int]
    pairs_by_source: dict[str, int] = {}
    alignment: AlignmentRecord | None = None
    audit: list[str]
    """The names of the checks that passed."""
    findings: list[str] | None = None
    """The checks that a published benchmark fails. None for any other dataset, which may fail none."""
    paraphrase: ParaphraseRecord | None = None

    @property
    def is_published_benchmark(self) -> bool:
        return self.findings is not None

    @property
    def lemmatiser(self) -> str:
        return self.alignment.lemmatiser if self.alignment else "default"


class BackboneRecord(Details):
    name: str
    commit: str | None
    threshold: float
    """The untrained backbone's threshold, chosen on dev."""


class DevEvaluationRecord(Details):
    step: int
    score: float
    seconds: float


class ModelDetails(Details):
    task: TaskName = "gloss"
    lemmatiser: str = "default"
    paraphrase: dict[str, Any] | None = None
    """The settings with which a word-in-context model's training data was paraphrased."""
    method: str | None = None
    backbone: BackboneRecord
    dev_sense_accuracy: dict[str, float | None] | None = None
    dev_score_before: float | None = None
    device: str = "cpu"
    bf16: bool = False
    best: DevEvaluationRecord | None = None
    checks: list[DevEvaluationRecord] = []
    losses: list[float]


class ScoresDetails(Details):
    task: TaskName = "gloss"
    metrics: Annotated[Metrics, _UNVALIDATED]
    model: dict[str, Any] = {}
    """The model's training settings."""


class ComparisonDetails(Details):
    systems: Annotated[list[SystemComparison], _UNVALIDATED]
