"""Forecast tables: WeatherNext exports, nested or flat, and files in our own layout."""

import re
from collections.abc import Iterator
from typing import IO
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely

from aqlib import io
from aqlib.config.base import DateOrder
from aqlib.io import times
from aqlib.io.numbers import BadCell
from aqlib.outages.forecasts.cells import FIELDS, HOUR, KELVIN, MAX_LEAD, Seen, Wanted, as_cells
from aqlib.outages.history.eaglei import utc_stamps
from aqlib.store.encoded import derive

MAGIC = b"PAR1"
WEATHERNEXT_DEGREES = 0.25
VALUES_PER_BATCH = 500_000
# WeatherNext's name, then ours, and the factor and offset that convert its unit.
WEATHERNEXT = {
    "10m_u_component_of_wind": ("u10", 1, 0),
    "10m_v_component_of_wind": ("v10", 1, 0),
    "925_u_component_of_wind": ("u925", 1, 0),
    "925_v_component_of_wind": ("v925", 1, 0),
    "500_u_component_of_wind": ("u500", 1, 0),
    "500_v_component_of_wind": ("v500", 1, 0),
    "700_vertical_velocity": ("omega700", 1, 0),
    "700_temperature": ("t700_c", 1, -KELVIN),
    "850_temperature": ("t850_c", 1, -KELVIN),
    "total_precipitation_6hr": ("precip_mm", 1000, 0.0),
}
COLUMNS: dict[str, tuple[str, ...]] = {
    "source": (),
    "init_time": (),
    "lead_hours": ("hours",),
    "valid_time": ("time",),
    "member": ("ensemble_member", "sample", "realization"),
    "lat": ("latitude",),
    "lon": ("longitude",),
    "geography": (),
    "cell_degrees": (),
} | dict.fromkeys([*FIELDS, *WEATHERNEXT], ())
OUR_NAME = {io.normalise(name): ours for ours, rest in COLUMNS.items() for name in (ours, *rest)}
TEXT, TIMES = ("source", "member", "geography"), ("init_time", "valid_time")

Columns = dict[str, pa.Array]


class BadRow(ValueError):
    """A fault in one row of a batch."""

    def __init__(self, cause: str, row: int) -> None:
        super().__init__(cause)
        self.row = row


def text_header(source: io.Source) -> io.Header | None:
    """Find the header of a flat export saved as text or as a sheet."""
    return io.find_header(source, COLUMNS, ["init_time"])


def read_text(
    source: io.Source, wanted: Wanted, seen: Seen, date_order: DateOrder | None
) -> Iterator[pa.Table]:
    """Yield the wanted cells of a flat export. Raise ValueError for a wrong layout."""
    header = text_header(source)
    assert header is not None
    varied = [*FIELDS, *WEATHERNEXT]
    for cells in io.read_cells(
        source,
        header,
        varied=varied,
        date_order=date_order,
        date_order_setting="outages.date_order",
    ):
        columns = {}
        for name in header.positions:
            if name in TEXT:
                columns[name] = cells.decode(name, _label).cast(pa.string())
            else:
                values = utc_stamps(cells, name) if name in TIMES else cells.numbers(name)
                columns[name] = pa.array(values, from_pandas=True)
        if "source" in columns:
            columns["source"] = _one_spelling(columns["source"])
        try:
            yield _cells(_placed(columns), wanted, seen)
        except BadRow as bad:
            raise cells.error(bad.row, None, f"{bad}. Correct or remove the row.") from None


