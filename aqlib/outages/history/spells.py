"""Outage events in counties' timelines, and how each was restored."""

import numpy as np

from aqlib.outages.history.timeline import SLOT_MINUTES, Columns, Timelines
from aqlib.store.groups import Groups


def find_events(
    lines: Timelines, threshold: float, gap_minutes: float, min_customers: int
) -> Columns:
    """Return the rows of outage_events; no columns when there are none.

    A reading is on when it reaches both `threshold`, a share of the customers, and
    `min_customers`. Those at most `gap_minutes` apart are joined, whatever lies between them.
    """
    is_on = lines.out >= min_customers
    readings = np.flatnonzero(is_on & (lines.ratio >= threshold) if threshold else is_on)
    if not len(readings):
        return {}
    on, out = lines.places[readings], lines.out[readings]
    reach = int(np.clip(gap_minutes / SLOT_MINUTES, 1, lines.n_slots))
    events = Groups(lines.county_at(on), (np.diff(on, prepend=0) > reach).cumsum())
    firsts, lasts = events.starts, events.starts + events.sizes - 1
    start, end = on[firsts], on[lasts] + 1
    county = lines.county_at(start)
    opening, closing = lines.edges[county], lines.edges[county + 1]
    peak = events.max(out)
    peaks = events.spread(peak)
    unknown = np.flatnonzero(~lines.is_known)

    def n_known(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        first, stop = np.maximum(first, opening), np.minimum(stop, closing)
        return np.asarray(stop - first - (unknown.searchsorted(stop) - unknown.searchsorted(first)))

    is_cut_at_end = n_known(end, end + reach) == 0

    def minutes_until(share_left: float) -> np.ndarray:
        last_above = events.max(np.where(out > share_left * peaks, on, -1))
        restored = _next_at_or_under(lines, start, last_above, share_left * peak)
        is_hidden = (restored >= closing) | (is_cut_at_end & (restored >= end))
        return np.where(is_hidden, np.nan, restored - start) * SLOT_MINUTES

    at_peak = events.min(np.where(out == peaks, on, lines.edges[-1]))
    return {
        "county": county,
        "event_id": np.arange(len(start)) - county.searchsorted(county) + 1,
        "start": lines.times_at(start),
        "end": lines.times_at(end - 1, later_by=1),
        "duration_minutes": (end - start) * SLOT_MINUTES,
        "peak_customers": peak,
        "peak_ratio": events.max(lines.ratio[readings]),
        "lowest_customers": events.min(out),
        "customer_hours": lines.customer_hours(readings[firsts], readings[lasts] + 1),
        "minutes_to_peak": (at_peak - start) * SLOT_MINUTES,
        "minutes_to_50_restored": minutes_until(0.5),
        "minutes_to_90_restored": minutes_until(0.1),
        "unknown_minutes": (end - start - n_known(start, end)) * SLOT_MINUTES,
        "is_cut_at_start": n_known(start - reach, start) == 0,
        "is_cut_at_end": is_cut_at_end,
    }


def _next_at_or_under(
    lines: Timelines, start: np.ndarray, after: np.ndarray, level: np.ndarray
) -> np.ndarray:
    """Find each event's first place past `after` that is down to its level, before the next."""
    limit = np.append(start[1:], lines.edges[-1])
    found = np.full(len(start), np.nan)
    # Nearly all are down within a few slots, so look ahead only as far as some event needs.
    waiting, width = np.arange(len(start)), 4
    while len(waiting):
        ahead = np.minimum(after[:, None] + np.arange(1, width + 1), limit[waiting, None] - 1)
        is_down = (lines.reported.take(ahead) <= level[waiting, None]) & lines.is_known.take(ahead)
        is_found = is_down.any(axis=1)
        found[waiting[is_found]] = (after + 1 + is_down.argmax(axis=1))[is_found]
        goes_on = ~is_found & (after + width + 1 < limit[waiting])
        waiting, after, width = waiting[goes_on], after[goes_on] + width, min(4 * width, 4096)
    return found
