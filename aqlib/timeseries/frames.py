"""Find the times, numbers and groups in a user's table."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aqlib.errors import InputError, did_you_mean

Data: TypeAlias = pd.DataFrame | pd.Series
By = str | Sequence[str] | None
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

SEASONS = ("DJF", "MAM", "JJA", "SON")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
FIRST_YEAR, LAST_YEAR = 1700, 2200
# The names in the tables of openair, aqlib, Open-Meteo and Taiwan's ministry, and their variants.
WIND_COLUMNS = (
    ("ws", "wd"),
    ("WS", "WD"),
    ("wind_speed", "wind_deg"),
    ("wind_speed", "wind_dir"),
    ("wind_speed", "wind_direction"),
    ("wind_speed_10m", "wind_direction_10m"),
    ("WIND_SPEED", "WIND_DIREC"),
    ("WS_HR", "WD_HR"),
)


def as_frame(data: Data) -> pd.DataFrame:
    """Return a table whose index is its only unnamed or time level."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        raise InputError(f"Expected a pandas DataFrame or Series, not {type(data).__name__}.")
    if isinstance(data, pd.Series):
        data = data.to_frame("value" if data.name is None else data.name)
    if data.columns.has_duplicates:
        twice = data.columns[data.columns.duplicated()][0]
        raise InputError(f"Two columns are called {twice!r}. Rename or drop one.")
    if isinstance(data.index, pd.MultiIndex):
        levels = data.index.levels
        labels = [n for n, level in enumerate(levels) if not isinstance(level, pd.DatetimeIndex)]
        data = data.reset_index(level=labels)
    return data


def timed(data: Data) -> pd.DataFrame:
    """Return a table indexed by time: its own index, or else its one column of times."""
    frame = as_frame(data)
    if isinstance(frame.index, pd.PeriodIndex):
        frame = frame.to_timestamp()
    if not isinstance(frame.index, pd.DatetimeIndex):
        times = list(frame.select_dtypes(["datetime", "datetimetz"]))
        if not times:
            raise InputError(
                "The table has no times. Convert its column with pandas.to_datetime, "
                "and make that the index."
            )
        if len(times) > 1:
            raise InputError(
                f"The columns {', '.join(map(str, times))} all hold times. "
                f"Choose one, as in .set_index({times[0]!r})."
            )
        frame = frame.set_index(times[0])
    if frame.index.hasnans:
        raise InputError(
            f"{frame.index.isna().sum():,} of the rows have no time. Correct or drop them."
        )
    check_years(frame.index)
    return frame


def check_years(times: pd.DatetimeIndex) -> None:
    """Refuse a time that only a broken clock or a placeholder gives."""
    for time in (times.min(), times.max()) if len(times) else ():
        if not FIRST_YEAR <= time.year <= LAST_YEAR:
            raise InputError(
                f"A row is stamped in the year {time.year}, outside the limits of {FIRST_YEAR} to "
                f"{LAST_YEAR}. Correct or drop it."
            )


def names(by: By) -> list[str]:
    """Return one name, several or none as a list."""
    return [] if by is None else [by] if isinstance(by, str) else list(by)


def require(frame: pd.DataFrame, columns: Iterable[Hashable]) -> None:
    """Refuse a column that is not there, offering the nearest."""
    for column in columns:
        if column not in frame:
            hint = did_you_mean(str(column), map(str, frame.columns))
            raise InputError(f"The table has no column {column!r}. {hint}")


def numbers(frame: pd.DataFrame, column: Hashable) -> Floats:
    """Return a column as floats, with NaN for whatever is missing or infinite."""
    require(frame, [column])
    try:
        values: Floats = frame[column].astype(np.float64).to_numpy()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The column {column!r} does not hold numbers ({error}). "
            "Convert it with pandas.to_numeric."
        ) from None
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def numeric_columns(frame: pd.DataFrame, but: Sequence[Hashable] = ()) -> list[Hashable]:
    """List the columns of numbers; there must be one."""
    found = [
        name
        for name, dtype in frame.dtypes.items()
        if pd.api.types.is_numeric_dtype(dtype) and name not in but
    ]
    if not found and len(frame):
        raise InputError("The table has no column of numbers. Convert one with pandas.to_numeric.")
    return found


def value_column(frame: pd.DataFrame, column: Hashable | None, by: By = None) -> Hashable:
    """Return the column asked for; if none was, `value` or the only column of numbers."""
    if column is not None:
        require(frame, [column])
        return column
    if "value" in frame:
        return "value"
    found = numeric_columns(frame, names(by))
    if len(found) != 1:
        raise InputError(f"Name the column to use: one of {', '.join(map(str, found))}.")
    return found[0]


