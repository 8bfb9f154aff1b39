"""Resolve and validate a recipe once, before any work is done."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from flows.recipes.loading import load_recipe
from flows.recipes.schema import Recipe
from storage.benchmarks import list_mcl_wic_files, require_mcl_wic_directory
from storage.files import MANIFEST, get_filesystem, open_local_copy, require_content
from storage.output import open_dataset
from wsd_core.errors import InputError
from wsd_core.languages import get_language_without_lemmatiser, language_of, parse_language_code
from wsd_core.settings import SourceSettings, TrainSettings, WicSettings
from wsd_core.sources import FORMATS, detect_format, get_installed_path, raganato
from wsd_core.sources.wordnet import find_nltk_corpus
from wsd_core.task_types import GLOSS, TASK_TYPES, WIC
from wsd_core.task_types.base import TaskType
lazy from wsd_core.models.device import choose_device
lazy from wsd_core.wic import lexnames

_TABLE_FORMATS = ("table", "wic-table")


@dataclass(frozen=True, kw_only=True)
class RunPlan:
    recipe: Recipe
    sources: list[SourceSettings]
    """The recipe's sources, each with its format detected and its files located."""
    language_tag: str | None
    """As the recipe or the format gives it. None if only the files name their language."""
    task_type: TaskType
    is_source_paraphrased: bool
    extra_plans: tuple[RunPlan, ...]
    """One for each recipe in `wic.also`."""


_ACTIVE_PLAN: ContextVar[RunPlan | None] = ContextVar("active_plan", default=None)


@contextmanager
def use_plan(recipe_name: str, overrides: Sequence[str]) -> Iterator[RunPlan]:
    """Yield the plan of a recipe. Nested uses get the same one, since a flow's parameters can only be plain text."""
    plan = _ACTIVE_PLAN.get() or create_plan(load_recipe(recipe_name, overrides))
    with _ACTIVE_PLAN.set(plan):
        yield plan


def create_plan(recipe: Recipe) -> RunPlan:
    """Raise InputError for any mistake in what `recipe` says of its dataset."""
    sources, language = _resolve_sources(recipe)
    first = sources[0]
    dataset = open_dataset(str(first.path), verify=False) if first.format == "dataset" else None
    source_task_type = dataset.task_type if dataset else TASK_TYPES[FORMATS[first.format].task]
    task_type = TASK_TYPES[recipe.task] if recipe.task else source_task_type
    if source_task_type is WIC and task_type is GLOSS:
        raise InputError(f"{first.path} holds sentence pairs and no glosses, so its task is wic.")
    if task_type is GLOSS and recipe.wic != WicSettings():
        raise InputError('[wic] requires word-in-context data. To make that from a lexicon, set task = "wic".')
    if source_task_type is WIC and recipe.split.method == "seen-senses":
        raise InputError("Sentence pairs have no senses to split by, so split.method must be unseen-lemmas.")
    return RunPlan(
        recipe=recipe,
        sources=sources,
        language_tag=recipe.language or language,  # Translators need the user's tag, such as hr, not the code hbs.
        task_type=task_type,
        is_source_paraphrased=bool(dataset and dataset.details.paraphrase),
        extra_plans=tuple(create_plan(_load_extra_recipe(name, recipe)) for name in recipe.wic.also),
    )


def validate_training(plan: RunPlan) -> None:
    """Raise InputError if the recipe's `[train]` does not suit its dataset."""
    is_paraphrased = plan.recipe.paraphrase or (plan.is_source_paraphrased and not plan.extra_plans)
    other_types = [task_type for task_type in TASK_TYPES.values() if task_type is not plan.task_type]
    for settings in plan.recipe.trainings:
        for task_type in other_types:
            for name in task_type.exclusive_settings:
                if getattr(settings, name) != getattr(TrainSettings, name):
                    raise InputError(
                        f"train.{name} is a setting of the task {task_type.name}, and this recipe's task is "
                        f"{plan.task_type.name}."
                    )
        if (settings.method or "").startswith("paraphrase-") and not is_paraphrased:
            raise InputError(
                f"The method {settings.method} needs a [paraphrase] section, as by --set paraphrase.via=es."
            )


