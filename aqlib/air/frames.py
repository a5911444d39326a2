"""Checks on the DataFrames that users pass in."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from aqlib.errors import InputError
from aqlib.io import limits, numbers, times
from aqlib.io.cells import per_value
from aqlib.io.delimited import normalise

OBSERVATION_COLUMNS = ["aqsid", "parameter_code", "datetime", "value", "units"]
Meaning = TypeVar("Meaning")


def require_columns(frame: Any, needed: Sequence[str], what: str) -> None:
    """Raise InputError unless `frame` is a DataFrame with these columns."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The {what} must be a DataFrame with the columns {list(needed)}.")
    if missing := [name for name in needed if name not in frame]:
        present = [str(name)[:60] for name in frame.columns[:12]]
        raise InputError(
            f"The {what} lack the columns {missing}. They need {list(needed)} and have {present}."
        )


def checked_observations(observations: Any) -> pd.DataFrame:
    """Return a user's observations once each has a site, a parameter and a real local time."""
    if isinstance(observations, pd.DataFrame) and "datetime" not in observations:
        observations = observations.reset_index()
    require_columns(observations, OBSERVATION_COLUMNS, "observations")
    frame: pd.DataFrame = observations.assign(
        datetime=local_times(observations["datetime"], "observations")
    )
    for name in OBSERVATION_COLUMNS[:3]:
        if n_empty := frame[name].isna().sum():
            raise InputError(f"{n_empty:,} observations have no {name}. Fill it in or drop them.")
    return frame


def with_our_names(frame: Any, columns: Mapping[str, Sequence[str]], what: str) -> Any:
    """Rename a frame's columns as a file's headings would be matched."""
    if not isinstance(frame, pd.DataFrame):
        return frame
    ours = {normalise(other): name for name in columns for other in (name, *columns[name])}
    given = {heading: ours.get(normalise(str(heading)), heading) for heading in frame}
    frame = frame.rename(columns={old: new for old, new in given.items() if new not in frame})
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"Two of the {what}' columns stand for {repeated[0]!r}. Remove one.")
    return frame


def meaning_of(
    value: object, meaning: Callable[[str], Meaning], column: str, what: str
) -> Meaning | None:
    """Read one cell as its text would be read in a file. A missing one gives None."""
    text = "" if value is pd.NA or value is pd.NaT else str(value).strip()
    try:
        return None if text.lower() in numbers.MISSING_WORDS else meaning(text)
    except ValueError as error:
        raise InputError(f"The {what}' column {column!r}: {text[:60]!r} {error}") from None


def local_times(values: pd.Series, what: str) -> pd.Series:
    """Return a column as timestamps without a zone, within the years that a file may have."""
    where = f"The {what}' column {values.name!r}"
    if pd.api.types.is_datetime64_any_dtype(values):
        has_zone = values.dt.tz is not None
    else:
        text = pa.array(values.astype("str").fillna("").to_numpy(object), pa.string())
        cells = text.dictionary_encode()
        has_zone = not np.isnat(times.parse_offsets(cells.dictionary)).all()
        try:
            stamps = per_value(cells, lambda distinct: times.parse_stamps(distinct)[0])
        except numbers.BadCell as bad:
            raise InputError(
                f"{where} must hold dates or times, such as 2023-06-07 14:00, but "
                f"{bad.cell[:60]!r} {bad.cause.partition('. ')[0]}."
            ) from None
        values = pd.Series(stamps, values.index, name=values.name)
    if has_zone:
        raise InputError(
            f"{where} has a time zone. Give local standard time, without a zone or daylight saving."
        )
    for stamp in (values.min(), values.max()):
        if stamp.year < limits.FIRST_YEAR or stamp.year > limits.LAST_YEAR:
            years = f"{limits.FIRST_YEAR} to {limits.LAST_YEAR}"
            raise InputError(f"{where}: {stamp} is outside the years {years}. Correct it.")
    return values
