"""Finding a table's header row, and reporting the missing columns if there is none."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from wsd_core.errors import InputError
from wsd_core.sheets.decoding import MOJIBAKE
from wsd_core.sheets.layout import Layout

_MAX_LISTED_COLUMNS = 30
# One match may be a data row, such as the entry for the lemma "word".
_MIN_MATCHED_COLUMNS = 2

type Grid = Sequence[Sequence[str]]
"""The first rows of a sheet, or of a text file that is split at one separator."""


def find_layout(header: Sequence[str], layouts: Sequence[Layout]) -> Layout | None:
    """Return the first of `layouts` whose required columns are all in `header`."""
    return next((layout for layout in layouts if not layout.find_missing_columns(header)), None)


def find_header(grid: Grid, layouts: Sequence[Layout]) -> int | None:
    """Return the index of the first row of `grid` that is a header of one of `layouts`."""
    return next((index for index, row in enumerate(grid) if find_layout(row, layouts)), None)


def create_header_error(
    filename: str, grids: Sequence[Grid], layouts: Sequence[Layout], encoding: str = "utf-8"
) -> InputError:
    """Return an error that lists the likeliest header's columns, and those that the closest layout also needs.

    Of equally close `layouts`, the last is used. A legacy `encoding` is reported if the header is not ASCII.
    """
    header = _guess_header(grids, layouts)
    layout = min(
        reversed(layouts),
        key=lambda candidate: (len(candidate.find_missing_columns(header)), -candidate.count_exact_matches(header)),
    )
    missing_columns = layout.find_missing_columns(header)
    expected = "; ".join(
        layout.overrides.get(name) or " or ".join(layout.names[name].split()[:3]) for name in missing_columns
    )
    names = [repr(cell[:30]) for cell in header if cell.strip()]
    actual = ", ".join(names[:_MAX_LISTED_COLUMNS]) or "nothing"
    if len(names) > _MAX_LISTED_COLUMNS:
        actual += f" and {len(names) - _MAX_LISTED_COLUMNS:,} more"
    sentences = [f"{filename} has no header row with these columns: {expected}. The closest row has {actual}."]
    if MOJIBAKE.search(actual):
        sentences.append("It has garbled letters: export the file again as UTF-8.")
    elif not (actual.isascii() or encoding.lower().startswith("utf")):
        sentences.append(f"It was read as {encoding}. If that is wrong, check the language or save it as UTF-8.")
    sentences.append(layout.error_hint.format(" ".join(f"--column {name}=NAME" for name in missing_columns)))
    return InputError(" ".join(sentences))


def _guess_header(grids: Sequence[Grid], layouts: Sequence[Layout]) -> Sequence[str]:
    """Return the row with the most recognised column names, or else the first full row of the most regular grid."""

    def count_matches(row: Sequence[str]) -> int:
        return max(len(layout.match_columns(row)) for layout in layouts)

    best_row = max((row for grid in grids for row in grid), key=count_matches, default=[])
    if count_matches(best_row) >= _MIN_MATCHED_COLUMNS:
        return best_row
    rows = [row for row in max(grids, key=_count_regular_rows, default=[]) if _count_values(row)]
    typical_count = median_low(map(_count_values, rows)) if rows else 0
    return next((row for row in rows if _count_values(row) >= min(typical_count, 3)), [])


def _count_regular_rows(grid: Grid) -> int:
    """Count the rows that have the commonest width, among those with several values."""
    return max(Counter(len(row) for row in grid if _count_values(row) > 1).values(), default=0)


def _count_values(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
