"""What a model can be scored on, and how new data is prepared for it. Mistakes are found before any work is done."""

from collections.abc import Sequence

from flows.recipes.loading import load_paraphrase_settings
from flows.recipes.plan import locate_benchmark_files
from storage.files import MANIFEST, get_filesystem, require_content
from storage.output import DatasetOutput, ModelOutput, open_dataset
from wsd_core.errors import InputError
from wsd_core.settings import ParaphraseSettings, SourceSettings
from wsd_core.task_types import GLOSS, WIC

type TestData = DatasetOutput | SourceSettings
"""A dataset, whose files are not verified yet, or the source from which one is built."""


def resolve_test_data(model: ModelOutput, location: str, gold: str | None) -> TestData:
    data = _RESOLVERS[model.task_type](location, gold)
    if isinstance(data, DatasetOutput) and data.task_type is not model.task_type:
        hint = " Turn it into sentence pairs with: glossflow build DATASET --set task=wic"
        raise InputError(
            f"The model's task is {model.task_type.name}, and the dataset's is {data.task_type.name}."
            + (hint if model.task_type is WIC else "")
        )
    return data


def resolve_gloss_data(location: str, gold: str | None) -> TestData:
    """`location` is a dataset or an all-words XML file."""
    if location.lower().endswith(".data"):
        raise InputError(
            f"{location} holds sentence pairs, and this is a gloss model. Train one with glossflow run wic."
        )
    if location.lower().endswith(".xml"):
        require_content(location)
        return locate_benchmark_files(SourceSettings(format="raganato", path=location, gold=gold))
    if gold:
        raise InputError(f"--gold requires a benchmark's XML file; got {location}.")
    return open_dataset(location, verify=False)


def _resolve_wic_data(location: str, gold: str | None) -> TestData:
    """`location` is a dataset, MCL-WiC's own files, or a table of sentence pairs."""
    require_content(location)
    fs, path = get_filesystem(location)
    if fs.isfile(path) and not path.lower().endswith((".data", ".zip")):
        data: TestData = SourceSettings(format="wic-table", path=location, split="test")
    elif fs.exists(f"{path}/{MANIFEST}"):
        data = open_dataset(location, verify=False)
    else:
        languages = None if path.lower().endswith(".data") else "all"
        return locate_benchmark_files(SourceSettings(format="mcl-wic", path=location, gold=gold, languages=languages))
    if gold:
        raise InputError(f"--gold requires MCL-WiC's files; got {location}.")
    return data


_RESOLVERS = {GLOSS: resolve_gloss_data, WIC: _resolve_wic_data}


def get_paraphrase_settings(model: ModelOutput, overrides: Sequence[str]) -> ParaphraseSettings | None:
    """Return the settings of the model's training data with `overrides`, or None if it reads no paraphrases."""
    if (model.details.method or "").startswith("paraphrase-"):
        return load_paraphrase_settings(overrides, model.details.paraphrase)
    if overrides:
        raise InputError(f"This model has no settings, so --set {overrides[0]} would change nothing.")
    return None