def validate_machine(trainings: Sequence[TrainSettings]) -> None:
    """Raise InputError if this machine lacks a corpus, file or GPU that `trainings` need."""
    for settings in trainings:
        for corpus in lexnames.CORPORA if settings.method == "lexnames" else ():
            find_nltk_corpus(corpus)
        if settings.word_vectors and not Path(settings.word_vectors).is_file():
            raise InputError(f"train.word_vectors={settings.word_vectors!r} is not an existing local file.")
        if Path(settings.backbone).is_absolute():
            require_content(settings.backbone)
        if settings.device == "cuda":
            choose_device(settings.device)


def validate_device(device: str) -> None:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"Unknown device {device!r}. Choose from: auto, cpu, cuda.")


def locate_benchmark_files(source: SourceSettings) -> SourceSettings:
    """Return `source` with the paths of a corpus's text and gold keys. Raise InputError if one is missing."""
    if source.format == "mcl-wic":
        list_mcl_wic_files(str(source.path), source.gold)
    if not FORMATS[source.format].read_corpus:
        return source
    path = source.path or get_installed_path(source.format)
    if source.format != "raganato":
        return replace(source, path=path)
    gold = source.gold or raganato.get_default_gold_path(path)
    try:
        require_content(gold)
    except InputError as error:
        raise InputError(f"{error} Name the file of gold keys with --gold, or source.gold in a recipe.") from error
    return replace(source, gold=gold)


def _resolve_sources(recipe: Recipe) -> tuple[list[SourceSettings], str | None]:
    """Return the sources with their formats detected, and their language code unless only their files have it."""
    code = parse_language_code(recipe.language) if recipe.language else None
    format_languages = [FORMATS[source.format].language for source in recipe.sources if source.format in FORMATS]
    # Without a language, only a header is read, and only Birzeit's two Arabic layouts get further.
    code_page = get_language_without_lemmatiser(code or next(filter(None, format_languages), "ar")).code_page
    sources = [locate_benchmark_files(_detect_format(source, code_page)) for source in recipe.sources]
    for source in sources:
        source_format = FORMATS[source.format]
        if source_format.language and code not in (None, source_format.language):
            raise InputError(f"The {source.format} lexicon is in the language {source_format.language}, not {code}.")
        if source_format.read_corpus and not all(FORMATS[other.format].read_corpus for other in sources):
            raise InputError(f"{source.path} is a sense-tagged corpus, which can be mixed with other corpora only.")
        if not (source_format.read or source_format.read_corpus) and len(sources) > 1:
            raise InputError(f"{source.path} holds finished pairs, which cannot be mixed with another source.")
        if source_format.read_corpus:
            get_installed_path("wordnet")
        code = code or source_format.language
    if code and sources[0].format not in ("mcl-wic", "dataset"):
        language_of(code, recipe.align.lemmatiser, recipe.align.database)
    elif tables := [source.path for source in sources if source.format in _TABLE_FORMATS]:
        raise InputError(f"Name the language of {tables[0]}: --language ar, en, fr, ..., or `language` in the recipe.")
    return sources, code


def _detect_format(source: SourceSettings, code_page: str | None) -> SourceSettings:
    if source.format == "mcl-wic" and not source.path:
        return replace(source, path=require_mcl_wic_directory())
    location = source.path or get_installed_path(source.format)
    require_content(location)
    if source.format != "auto":
        return source
    fs, path = get_filesystem(location)
    if fs.isdir(path):
        format_name: Any = "dataset" if fs.exists(f"{path}/{MANIFEST}") else "mcl-wic"
    else:
        with open_local_copy(location) as file:
            format_name = detect_format(file, source, code_page)
    try:
        return replace(source, format=format_name)
    except ValueError as error:
        raise InputError(f"{location}: {error}.") from error


def _load_extra_recipe(name: str, parent: Recipe) -> Recipe:
    """Load an entry of `wic.also`. A bare table gets the language of the `parent` recipe."""
    if (recipe := load_recipe(name)).wic.also:
        raise InputError(f"{name} is in wic.also, and has a wic.also of its own. List all in one.")
    parent_format = parent.sources[0].format
    language = parent.language or FORMATS.get(parent_format, FORMATS["table"]).language
    language = language or ("en" if parent_format == "mcl-wic" else None)  # That of its training set.
    code_page = get_language_without_lemmatiser(language or "ar").code_page
    is_bare_table = not recipe.language and _detect_format(recipe.sources[0], code_page).format in _TABLE_FORMATS
    return recipe.model_copy(update={"language": language}) if is_bare_table else recipe
