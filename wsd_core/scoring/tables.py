"""Format scores as text tables, for the terminal and the HTML report."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from wsd_core.scoring.all_words import AllWordsMetrics
from wsd_core.scoring.comparison import MeanAndDeviation, SystemComparison
from wsd_core.scoring.evaluate import Metrics, SubsetMetrics
from wsd_core.scoring.language_check import describe_language_mismatch
from wsd_core.scoring.outcomes import MIN_INTERVAL_LEMMAS, Difference

_SYSTEM_TITLES = {
    "model": "Model",
    "model_choice": "Model, one sense",
    "untrained": "Untrained backbone",
    "lesk": "Word overlap (Lesk)",
    "first_sense": "First sense",
    "most_frequent_sense": "Most frequent sense",
    "chance": "Chance",
    "always_false": "Always false",
    "answers": "F1",
}
_SUBSET_TITLES = {
    "all": "All words",
    "ambiguous": "Words with two or more senses",
    "unseen_glosses": "Two or more senses, true gloss not seen in training",
    "no_overlap": "Two or more senses, no context word in a gloss",
}
_NO_GOLD_WARNING = "The test set has no gold labels, so there are answers but no scores. --gold names a gold file."
TOO_FEW_LEMMAS_WARNING = (
    f"A confidence interval needs at least {MIN_INTERVAL_LEMMAS} test lemmas, so none is given for fewer."
)
_BREAKDOWN_TITLES = {"pos": "Part of speech", "senses": "Number of senses", "context_length": "Words in the context"}
_ALL_WORDS_TITLES = {"all": "All", "without_dev": "All, without the dev set (semeval2007)"}
_CLASS_METRIC_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_GAIN_HEADER = ("Sense accuracy, ambiguous words", "p", "Pair accuracy", "p")
# ArabGlossBERT compared its models under this signal.
_MODEL_TABLE_SIGNAL = "quotes"


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def build_subset_table(name: str, subset: SubsetMetrics, *, with_intervals: bool = True) -> Table:
    def format_accuracy(value: float | None, interval: list[float] | None) -> str:
        suffix = f" {_format_interval(interval)}" if interval and with_intervals else ""
        return "-" if value is None else f"{value:.1f}{suffix}"

    rows = [
        (
            _SYSTEM_TITLES[system],
            format_accuracy(metrics["sense_accuracy"], metrics["sense_interval"]),
            format_accuracy(metrics["pair_accuracy"], metrics["pair_interval"]),
            *(
                f"{scores['precision']:.1f} / {scores['recall']:.1f} / {scores['f1']:.1f}"
                for scores in (metrics["true"], metrics["false"])
            ),
        )
        for system, metrics in subset["systems"].items()
    ]
    title = f"{_SUBSET_TITLES[name]} ({subset['contexts']:,} contexts, {subset['pairs']:,} pairs)"
    return Table(title, ("System", "Sense accuracy", "Pair accuracy", "True P / R / F1", "False P / R / F1"), rows)


def build_breakdown_tables(metrics: Metrics) -> list[Table]:
    return [
        Table(
            f"Sense accuracy by {_BREAKDOWN_TITLES[kind].lower()}",
            (
                _BREAKDOWN_TITLES[kind],
                "Contexts",
                *(_SYSTEM_TITLES[name] for name in next(iter(groups.values()))["sense_accuracy"]),
            ),
            [
                (name, f"{group['contexts']:,}", *(f"{value:.1f}" for value in group["sense_accuracy"].values()))
                for name, group in groups.items()
            ],
        )
        for kind, groups in metrics["breakdowns"].items()
    ]


def build_gain_table(metrics: Metrics) -> Table:
    rows = [(_SYSTEM_TITLES[name], *_format_gains(gain)) for name, gain in metrics["gains"].items()]
    return Table("The model's gain over each baseline", ("Baseline", *_GAIN_HEADER), rows)


def build_all_words_table(parts: dict[str, AllWordsMetrics]) -> Table:
    rows = [
        (
            _ALL_WORDS_TITLES.get(name, name),
            f"{part['instances']:,}",
            *(f"{metrics['f1']:.1f}" for metrics in part["systems"].values()),
        )
        for name, part in parts.items()
    ]
    return Table(
        "All-words F1", ("Part", "Instances", *(_SYSTEM_TITLES[name] for name in parts["all"]["systems"])), rows
    )


def build_comparison_tables(systems: list[SystemComparison]) -> list[Table]:
    """Return ArabGlossBERT's tables of models and of signals, where `systems` vary in them, and the paired tests."""

    def get_setting_values(name: str) -> list[str]:
        return list(dict.fromkeys(system["setting"].get(name, "") for system in systems))

    def filter_systems(name: str, value: str) -> list[SystemComparison]:
        return [system for system in systems if system["setting"].get(name, "") == value]

    if systems[0]["task"] == "wic":
        return [_build_method_table(systems)]
    backbones, signals, tables = get_setting_values("backbone"), get_setting_values("signal"), []
    if len(signals) == 1 or len(backbones) > 1:
        signal = _MODEL_TABLE_SIGNAL if _MODEL_TABLE_SIGNAL in signals else signals[0]
        title = f"Models, with the signal {signal}" if signal else "Models"
        tables.append(
            _build_per_class_table(title, "backbone" if backbones[0] else "name", filter_systems("signal", signal))
        )
    if len(signals) > 1:
        tables += [
            _build_per_class_table(f"Signals, with {name}", "signal", filter_systems("backbone", name))
            for name in backbones
        ]
    names = _get_system_names(systems)
    rows = [
        (
            name,
            str(system["runs"]),
            *(_format_mean(system["figures"].get(metric)) for metric in ("sense_accuracy", "pair_accuracy")),
        )
        for name, system in zip(names, systems, strict=True)
    ]
    tables.append(Table("Accuracy", ("System", "Runs", "Sense accuracy, ambiguous words", "Pair accuracy"), rows))
    gains = [(name, *_format_gains(system["gain"])) for name, system in zip(names[1:], systems[1:], strict=True)]
    return [*tables, Table(f"Gain over {names[0]}", ("System", *_GAIN_HEADER), gains)] if gains else tables


