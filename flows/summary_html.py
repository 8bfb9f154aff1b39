"""The summary tables of datasets, models and scores as HTML, for notebooks."""

from collections.abc import Iterable, Mapping

from flows import summary_tables
from storage.output import DatasetOutput
from wsd_core.notebook_html import render_paragraph, render_table
from wsd_core.scoring import tables
from wsd_core.scoring.comparison import SystemComparison
from wsd_core.scoring.tables import Table


def render_parts(parts: Iterable[Table | str]) -> str:
    return "".join(render_table(*part) if isinstance(part, Table) else render_paragraph(part) for part in parts)


def render_dataset(dataset: DatasetOutput) -> str:
    sources = Table("", ("Source", "Licence"), [(source.name, source.licence) for source in dataset.manifest.sources])
    parts: list[Table | str] = [sources, *summary_tables.build_size_tables(dataset)]
    parts += summary_tables.describe_dataset(dataset)
    if dataset.details.paraphrase:
        parts.append(summary_tables.describe_translation_cost(dataset.details.paraphrase))
    return render_parts(parts)


def render_comparison(systems: list[SystemComparison]) -> str:
    warnings = (f"Warning: {warning}" for warning in tables.get_comparison_warnings(systems))
    return render_parts([*tables.build_comparison_tables(systems), *warnings])


def render_directories(directories: Mapping[str, str], title: str = "") -> str:
    return render_table(title, ("Output", "Directory"), directories.items())
