"""The steps from a recipe's sources to its dataset."""

from flows.recipes.plan import RunPlan
from storage.output import DatasetOutput
from tasks.adopt import adopt_pairs
from tasks.align import align_examples
from tasks.clean import clean_entries
from tasks.convert import convert_to_wic
from tasks.extend import extend_training_set
from tasks.extract import extract_entries
from tasks.join import join_corpora
from tasks.pair import pair_examples
from tasks.read_wic import read_wic_pairs
from tasks.split import split_examples
from tasks.step import StepContext
from wsd_core.sources import FORMATS
from wsd_core.task_types import WIC


def build_dataset(context: StepContext, plan: RunPlan) -> DatasetOutput:
    """Build the plan's dataset, up to but not including paraphrasing."""
    datasets = [_read_sources(context, source_plan) for source_plan in (plan, *plan.extra_plans)]
    dataset, *extra_datasets = (
        dataset
        if dataset.task_type is plan.task_type
        else convert_to_wic(context, dataset, plan.recipe.wic, plan.recipe.split.seed)
        for dataset in datasets
    )
    return extend_training_set(context, dataset, extra_datasets) if extra_datasets else dataset


def _read_sources(context: StepContext, plan: RunPlan) -> DatasetOutput:
    recipe, first = plan.recipe, plan.sources[0]
    source_format = FORMATS[first.format]
    if first.format == "dataset":
        return context.open_dataset(str(first.path))
    if source_format.task == WIC.name:
        return read_wic_pairs(context, first, plan.language_tag, recipe.align, recipe.split)
    if source_format.read_corpus:
        return join_corpora(context, plan.sources, recipe.split, recipe.pair)
    if not source_format.read:
        return adopt_pairs(context, first, recipe.align, recipe.split)
    extracted = [extract_entries(context, source, plan.language_tag, recipe.align) for source in plan.sources]
    cleaned = clean_entries(context, extracted, recipe.clean)
    aligned = align_examples(context, cleaned, recipe.align)
    partitioned = split_examples(context, aligned, recipe.split)
    return pair_examples(context, extracted, cleaned, aligned, partitioned, recipe.pair)
