"""Open a published dataset as pandas tables, or a published model for repeated prediction."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import pandas as pd

from flows.locations import Location, OutputLocation, resolve_output_location
from flows.recipes.names import get_recipe_name
from storage import schemas
from storage.files import MANIFEST, POINTER_KINDS, exists, resolve_location
from storage.output import DatasetOutput, ModelOutput, open_dataset, open_model
from storage.pointers import get_pointer_path, list_pointers, read_pointer
from storage.tables import read_table
from storage.workspace import Workspace
from wsd_core.errors import InputError
from wsd_core.notebook_html import join_fragments, render_table
lazy from flows.compare_uses import Span, UseComparator
lazy from flows.predict import predict_sentence, predict_table
lazy from flows.recipes.plan import validate_device
lazy from flows.scoring_inputs import get_paraphrase_settings
lazy from flows.summary_html import render_dataset, render_directories
lazy from tasks.prediction import create_predictor
lazy from wsd_core.prediction import Prediction, Predictor
lazy from wsd_core.wic.prediction import Comparison

_STABLE_NAME_PATTERN = re.compile(rf"(?:{'|'.join(POINTER_KINDS)})/[^/]+/latest")
_RECIPE_NAME_PATTERN = re.compile(r"[^/.~][^/]*")


class Dataset(DatasetOutput):
    """A dataset's pandas tables, each read on first use. Editing one changes no file, and so no later training."""

    @cached_property
    def train(self) -> pd.DataFrame:
        return read_table(self, "train")

    @cached_property
    def dev(self) -> pd.DataFrame:
        return read_table(self, "dev")

    @cached_property
    def test(self) -> pd.DataFrame:
        return read_table(self, "test")

    @cached_property
    def senses(self) -> pd.DataFrame:
        """The lexicon's senses. The table is empty for a word-in-context dataset, which has no glosses."""
        if "senses.parquet" in self.manifest.files:
            return read_table(self, "senses")
        empty_table: pd.DataFrame = schemas.SENSES.empty_table().to_pandas()
        return empty_table

    @cached_property
    def rejects(self) -> pd.DataFrame:
        """The input rows that are not in the dataset, each with its `reason`."""
        return read_table(self, "rejects")

    @property
    def counts(self) -> dict[str, int]:
        return self.manifest.counts

    def __repr__(self) -> str:
        sizes = ", ".join(f"{self.counts[split]:,} {split}" for split in ("train", "dev", "test"))
        return f"<Dataset {self.task_type.name}, {self.manifest.language}: {sizes} pairs>"

    def _repr_html_(self) -> str:
        return join_fragments(render_dataset(self), render_directories({self.KIND: self.folder}))


class Model(ModelOutput):
    """A model whose weights are loaded on first use, and kept.

    A gloss model has `predict` and `predict_file`; a word-in-context model has `compare_uses` and `compare_file`.
    Each takes the parameters of the function of the same name in `glossflow`.
    """

    def __init__(self, output: ModelOutput, device: str, workspace: Location | None, overrides: Sequence[str]) -> None:
        super().__init__(output.folder, output.manifest)
        self._device, self._workspace, self._overrides = device, workspace, overrides

    @cached_property
    def _predictor(self) -> Predictor:
        return create_predictor(self, self, None, self._device)

    @cached_property
    def _comparator(self) -> UseComparator:
        return UseComparator(self, self._device, self._workspace, self._overrides)

    def predict(self, sentence: str, *, lemma: str, pos: str = "", span: Span = None) -> Prediction:
        """Return the senses of `lemma` in `sentence`, the likeliest first. If there are none, `message` says why."""
        return predict_sentence(self._predictor, sentence, lemma, pos, span)

    def predict_file(
        self, file: Location, *, columns: Mapping[str, str] | None = None, sheet: str | None = None
    ) -> Iterator[Prediction]:
        """Yield a prediction for each row of the table `file`, in order."""
        return predict_table(self._predictor, file, columns, sheet)

    def compare_uses(
        self,
        first: str,
        second: str,
        *,
        lemma: str,
        pos: str = "",
        spans: tuple[Span, Span] = (None, None),
        language: str | None = None,
    ) -> Comparison:
        """Return whether `lemma` has one sense in the two sentences. If there is no answer, `message` says why."""
        return self._comparator.compare_sentences(first, second, lemma, pos, spans, language)

    def compare_file(
        self,
        file: Location,
        *,
        language: str | None = None,
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
    ) -> list[Comparison]:
        """Return a comparison for each row of a table or of MCL-WiC's `.data` file, in order."""
        return self._comparator.compare_table(file, language, columns, sheet)

    def __repr__(self) -> str:
        return f"<Model {self.task_type.name}, {self.manifest.language}: {self.details.backbone.name}>"

    def _repr_html_(self) -> str:
        source_names = ", ".join(source.name for source in self.manifest.sources)
        row = self.task_type.name, self.manifest.language, self.details.backbone.name, source_names
        table = render_table("", ("Task", "Language", "Backbone", "Trained on"), [row])
        return join_fragments(table, render_directories({self.KIND: self.folder}))