def _get_system_names(systems: list[SystemComparison]) -> list[str]:
    """Name each of `systems` by the values of the settings that vary among them."""
    keys = list(systems[0]["setting"])
    varying_keys = [key for key in keys if len({system["setting"].get(key) for system in systems}) > 1] or keys
    return [", ".join(system["setting"][key] for key in varying_keys) for system in systems]


def _build_method_table(systems: list[SystemComparison]) -> Table:
    """Return Lotus's Table 1 (Std is the population standard deviation), with the interval and the paired test."""
    names, run_count = _get_system_names(systems), max(system["runs"] for system in systems)
    rows = [
        (
            name,
            *(f"{accuracy:.1f}" for accuracy in system["pair_accuracies"]),
            *"-" * (run_count - system["runs"]),
            f"{statistics.fmean(system['pair_accuracies']):.2f}",
            f"{statistics.pstdev(system['pair_accuracies']):.3f}",
            _format_interval(system["pair_interval"]) or "-",
            *_format_gains(system["gain"])[2:],
        )
        for name, system in zip(names, systems, strict=True)
    ]
    header = (
        "Method",
        *(f"Run {run_number}" for run_number in range(1, run_count + 1)),
        "Average",
        "Std",
        "95% interval",
        "Gain",
        "p",
    )
    return Table(f"Accuracy, and the gain over {names[0]}", header, rows)