def read_parquet(stream: IO[bytes], wanted: Wanted, seen: Seen) -> Iterator[pa.Table]:
    """Yield the wanted cells of a nested or flat file. Raise ValueError for a wrong layout."""
    file = pq.ParquetFile(stream, page_checksum_verification=True)
    paths = [file.schema.column(number).path for number in range(file.metadata.num_columns)]
    # A raw export has about 90 variables, of which ten are read.
    known = [path for path in paths if io.normalise(path.rpartition(".")[2]) in OUR_NAME]
    if not known:
        raise ValueError("it has no forecast column, such as init_time")
    n_values = 0
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        n_values += max(group.column(paths.index(path)).num_values for path in known)
    batch_size = max(VALUES_PER_BATCH * file.metadata.num_rows // max(n_values, 1), 1)
    for batch in file.iter_batches(batch_size, columns=known, use_threads=False):
        batch.validate(full=True)
        columns = _placed(_named(zip(batch.schema.names, batch.columns, strict=True)))
        yield _cells(_unnested(columns), wanted, seen)


def _label(cell: str) -> str | None:
    """A spreadsheet may show member 7 as 7.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", normalize("NFKC", cell)) or None


def _one_spelling(sources: pa.Array) -> pa.Array:
    """Give a model's name its commonest spelling, so that a retyped one is not another model."""
    counts = sorted(sources.drop_null().value_counts().to_pylist(), key=lambda n: n["counts"])
    usual = {io.normalise(each["values"]): each["values"] for each in counts}
    return derive(lambda name: name and usual[io.normalise(name)], sources)


def _check(is_sound: np.ndarray, fault: str) -> None:
    if not is_sound.all():
        raise BadRow(fault, int(is_sound.argmin()))


def _named(columns: Iterator[tuple[str, pa.Array]]) -> Columns:
    return {OUR_NAME.get(io.normalise(name), name): values for name, values in columns}


def _placed(columns: Columns) -> Columns:
    """Replace a geography, as WKB or WKT, by lat and lon."""
    geography = columns.pop("geography", None)
    if geography is None or {"lat", "lon"} <= columns.keys():
        return columns
    if isinstance(geography, pa.ExtensionArray):
        geography = geography.storage
    distinct = geography.dictionary_encode(null_encoding="encode")
    spelled = distinct.dictionary.to_pylist()
    is_text = any(isinstance(each, str) for each in spelled)
    shapes = (shapely.from_wkt if is_text else shapely.from_wkb)(spelled, on_invalid="ignore")
    west, south, east, north = shapely.bounds(shapes).reshape(-1, 4).T
    centres = {"lat": (south + north) / 2, "lon": (west + east) / 2}
    return columns | {name: pa.array(at).take(distinct.indices) for name, at in centres.items()}


def _unnested(columns: Columns) -> Columns:
    """Give each element of a list of records, such as forecast and its ensemble, its own row."""
    for name, values in columns.items():
        if pa.types.is_nested(values.type):
            rest = {other: columns[other] for other in columns if other != name}
            if pa.types.is_struct(values.type):
                inner = _named(zip(values.type.names, values.flatten(), strict=True))
                return _unnested(rest | inner)
            parents = pc.list_parent_indices(values)
            rest = {other: outer.take(parents) for other, outer in rest.items()}
            return _unnested(rest | {name: pc.list_flatten(values)})
    return columns


def _cells(columns: Columns, wanted: Wanted, seen: Seen) -> pa.Table:
    _require(columns)
    init_time = _stamps(columns["init_time"])
    lat, lon = _floats(columns["lat"]), _floats(columns["lon"])
    lead = _leads(columns, init_time)
    is_placed = (np.abs(lat) <= 90) & (np.abs(lon) <= 360)
    _check(is_placed, "a place is missing, or not a latitude and longitude")
    texts = {
        name: columns[name].cast(pa.string()).fill_null(default)
        if name in columns
        else pa.repeat(default, len(lat))
        for name, default in (("source", "WeatherNext"), ("member", ""))
    }
    seen.rows += len(lat)
    seen.leads.update(pc.unique(lead).to_pylist())
    seen.sources.update(texts["source"].unique().to_pylist())
    kept = np.flatnonzero(wanted.has_time(init_time, lead) & wanted.has_place(lat, lon))
    found = {"init_time": init_time, "lead_hours": lead, "lat": lat, "lon": lon}
    found = {name: values[kept] for name, values in found.items()}
    found |= {name: text.take(kept) for name, text in texts.items()}
    for name in columns.keys() & {*FIELDS, "cell_degrees"}:
        found[name] = _floats(columns[name].take(kept))
    for name, (ours, factor, offset) in WEATHERNEXT.items():
        if name in columns:
            found[ours] = _floats(columns[name].take(kept)) * factor + offset
    degrees = found.get("cell_degrees", np.array(np.nan))
    found["cell_degrees"] = np.where(degrees > 0, degrees, WEATHERNEXT_DEGREES)
    return as_cells(found, len(kept))


def _require(columns: Columns) -> None:
    needs = {
        "init_time": ("init_time",),
        "hours (or lead_hours, or valid_time)": ("lead_hours", "valid_time"),
        "lat (or geography)": ("lat",),
        "lon (or geography)": ("lon",),
        "10m_u_component_of_wind (or u10)": ("10m_u_component_of_wind", "u10"),
        "10m_v_component_of_wind (or v10)": ("10m_v_component_of_wind", "v10"),
    }
    if lacking := [label for label, names in needs.items() if not columns.keys() & names]:
        raise ValueError(f"it lacks {', '.join(lacking)}")


def _leads(columns: Columns, init_time: np.ndarray) -> np.ndarray:
    leads = [_floats(columns["lead_hours"])] if "lead_hours" in columns else []
    if "valid_time" in columns:
        leads.append((_stamps(columns["valid_time"]) - init_time) / HOUR)
    lead = leads[0]
    is_lead = (lead >= 0) & (lead <= MAX_LEAD) & (lead == np.rint(lead))
    _check(is_lead, "a lead is missing, or not a whole number of hours")
    _check(lead == leads[-1], "a valid time is not its init_time plus its lead in hours")
    is_run = (init_time - np.datetime64(0, "s")) % (6 * HOUR) == np.timedelta64(0, "s")
    _check(is_run, "an init_time is not 00, 06, 12 or 18 UTC, so it may be in local time")
    return lead.astype(np.int64)


def _floats(values: pa.Array) -> np.ndarray:
    if pa.types.is_duration(values.type):
        return values.to_numpy(zero_copy_only=False) / HOUR
    return values.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _stamps(values: pa.Array) -> np.ndarray:
    if pa.types.is_temporal(values.type):
        stamps = values.to_numpy(zero_copy_only=False).astype("datetime64[s]")
    else:
        text = values.cast(pa.string()).fill_null("").dictionary_encode()
        try:
            written, _ = times.parse_stamps(text.dictionary, setting="outages.date_order")
        except BadCell as bad:
            raise ValueError(f"{bad.cell!r} {bad.cause}") from None
        stamps = times.in_utc(written, times.parse_offsets(text.dictionary))[
            text.indices.to_numpy()
        ]
    is_plausible = (stamps >= times.EARLIEST) & (stamps < times.LATEST)
    _check(is_plausible, "a time is missing, or outside the years 1900 to 2100")
    return stamps
