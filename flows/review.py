"""Export a dataset's review sheets, and import the filled sheets into a workspace. These calls need no Prefect."""

from dataclasses import dataclass, field

from flows.locations import Location, OutputLocation, resolve_output_location
from storage.datasets import read_pairs
from storage.decisions import load_decisions, save_decisions
from storage.files import create_new_path, open_local_copy, require_local_path, resolve_location
from storage.output import open_dataset
from storage.tables import read_table
from storage.workspace import Workspace
from wsd_core.datasets.pairs import DISPLAY_COLUMNS
from wsd_core.errors import InputError
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.review import doubtful_targets
from wsd_core.review import sample as sampling
from wsd_core.sheets.reading import read_sheet
from wsd_core.sheets.writing import write_form
from wsd_core.task_types import WIC


@dataclass(frozen=True, kw_only=True)
class ImportSummary:
    blank: int
    """The number of rows without an answer."""
    accepted: int = 0
    rejected: int = 0
    changed: int = 0
    """The number of rows whose decision or target differs from the stored one."""
    error_rates: dict[str, sampling.ErrorRate] = field(default_factory=dict)
    """For a sample: the error rates under the keys "all", "true" and "false"."""


def export_sheet(
    dataset: OutputLocation,
    sheet: Location,
    *,
    workspace: Location | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> int:
    """Write the doubtful rows that `workspace` has no decision for to `sheet`, and return the row count.

    `limit` keeps only the most useful rows. `sample` writes that many random pairs instead, drawn with `seed`.
    """
    if limit is not None and sample is not None:
        raise InputError(f"limit={limit} applies to doubtful rows, and cannot be combined with sample={sample}.")
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1; got {limit}.")
    output = open_dataset(resolve_output_location(dataset))
    if output.task_type is WIC:
        raise InputError("Review sheets are for gloss datasets. To set a pair's targets, give offsets in its table.")
    language = get_language_without_lemmatiser(output.manifest.language)
    with create_new_path(require_local_path(sheet)) as path:
        if sample is None:
            pairs = read_pairs(output, ["lemma", "source_gloss", "label"])
            rejects, senses = read_table(output, "rejects"), read_table(output, "senses", ["lemma", "pos"])
            decisions = load_decisions(Workspace(workspace), language.code)
            rows = doubtful_targets.build_review_rows(rejects, senses, pairs[pairs["label"]], language, decisions)[
                :limit
            ]
        else:
            rows = sampling.build_sample_rows(read_pairs(output, DISPLAY_COLUMNS), sample, seed, language.code)
        write_form(
            path, rows, doubtful_targets.FORM if sample is None else sampling.FORM, right_to_left=language.right_to_left
        )
    return len(rows)


def import_sheet(sheet: Location, *, workspace: Location | None = None, tab: str | None = None) -> ImportSummary:
    """Store the decisions in `sheet` for every later build, or compute a sample's error rates.

    `tab` selects a worksheet, if the workbook has several with the same columns.
    """
    with open_local_copy(resolve_location(sheet)) as path:
        layout, row_iterator = read_sheet(path, sampling.LAYOUT, doubtful_targets.LAYOUT, code_page="cp1256", sheet=tab)
        rows = list(row_iterator)
    if layout is sampling.LAYOUT:
        rates = sampling.compute_error_rates(rows)
        if not rates:
            raise InputError(f"No row of {path.name} has right or wrong under check.")
        return ImportSummary(blank=sum(not row.get_text("check").strip() for row in rows), error_rates=rates)
    decisions_by_language = doubtful_targets.parse_decisions(rows)
    if not decisions_by_language:
        raise InputError(f"No row of {path.name} has a decision or a correction.")
    target_workspace = Workspace(workspace)
    target_workspace.require_writable()
    changed_count = save_decisions(target_workspace, decisions_by_language)
    answers = [decision.accepted for decisions in decisions_by_language.values() for decision in decisions.values()]
    blank_count = sum(not (row.get_text("decision") + row.get_text("correction")).strip() for row in rows)
    return ImportSummary(
        blank=blank_count, accepted=answers.count(True), rejected=answers.count(False), changed=changed_count
    )
