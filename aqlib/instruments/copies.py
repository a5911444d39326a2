"""Rows that share a time: copies from overlapping exports, or a clock that was set back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

ORIGINAL, DUPLICATE, CONFLICT = range(3)
# Exports of one size distribution in two units agree only to their rounding.
RELATIVE_ROUNDING, BIN_ROUNDING = 1e-3, 0.1


def find_copies(
    ticks: np.ndarray,
    owner: np.ndarray,
    order: np.ndarray,
    values: np.ndarray,
    compared: Sequence[int],
    is_sizer: bool,
) -> np.ndarray:
    """Tell apart the rows that share a time.

    The same values again are a duplicate, which fills the gaps in the first row's `values`. Other
    values from another export conflict with the first. Other values within one export are
    measurements too, made after the clock was set back.
    """
    copies = np.full(len(ticks), ORIGINAL, np.int8)
    is_tied = np.diff(ticks) == 0
    if not is_tied.any():
        return copies
    rows = np.flatnonzero(np.r_[is_tied, False] | np.r_[False, is_tied])
    tied = pd.DataFrame({"tick": ticks[rows], "owner": owner[rows], "row": rows})
    tied["turn"] = tied.groupby(["tick", "owner"]).cumcount()
    first = tied.groupby(["tick", "turn"])["row"].transform("first").to_numpy()
    is_again = (first == rows) & (tied["turn"] > 0).to_numpy()
    model = np.where(is_again, rows - 1, first)
    rows, model, is_again = rows[model != rows], model[model != rows], is_again[model != rows]
    ours, theirs = order[rows], order[model]
    # Two files may each hold some of a time's species, as anions and cations often do.
    may_differ_by_gaps = ~is_again & (not is_sizer)

    def agree() -> np.ndarray:
        is_same = np.ones(len(rows), bool)
        for row in compared:
            pair = values[row, ours], values[row, theirs]
            is_close = np.isclose(*pair, RELATIVE_ROUNDING, BIN_ROUNDING * is_sizer, True)
            is_same &= is_close | (may_differ_by_gaps & np.isnan(pair[0] + pair[1]))
        return is_same

    is_same = agree()
    if (gives := np.flatnonzero(is_same & may_differ_by_gaps)).size:
        for column in values:
            fills = gives[np.isnan(column[theirs[gives]]) & ~np.isnan(column[ours[gives]])]
            gaps, firsts = np.unique(theirs[fills], return_index=True)
            column[gaps] = column[ours[fills[firsts]]]
        is_same = agree()  # A third file may disagree with what the second filled in.
    copies[rows] = np.where(is_same, DUPLICATE, np.where(is_again, ORIGINAL, CONFLICT))
    return copies