def customary_wind(frame: pd.DataFrame) -> tuple[str, str] | None:
    """Return the pair of WIND_COLUMNS that the table has, if any."""
    return next((pair for pair in WIND_COLUMNS if set(pair) <= set(frame)), None)


def wind_columns(frame: pd.DataFrame, wind: tuple[str, str] | None) -> tuple[str, str]:
    """Return the names of speed and direction: those given, or a customary pair."""
    wind = wind or customary_wind(frame)
    if wind is None or isinstance(wind, str) or len(wind) != 2:
        raise InputError('Name the columns of speed and direction, as in wind=("ws", "wd").')
    require(frame, wind)
    return wind


def directions(frame: pd.DataFrame, column: str) -> Floats:
    """Return degrees clockwise from north. A code such as 999 for a variable wind is missing."""
    degrees = numbers(frame, column)
    return np.where(np.abs(degrees) <= 360, degrees, np.nan)


def check_confidence(confidence: float) -> None:
    """Refuse a confidence level that is not a fraction."""
    if not 0 < confidence < 1:
        raise InputError(f"confidence is {confidence}; give a fraction, such as 0.95 for 95%.")


def season(times: pd.DatetimeIndex) -> pd.Categorical:
    """Name each time's three-month season.

    >>> list(season(pd.to_datetime(["2023-12-01", "2024-02-29", "2024-03-01"])))
    ['DJF', 'DJF', 'MAM']
    """
    return pd.Categorical.from_codes(times.month % 12 // 3, SEASONS, ordered=True)


def season_year(times: pd.DatetimeIndex) -> pd.Index:
    """Return each time's year, with December counted in the winter that it begins.

    >>> list(season_year(pd.to_datetime(["2023-11-30", "2023-12-01", "2024-01-01"])))
    [2023, 2024, 2024]
    """
    return times.year + (times.month == 12)


CALENDAR_SPLITS = {
    "year": lambda times: times.year,
    "season": season,
    "season_year": season_year,
    "month": lambda times: pd.Categorical.from_codes(times.month - 1, MONTHS, ordered=True),
    "weekday": lambda times: pd.Categorical.from_codes(times.day_of_week, WEEKDAYS, ordered=True),
    "weekend": lambda times: pd.Categorical.from_codes(
        (times.day_of_week >= 5).astype(int), ["Weekday", "Weekend"], ordered=True
    ),
    "hour": lambda times: times.hour,
}


def groups(frame: pd.DataFrame, by: By) -> tuple[Ints, pd.DataFrame]:
    """Number each row's group; also return the groups' labels, a row each, in order.

    A name in `by` is a column or, failing that, a key of CALENDAR_SPLITS.
    """
    if not names(by):
        return np.zeros(len(frame), np.int64), pd.DataFrame(index=range(1))
    keys = pd.DataFrame({name: _key(frame, name) for name in names(by)})
    grouped = keys.groupby(names(by), sort=True, dropna=False, observed=True)
    labels = grouped.size().index.to_frame(index=False)
    return grouped.ngroup().to_numpy(np.int64), labels


def split(frame: pd.DataFrame, by: By) -> dict[str, pd.DataFrame]:
    """Return each group's rows under its title; without `by`, all rows under an empty one."""
    group, labels = groups(frame, by)
    return {title: frame[group == number] for number, title in enumerate(titles(labels))}


def titles(labels: pd.DataFrame) -> list[str]:
    """Join each row's labels into a title."""
    return [", ".join(map(str, row)) for row in labels.astype(object).to_numpy()]


def labelled(labels: pd.DataFrame, group: Ints, columns: dict[str, object]) -> pd.DataFrame:
    """Return result columns with their groups' labels in front."""
    if clash := set(labels) & set(columns):
        raise InputError(f"The result has a column {clash.pop()!r} of its own. Split by another.")
    return labels.iloc[group].reset_index(drop=True).assign(**columns)


def _key(frame: pd.DataFrame, name: str) -> pd.api.extensions.ExtensionArray:
    if name not in frame and name in CALENDAR_SPLITS:
        return pd.Series(CALENDAR_SPLITS[name](timed(frame).index)).array
    require(frame, [name])
    column = frame[name]
    if name == "season" and column.isin(SEASONS).all():
        return pd.Categorical(column, SEASONS, ordered=True)
    return column.array
