"""The metric of the all-words benchmarks: F1 over answers given as sense keys."""

from collections import defaultdict
from typing import NotRequired, TypedDict

import pandas as pd

from wsd_core.sources.raganato import KeysByInstance
from wsd_core.sources.wordnet import parse_key_pos
from wsd_core.tables import iterate_rows

_DEV_SET = "semeval2007"


class KeyMetrics(TypedDict):
    answered: int
    precision: float
    recall: float
    f1: float


class AllWordsMetrics(TypedDict):
    instances: int
    systems: dict[str, KeyMetrics]
    unknown_keys: NotRequired[list[str]]
    """The answers' keys that are not in WordNet 3.0. Only the part "all" of a file of answers has it."""


def get_sense_keys(pairs: pd.DataFrame) -> KeysByInstance:
    """Return the sense keys in `pairs` by instance id. An id includes the corpus name only if there are several."""
    is_single_corpus = pairs["source"].nunique() == 1
    keys: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for source, context_id, key in iterate_rows(pairs[["source", "context_id", "sense_id"]]):
        instance = context_id.removeprefix(f"{source}:")
        keys[instance if is_single_corpus else f"{source}.{instance}"] += (key,)
    return dict(sorted(keys.items()))


def select_top_keys(pairs: pd.DataFrame, scores: pd.Series) -> KeysByInstance:
    """Return the key of each instance's top-scored sense. The earlier sense wins a tie."""
    return get_sense_keys(pairs.loc[scores.groupby(pairs["context_id"]).idxmax()])


def score_keys(gold: KeysByInstance, systems: dict[str, KeysByInstance]) -> dict[str, AllWordsMetrics]:
    """Score `systems` against `gold`: overall, without the dev set, by constituent dataset and by part of speech."""
    instances_by_dataset: dict[str, list[str]] = defaultdict(list)
    instances_by_pos: dict[str, list[str]] = defaultdict(list)
    for instance, keys in gold.items():
        # In ALL, an instance id is dataset.document.sentence.word.
        instances_by_dataset[instance.partition(".")[0] if instance.count(".") > 2 else ""].append(instance)
        instances_by_pos[parse_key_pos(keys[0]) or "other"].append(instance)
    subsets = {"all": list(gold)}
    if len(instances_by_dataset) > 1:
        if dev_instances := set(instances_by_dataset.get(_DEV_SET, ())):
            subsets["without_dev"] = [instance for instance in gold if instance not in dev_instances]
        subsets |= {name or "other": instances for name, instances in instances_by_dataset.items()}
    return {
        name: AllWordsMetrics(
            instances=len(instances),
            systems={system: _compute_key_metrics(instances, gold, keys) for system, keys in systems.items()},
        )
        for name, instances in (subsets | dict(sorted(instances_by_pos.items()))).items()
    }


def _compute_key_metrics(instances: list[str], gold: KeysByInstance, answers: KeysByInstance) -> KeyMetrics:
    """Score `answers` on `instances`. Multiple answers share one point, and a missing answer lowers only recall."""
    answered = [instance for instance in instances if instance in answers]
    credit = sum(len({*answers[instance]} & {*gold[instance]}) / len(answers[instance]) for instance in answered)
    return KeyMetrics(
        answered=len(answered),
        precision=100 * credit / len(answered) if answered else 0.0,
        recall=100 * credit / len(instances),
        f1=200 * credit / (len(answered) + len(instances)),
    )
