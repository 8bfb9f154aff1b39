"""Reader for the published ArabGlossBERT pair file, which is a labelled dataset and not a lexicon."""

from pathlib import Path

import pandas as pd

from wsd_core.errors import InputError
from wsd_core.settings import SourceSettings
from wsd_core.sheets.layout import Layout
from wsd_core.sheets.reading import Row, read_sheet
from wsd_core.sources.cells import normalise_pos
from wsd_core.sources.entries import Credit

LAYOUT = Layout(
    names={
        "concept": "Concept_id",
        "source_lemma": "Diac_lemma",
        "lemma": "Undiac_lemma",
        "gloss": "Gloss",
        "target": "Target",
        "context": "Example",
        "is_training": "Is_training",
        "label": "Label",
        "pos": "POS",
    },
    required=("lemma", "gloss", "target", "context", "is_training", "label"),
)
CREDIT = Credit(
    name="arabglossbert",
    licence="Birzeit University's terms for the ArabGlossBERT dataset",
    note="The pairs, labels and test set are as published; dev is taken from the training pairs.",
)


def read_pairs(path: Path, source: SourceSettings) -> pd.DataFrame:
    """Return all rows of the pair file at `path`, without normalising their text."""
    _, rows = read_sheet(path, LAYOUT.override_columns(source.columns), code_page="cp1256", sheet=source.sheet)
    pairs = pd.DataFrame(map(_parse_pair, rows))
    if pairs.empty:
        raise InputError(f"{path.name} has no pairs.")
    return pairs


def _parse_pair(row: Row) -> dict[str, object]:
    return {
        **{column: row.get_text(column) for column in ("lemma", "gloss", "target", "context")},
        **{column: row.parse_boolean(column) for column in ("is_training", "label")},
        "source_ref": row.get_text("concept") or f"row {row.number}",
        "source_lemma": row.get_text("source_lemma") or row.get_text("lemma"),
        "pos": normalise_pos(row.get_text("pos")),
    }