def build_wic_tables(metrics: Metrics) -> list[Table]:
    """Return the tables of word-in-context `metrics`, or an empty list if the test set has no labels."""
    if not (subsets := metrics["subsets"]):
        return []
    overall_table = build_subset_table("all", subsets["all"])
    rows = [(row[0], *row[2:]) for row in overall_table.rows]
    tables = [
        Table(f"Pairs scored: {subsets['all']['pairs']:,}", ("System", "Accuracy", *overall_table.header[3:]), rows)
    ]
    subset_rows = [
        (
            name,
            f"{subset['pairs']:,}",
            *(f"{subset['systems'][system]['pair_accuracy']:.1f}" for system in ("model", "untrained")),
        )
        for name, subset in subsets.items()
        if name != "all"
    ]
    header = ("Part", "Pairs", _SYSTEM_TITLES["model"], _SYSTEM_TITLES["untrained"])
    tables += [Table("Accuracy by language and part of speech", header, subset_rows)] if subset_rows else []
    gains = build_gain_table(metrics)
    return [*tables, Table(gains.title, ("Baseline", "Accuracy", "p"), [(row[0], *row[3:]) for row in gains.rows])]


def get_warnings(metrics: Metrics) -> list[str]:
    """Return the warnings about one model's `metrics`, for either task."""
    rejected, subsets = metrics.get("rejected"), metrics["subsets"]
    context_count = None if metrics.get("task") == "wic" else subsets["all"]["contexts"]
    warnings = [
        describe_language_mismatch(metrics.get("language_mismatch")),
        f"Rows that were rejected and are not scored: {rejected:,}. See rejects.parquet." if rejected else "",
        "" if subsets else _NO_GOLD_WARNING,
        TOO_FEW_LEMMAS_WARNING if subsets and not subsets["all"]["systems"]["model"]["pair_interval"] else "",
        _describe_leak(metrics["contexts_seen_in_training"], context_count),
    ]
    return list(filter(None, warnings))


def get_comparison_warnings(systems: list[SystemComparison]) -> list[str]:
    warnings = ["" if systems[0]["pair_interval"] else TOO_FEW_LEMMAS_WARNING]
    for system in systems:
        name = ", ".join(system["setting"].values())
        if mismatch := system.get("language_mismatch"):  # Comparisons up to 0.5.0 do not store it.
            warnings.append(f"{name}: {describe_language_mismatch(mismatch)}")
        warnings.append(_describe_leak(system["contexts_seen_in_training"], model=name))
    return list(filter(None, warnings))


def _describe_leak(seen_count: int, context_count: int | None = None, model: str = "The model") -> str:
    if not seen_count:
        return ""
    total = f"of the {context_count:,} " if context_count else ""
    return f"{model} was trained on {seen_count:,} {total}test contexts, so its scores are too high."


def _build_per_class_table(title: str, setting_name: str, systems: list[SystemComparison]) -> Table:
    rows = [
        (
            system["setting"][setting_name] if metric == "precision" else "",
            name,
            *(_format_mean(system["figures"][f"{label}_{metric}"]) for label in ("true", "false")),
            _format_mean(system["figures"]["pair_accuracy"]) if metric == "precision" else "",
        )
        for system in systems
        for metric, name in _CLASS_METRIC_TITLES.items()
    ]
    return Table(title, ("Signal" if setting_name == "signal" else "Model", "", "True", "False", "Accuracy"), rows)


def _format_gains(gain: dict[str, Difference]) -> list[str]:
    texts = []
    for difference in (gain.get("sense_accuracy"), gain.get("pair_accuracy")):
        p_value = difference and ("<0.001" if difference["p"] < 0.001 else f"{difference['p']:.3f}")
        texts += (
            [f"{difference['points']:+.1f} {_format_interval(difference['interval'])}".strip(), str(p_value)]
            if difference
            else ["-", "-"]
        )
    return texts


def _format_interval(interval: list[float] | None) -> str:
    return f"[{interval[0]:.1f}, {interval[1]:.1f}]" if interval else ""


def _format_mean(aggregate: MeanAndDeviation | None) -> str:
    if aggregate is None:
        return "-"
    return f"{aggregate['mean']:.1f}" + ("" if aggregate["sd"] is None else f" ± {aggregate['sd']:.1f}")
