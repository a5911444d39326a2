"""Forecast files to a workspace's features: each file is cropped once, then runs go in batches."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyarrow import feather

from aqlib import geo, io, store
from aqlib.config.base import DateOrder
from aqlib.config.outages import OutageSettings
from aqlib.errors import InputError, did_you_mean
from aqlib.io.fingerprints import digest
from aqlib.outages import places, spans
from aqlib.outages.forecasts import files
from aqlib.outages.forecasts.cells import Seen, Wanted, squares_near
from aqlib.outages.forecasts.features import Territory, county_features
from aqlib.outages.tables.forecasts import FORECAST_COUNTIES, FORECAST_FEATURES, FORECAST_FILES
from aqlib.parallel import lumps
from aqlib.workspace import Workspace

CELL_ROWS_PER_BATCH = 1_000_000


@dataclass(frozen=True)
class Runs:
    """Consecutive runs of one source, as a batch. Times are microseconds since 1970."""

    source: str
    first: int
    last: int
    files: Sequence[Path]
    territory: Territory


def extract(workspace: Workspace) -> None:
    """Read data/raw/forecasts into forecast_features, forecast_counties and forecast_files.

    The counties are those of the settings, else those with outage data, else those of the user's
    boundary file, else all that the forecasts cover.
    """
    settings, own = workspace.settings.outages, places.own_counties(workspace)
    fips = places.named_counties(settings.county_fips)
    if workspace.has("counties"):
        fips = workspace.arrow("counties", ["fips"])["fips"].to_pylist()
    elif not fips and own is not None:
        fips = list(own.index)
    shapes = places.shapes_of(fips or geo.counties()["fips"], own)
    sources = workspace.sources("forecasts")
    cropped = workspace.cache("forecast_files").map_files(
        _crop, sources, wanted_for(shapes, settings), settings.date_order
    )
    notes = [json.loads((folder / "notes.json").read_bytes()) for folder in cropped]
    runs = [
        run | {"path": folder / run["path"]}
        for folder, note in zip(cropped, notes, strict=True)
        for run in note["runs"]
    ]
    source = _source(runs, settings.forecast_source)
    runs = [run for run in runs if run["source"] == source]
    if not fips:
        fips = _counties_under(runs)
        shapes = shapes[shapes.index.isin(fips)]
    territory = Territory.of(shapes)
    batches = list(_batches(runs, territory)) if len(shapes) else []
    outlines = digest(*territory.wkb, territory.fips)
    stamps = [
        (source, b.first, b.last, [(p.parent.name, p.name) for p in b.files], outlines)
        for b in batches
    ]
    folders = workspace.cache("forecast_runs").map(_features, batches, stamps, settings)
    workspace.save(FORECAST_FEATURES, store.Parts(folders))

    counts: Counter[str] = Counter()
    for folder in folders:
        counts.update(json.loads((folder / "counts.json").read_bytes()))
    counties = places.describe(fips, settings, own)
    counties["has_shape"] = counties["fips"].isin(shapes.index)
    counties["n_forecasts"] = [counts[code] for code in counties["fips"]]
    workspace.save(FORECAST_COUNTIES, counties)
    listed = [_file_row(s.name, note, source) for s, note in zip(sources, notes, strict=True)]
    workspace.save(FORECAST_FILES, pd.DataFrame(listed, columns=FORECAST_FILES.names))


def wanted_for(shapes: pd.Series, settings: OutageSettings) -> Wanted:
    """Return the places, leads and runs that the counties and settings call for."""
    leads = set(settings.lead_hours)
    if settings.wind_at_both_edges:
        leads |= {lead - 6 for lead in leads}
    bounds = shapely.bounds(shapely.get_parts(shapes.to_numpy()))
    # Square 0 is the South Pole: with no shape, nothing is wanted.
    squares = squares_near(bounds, settings.spatial_buffer_m) or (0,)
    return Wanted(squares, tuple(sorted(leads)), settings.init_hours, settings.end_date)


def _crop(source: io.Source, folder: Path, wanted: Wanted, date_order: DateOrder | None) -> None:
    seen, runs = Seen(), []
    for number, cells in enumerate(files.read_cells(source, wanted, seen, date_order)):
        if cells.num_rows:
            cells = cells.drop_columns("valid_time")
            feather.write_feather(cells, folder / f"{number}.arrow")
            index = cells.select(["source", "lat", "lon"]).append_column("init", _inits(cells))
            extents = [("lat", "min_max"), ("lon", "min_max"), ([], "count_all")]
            found = index.group_by(["source", "init"], use_threads=False).aggregate(extents)
            runs += [run | {"path": f"{number}.arrow"} for run in found.to_pylist()]
    notes = {
        "kind": files.kind_of(source),
        "source": ", ".join(sorted(seen.sources)),
        "leads_found": ", ".join(map(str, sorted(seen.leads))),
        "rows_read": seen.rows,
        "runs": runs,
    }
    (folder / "notes.json").write_text(json.dumps(notes), encoding="utf-8")


def _inits(cells: pa.Table) -> pa.ChunkedArray:
    return cells["init_time"].cast(pa.int64())


def _source(runs: Sequence[dict[str, Any]], chosen: str | None) -> str:
    """Choose one model: thresholds fitted on one do not hold for another."""
    if chosen is None or not runs:
        return max(((run["init"], run["source"]) for run in runs), default=(0, ""))[1]
    found = sorted({run["source"] for run in runs})
    matches = [name for name in found if name.lower().startswith(chosen.lower())]
    if chosen in found or len(matches) == 1:
        return chosen if chosen in found else matches[0]
    raise InputError(f"outages.forecast_source is {chosen!r}. {did_you_mean(chosen, found)}")


def _counties_under(runs: Sequence[dict[str, Any]]) -> list[str]:
    counties = geo.counties()
    is_under = np.zeros(len(counties), bool)
    boxes = {(*run["lat_min_max"].values(), *run["lon_min_max"].values()) for run in runs}
    for south, north, west, east in boxes:
        is_under |= counties["lat"].between(south, north) & counties["lon"].between(west, east)
    return counties["fips"][is_under].tolist()


def _batches(runs: Sequence[dict[str, Any]], territory: Territory) -> Iterator[Runs]:
    by_init = defaultdict(list)
    for run in runs:
        by_init[run["init"]].append(run)
    inits = sorted(by_init)
    spans.check_span(np.array(inits, "datetime64[us]"), len(territory.fips), "The forecast run")
    sizes = {init: sum(run["count_all"] for run in by_init[init]) for init in inits}
    for batch in lumps(inits, sizes.__getitem__, CELL_ROWS_PER_BATCH):
        held = [run for init in batch for run in by_init[init]]
        paths = list(dict.fromkeys(run["path"] for run in held))
        yield Runs(held[0]["source"], batch[0], batch[-1], paths, territory)


def _features(runs: Runs, folder: Path, settings: OutageSettings) -> None:
    parts = []
    for path in runs.files:
        cells = feather.read_table(path, use_threads=False)
        init = _inits(cells).to_numpy()
        is_source = pc.equal(cells["source"], runs.source).to_numpy()
        parts.append(cells.filter(is_source & (init >= runs.first) & (init <= runs.last)))
    features = county_features(pa.concat_tables(parts), runs.territory, settings)
    store.write_part(FORECAST_FEATURES, features, folder)
    counts = {
        each["values"]: each["counts"] for each in pc.value_counts(features["fips"]).to_pylist()
    }
    (folder / "counts.json").write_text(json.dumps(counts), encoding="utf-8")


def _file_row(name: str, note: dict[str, Any], source: str) -> dict[str, Any]:
    used = sum(run["count_all"] for run in note["runs"] if run["source"] == source)
    return note | {"file": name, "rows_used": used}
