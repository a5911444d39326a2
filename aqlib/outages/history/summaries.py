"""Timelines as readings, as 6-hour blocks, and as counts of how well each county reports."""

import numpy as np

from aqlib.outages.history.eaglei import BLANK
from aqlib.outages.history.timeline import SLOTS_PER_BLOCK, Columns, Timelines


def readings(lines: Timelines) -> Columns:
    """Return the rows of outage_readings, with BLANK for a missing count."""
    return {
        "county": lines.county_at(lines.places),
        "time": lines.times_at(lines.places),
        "customers_out": lines.counts,
        "total_customers": np.fmax(lines.total, BLANK).astype(np.int64),
        "is_dropout": lines.is_dropout.take(lines.places),
        "exceeds_total": lines.counts > lines.total,
    }


def blocks(lines: Timelines, min_samples: int) -> Columns:
    """Return the rows of outage_blocks. The block [T - 6 h, T) is labelled T."""
    starts = np.arange(0, lines.edges[-1], SLOTS_PER_BLOCK)
    block = lines.places // SLOTS_PER_BLOCK
    n_samples = _count_by_block(lines.is_known)
    # Each block starts from zero, or from NaN if nothing can be said of it.
    max_ratio = np.where(n_samples > 0, 0, np.nan) * lines.total_at(starts)
    sums = max_ratio + np.bincount(block, lines.ratio, len(starts))
    most_out = np.zeros(len(starts), np.int32)
    np.maximum.at(most_out, block, lines.out)
    with np.errstate(invalid="ignore"):
        np.maximum.at(max_ratio, block, lines.ratio)
    return {
        "county": lines.county_at(starts),
        "valid_time": lines.times_at(starts, later_by=SLOTS_PER_BLOCK),
        "max_ratio": max_ratio,
        "mean_ratio": sums / n_samples,
        "max_customers_out": np.where(n_samples > 0, most_out, BLANK),
        "n_rows": np.bincount(block, minlength=len(starts)),
        "n_samples": n_samples,
        "passes_qc": n_samples >= min_samples,
        "is_reporting": _count_by_block(lines.is_silent) < SLOTS_PER_BLOCK,
    }


def quality(lines: Timelines) -> Columns:
    """Count each county's quarter hours of each kind."""

    def among_readings(is_kind: np.ndarray) -> np.ndarray:
        return np.diff(lines.places[is_kind].searchsorted(lines.edges))

    def in_grid(is_kind: np.ndarray) -> np.ndarray:
        return _count_by_block(is_kind).reshape(len(is_kind), -1).sum(axis=1, dtype=np.int64)

    n_readings = np.diff(lines.places.searchsorted(lines.edges))
    n_known_readings = n_readings - among_readings(~lines.is_known.take(lines.places))
    n_silent_readings = among_readings(lines.is_silent.take(lines.places))
    return {
        "n_readings": n_readings,
        "n_blank": among_readings(lines.counts == BLANK),
        "n_zero": among_readings(lines.counts == 0),
        "n_absent": in_grid(lines.is_known) - n_known_readings,
        "n_silent": in_grid(lines.is_silent & lines.runs.ran) - n_silent_readings,
        "n_dropouts": in_grid(lines.is_dropout),
        "n_over_total": among_readings(lines.counts > lines.total),
    }


def _count_by_block(is_true: np.ndarray) -> np.ndarray:
    """Count eight places at a time, several times faster than adding them up."""
    counts = np.bitwise_count(is_true.ravel().view(np.uint64))
    return np.asarray(counts[0::3] + counts[1::3] + counts[2::3])
