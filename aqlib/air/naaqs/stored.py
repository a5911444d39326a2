"""The standards on a workspace's tables and files, redoing only the pieces that changed."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from aqlib import io
from aqlib.air.naaqs import columns
from aqlib.air.naaqs.assessment import Assessment
from aqlib.air.naaqs.dates import is_new_years_day
from aqlib.air.naaqs.days import Days, Key, join, reduce_to_days
from aqlib.air.naaqs.epa_workbooks import EPA_VALUES, epa_values_in
from aqlib.air.naaqs.events import Events
from aqlib.air.naaqs.monitor_files import distinct_monitors, is_monitor_list, monitors_in
from aqlib.air.naaqs.network import Network
from aqlib.air.naaqs.standards import CO, OZONE, POLLUTANTS
from aqlib.config.base import DateOrder
from aqlib.io.fingerprints import digest
from aqlib.store.parquet import Piece
from aqlib.workspace import Workspace

# A piece holds one year, but 8-hour windows cross the new year: ozone's last day reaches forward
# and CO's first day back. Those days are made apart, from the rows around each seam.
_SEAM_GROUPS = (OZONE.group, CO.group)
_SEAM = "seam.arrow"
_DAYS_TO_NEW_YEAR = {"ozone_2015": 1, "ozone_2008": 1, "co_8hr": 0}


def read_companions(workspace: Workspace) -> tuple[pd.DataFrame, pa.Table]:
    """Return the monitor lists and EPA's design values that lie among the raw air files."""
    sources, date_order = workspace.sources("air"), workspace.settings.air.date_order
    folders = workspace.cache("naaqs_files").map_files(_read_companion, sources, date_order)
    monitors, values = (
        [pq.read_table(folder / name) for folder in folders if (folder / name).exists()]
        for name in ("monitors.parquet", "epa.parquet")
    )
    epa_values = [EPA_VALUES.empty_table(), *(rows.cast(EPA_VALUES) for rows in values)]
    return distinct_monitors(monitors), pa.concat_tables(epa_values)


def _read_companion(source: io.Source, folder: Path, date_order: DateOrder | None) -> None:
    if is_monitor_list(source):
        pq.write_table(monitors_in(source, date_order), folder / "monitors.parquet")
    elif len(values := epa_values_in(source)):
        pq.write_table(values, folder / "epa.parquet")


def assess_versions(
    workspace: Workspace, monitors: pd.DataFrame
) -> tuple[Assessment, Assessment, Assessment | None]:
    """Assess all the data; the data without the listed events; and the what-if, if it is asked."""
    settings, network = workspace.settings.naaqs, Network(monitors)
    listed = pd.DataFrame([exclusion.model_dump() for exclusion in settings.exclusions])
    names = workspace.table("air_sites", ["aqsid", "site_name", "county_name"])

    def assess(cache: str, events: Events) -> Assessment:
        return Assessment(_stored_days(workspace, cache, network, events), network, names)

    all_data = assess("naaqs_days", Events())
    reported = assess("naaqs_days_listed", Events(listed)) if len(listed) else all_data
    if not settings.what_if_requested:
        return all_data, reported, None
    return all_data, reported, assess("naaqs_days_what_if", Events(listed, grant_requests=True))


def _stored_days(workspace: Workspace, cache: str, network: Network, events: Events) -> Days:
    groups = {pollutant.group for pollutant in POLLUTANTS.values()}
    pieces = workspace.pieces("pollutant_observations")
    pieces = [piece for piece in pieces if piece.partition["pollutant_group"] in groups]
    context = digest(network.monitors, events.periods, events.grant_requests)
    folders = workspace.cache(cache).map(
        partial(_reduce_piece, network, events), pieces, [(p.stamp, context) for p in pieces]
    )
    parts = list(map(_load, folders))
    paths = [folder / _SEAM for folder in folders if (folder / _SEAM).exists()]
    if seams := [feather.read_table(path, use_threads=False, memory_map=False) for path in paths]:
        around = pa.concat_tables(seams, promote_options="default")
        at_seams = reduce_to_days(around, network, events)
        parts.append({key: rows[_is_at_seam(key, rows)] for key, rows in at_seams.items()})
    return _joined(parts)


def _reduce_piece(network: Network, events: Events, piece: Piece, folder: Path) -> None:
    unused = set() if piece.partition["pollutant_group"] == OZONE.group else {"mdl", "null_code"}
    if not any(monitor.non_reference_methods for monitor in network.monitors):
        unused.add("method_code")
    rows = piece.read([name for name in columns.NAMES if name not in unused], encoded=columns.TEXT)
    rows = rows.combine_chunks()
    days = reduce_to_days(rows, network, events)
    _save({key: rows.compress(~_is_at_seam(key, rows)) for key, rows in days.items()}, folder)
    if piece.partition["pollutant_group"] in _SEAM_GROUPS:
        dates, year = rows["datetime"].to_numpy(), piece.partition["year"]
        first, last = np.datetime64(f"{year:04}-01-02"), np.datetime64(f"{year:04}-12-31")
        around = rows.take(np.flatnonzero((dates < first) | (dates >= last)))
        feather.write_feather(around, folder / _SEAM, "uncompressed")


def _is_at_seam(key: Key, rows: np.ndarray) -> np.ndarray:
    if key.series not in _DAYS_TO_NEW_YEAR:
        return np.zeros(len(rows), bool)
    return is_new_years_day(rows["day"] + _DAYS_TO_NEW_YEAR[key.series])


def _save(days: Days, folder: Path) -> None:
    with (folder / "days.npy").open("wb") as file:
        for series in sorted({key.series for key in days}):
            np.save(file, join([days[key] for key in sorted(days) if key[0] == series]))
    index = [[*key, len(days[key])] for key in sorted(days)]
    (folder / "index.json").write_text(json.dumps(index), encoding="utf-8")


def _load(folder: Path) -> Days:
    days, series, rows = {}, None, np.zeros(0)
    with (folder / "days.npy").open("rb") as file:
        for *key, length in json.loads((folder / "index.json").read_bytes()):
            if key[0] != series:
                series, rows = key[0], np.load(file)
            days[Key(*key)], rows = rows[:length], rows[length:]
    return days


def _joined(parts: Iterable[Days]) -> Days:
    runs = defaultdict(list)
    for part in parts:
        for key, rows in part.items():
            if len(rows):
                runs[key].append(rows)
    days = {key: join(runs[key]) for key in sorted(runs)}
    return {key: rows.take(rows["day"].argsort(kind="stable")) for key, rows in days.items()}