def load_dataset(dataset: OutputLocation, *, workspace: Location | None = None) -> Dataset:
    """Open a dataset, whose `train`, `dev`, `test`, `senses` and `rejects` are pandas tables. Nothing is built.

    Args:
        dataset: A recipe's name such as "arabic", a stable name such as "datasets/arabic/latest", a directory or
            URL, or a result's `dataset`.
        workspace: Where names are looked up. By default GLOSSFLOW_WORKSPACE, or else ./workspace.
    """
    output = open_dataset(_find_directory(dataset, "datasets", workspace))
    return Dataset(output.folder, output.manifest)


def load_model(
    model: OutputLocation, *, workspace: Location | None = None, device: str = "auto", overrides: Sequence[str] = ()
) -> Model:
    """Open a gloss or word-in-context model for repeated prediction.

    Args:
        model: A recipe's name such as "arabic", a stable name such as "models/arabic/latest", a directory or URL,
            or a result's `model`.
        workspace: Where names are looked up, and translations cached. By default GLOSSFLOW_WORKSPACE, or else
            ./workspace.
        device: "auto", "cpu" or "cuda".
        overrides: Changed settings of `[paraphrase]`, for a word-in-context model that reads paraphrases.
    """
    validate_device(device)
    output = open_model(_find_directory(model, "models", workspace))
    get_paraphrase_settings(output, overrides)  # Raises for overrides that the model would ignore.
    return Model(output, device, workspace, overrides)


def _find_directory(reference: OutputLocation, kind: str, workspace_location: Location | None) -> str:
    """Return the directory that `reference` means. `kind` is "datasets" or "models", the prefix of a stable name."""
    if isinstance(reference, str) and _STABLE_NAME_PATTERN.fullmatch(reference):
        stable_name, local_directory = reference, None
    elif isinstance(reference, str) and _RECIPE_NAME_PATTERN.fullmatch(reference):
        stable_name, directory = get_pointer_path(kind, get_recipe_name(reference)), resolve_location(reference)
        local_directory = directory if exists(f"{directory}/{MANIFEST}") else None
    else:
        return resolve_output_location(reference)
    workspace = Workspace(workspace_location)
    pointer = read_pointer(workspace, stable_name)
    if pointer and local_directory and pointer.folder != local_directory:
        raise InputError(f"{reference!r} is ambiguous. Pass './{reference}' for the directory, or {stable_name!r}.")
    if pointer:
        return pointer.folder
    if local_directory:
        return local_directory
    names = ", ".join(name.split("/")[1] for name in list_pointers(workspace) if name.startswith(f"{kind}/"))
    raise InputError(
        f"{stable_name} does not exist in the workspace {workspace.location}. Its {kind}: {names or 'none'}. "
        "Run the recipe without overrides, or pass another workspace."
    )
