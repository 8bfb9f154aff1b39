"""The diff between the pairs of two builds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wsd_core.tables import compute_membership_mask

CHANGE_KINDS = ("added", "dropped", "relabelled", "moved", "edited")


def diff_pairs(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each change, with the pair's current values. A pair with two kinds of change has two rows.

    `moved` means to another split. `edited` means a change of the span, or of text that `pair_id` ignores.
    """
    old_indices = pc.index_in(pa.array(new["pair_id"]), pa.array(old["pair_id"])).fill_null(-1).to_numpy()
    is_in_old = old_indices >= 0

    def select_changed_rows(*columns: str) -> pd.DataFrame:
        # Compare column by column, because a joined table would double the memory use.
        is_changed = np.zeros(len(new), dtype=bool)
        for column in columns if len(old) else ():
            new_values, old_values = new[column], old[column].iloc[old_indices].set_axis(new.index)
            is_changed |= (
                (new_values != old_values).fillna(False) | (new_values.isna() != old_values.isna())
            ).to_numpy(dtype=bool)
        is_changed &= is_in_old
        return pd.DataFrame(new[is_changed]).assign(split_before=old["split"].iloc[old_indices[is_changed]].array)

    tables = (
        new[~is_in_old],
        old[~compute_membership_mask(old["pair_id"], new["pair_id"])],
        select_changed_rows("label"),
        select_changed_rows("split"),
        select_changed_rows(*new.columns.drop(["pair_id", "lemma", "pos", "label", "split"])),
    )
    rows = pd.concat(
        (table.assign(change=kind) for kind, table in zip(CHANGE_KINDS, tables, strict=True)), ignore_index=True
    )
    return rows.assign(split_before=rows["split_before"].fillna(""))[["change", *new.columns, "split_before"]]
