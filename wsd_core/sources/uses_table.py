"""The columns of a table of lemmas and contexts, which `align` and `predict` read."""

from dataclasses import replace

from wsd_core.sources.table import LAYOUT

_REQUIRED_COLUMNS = ("lemma", "context")
USES_LAYOUT = replace(
    LAYOUT,
    names={"lemma": "lemma", "context": "context", "pos": LAYOUT.names["pos"]},
    fallback_names={column: f"{LAYOUT.names[column]} {LAYOUT.fallback_names[column]}" for column in _REQUIRED_COLUMNS},
    required=_REQUIRED_COLUMNS,
    repeatable=(),
)
