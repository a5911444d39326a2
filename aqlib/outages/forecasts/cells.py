"""The one layout that every forecast is read into, and the choice of rows to keep."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

# Winds in m/s, omega in Pa/s, temperatures in °C, and precipitation in mm per 6 hours.
FIELDS = (
    "u10",
    "v10",
    "u925",
    "v925",
    "u500",
    "v500",
    "omega700",
    "t700_c",
    "t850_c",
    "precip_mm",
    "gust",
)
KEY = ("init_time", "lead_hours", "member", "lat", "lon")
SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "init_time": pa.timestamp("us", "UTC"),
        "lead_hours": pa.int64(),
        "valid_time": pa.timestamp("us", "UTC"),
        "member": pa.string(),
        "lat": pa.float64(),
        "lon": pa.float64(),
        "cell_degrees": pa.float64(),
    }
    | dict.fromkeys(FIELDS, pa.float64())
)
# Beyond these, a column is in another unit or holds a fill value.
LIMITS = dict.fromkeys(FIELDS, (-200.0, 200.0)) | {
    "t700_c": (-100.0, 60.0),
    "t850_c": (-100.0, 60.0),
    "precip_mm": (-50.0, 1500.0),
}
KELVIN = 273.15
MAX_LEAD = 10_000
HOUR = np.timedelta64(3600, "s")
# Room for half a cell of the coarsest grids, 2.5 degrees.
MARGIN_DEGREES = 1.25


@dataclass(frozen=True)
class Wanted:
    """The rows to keep. Whatever is left empty does not limit them."""

    squares: tuple[int, ...] = ()
    """Whole-degree squares, as `square_of` numbers them."""
    leads: tuple[int, ...] = ()
    init_hours: tuple[int, ...] = ()
    before: dt.date | None = None

    def has_place(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """Tell which points lie in the squares."""
        return self._has_square.take(square_of(lat, lon))

    def has_time(self, init_time: np.ndarray, lead: np.ndarray) -> np.ndarray:
        """Tell which runs and leads are wanted."""
        is_wanted = np.isin(lead, self.leads) if self.leads else np.ones(len(lead), bool)
        if self.init_hours:
            is_wanted &= np.isin((init_time - np.datetime64(0, "s")) // HOUR % 24, self.init_hours)
        return is_wanted & (init_time < np.datetime64(self.before)) if self.before else is_wanted

    @cached_property
    def _has_square(self) -> np.ndarray:
        has_square = np.full(181 * 360, not self.squares)
        has_square[list(self.squares)] = True
        return has_square


@dataclass
class Seen:
    """What a file held, wanted or not."""

    rows: int = 0
    leads: set[int] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)


def square_of(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Number the whole-degree square that each point lies in."""
    return (np.floor(lat).astype(int) + 90) * 360 + np.floor(lon).astype(int) % 360


def squares_near(bounds: np.ndarray, buffer_m: float) -> tuple[int, ...]:
    """Return the squares whose cells could touch boxes (west, south, east, north) once grown."""
    squares: set[int] = set()
    for west, south, east, north in bounds:
        up = buffer_m / 111_000
        across = up / np.cos(np.radians(min(max(abs(south), abs(north)), 85))) + MARGIN_DEGREES
        up += MARGIN_DEGREES
        lat = np.arange(np.floor(max(south - up, -90)), min(north + up, 90))
        lon = np.arange(np.floor(west - across), east + across)
        squares.update(square_of(lat[:, None], lon).ravel().tolist())
    return tuple(sorted(squares))


def as_cells(columns: Mapping[str, object], n_rows: int) -> pa.Table:
    """Complete columns, or single values, into the layout. Raise ValueError for wild values."""
    arrays = {
        name: np.broadcast_to(np.asarray(columns.get(name, np.nan)), n_rows)
        for name in ("init_time", "lead_hours", "lat", "lon", "cell_degrees", *FIELDS)
    }
    for name, (low, high) in LIMITS.items():
        # Rounding keeps 273.15 K stored in single precision at exactly 0 °C.
        values = arrays[name] = np.round(arrays[name].astype(float), 4)
        if (is_wild := (values < low) | (values > high)).any():
            raise ValueError(
                f"{name} comes to {values[is_wild][0]:g}, outside {low:g} to {high:g}. It is "
                "damaged or in another unit: WeatherNext's own columns are in kelvin and metres"
            )
    arrays["precip_mm"] = np.maximum(arrays["precip_mm"], 0)
    arrays["lat"] = np.round(arrays["lat"], 4) + 0.0
    arrays["lon"] = np.round((arrays["lon"] + 180) % 360 - 180, 4) + 0.0
    arrays["init_time"] = arrays["init_time"].astype("datetime64[us]")
    arrays["valid_time"] = arrays["init_time"] + arrays["lead_hours"].astype(int) * HOUR
    table = {name: pa.array(values, from_pandas=True) for name, values in arrays.items()}
    for name in ("source", "member"):
        text = columns[name]
        table[name] = pa.repeat(text, n_rows) if isinstance(text, str) else text
    return pa.table(table).select(SCHEMA.names).cast(SCHEMA)
