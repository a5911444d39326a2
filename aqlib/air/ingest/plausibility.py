"""Convert each row by its own unit, and refuse values that cannot be in that unit."""

import numpy as np
import pyarrow as pa

from aqlib.aqs.parameters import parameter
from aqlib.aqs.units import conversion
from aqlib.errors import InputError
from aqlib.io.sources import Source
from aqlib.store.encoded import equal_runs, from_codes

# Enough to undo binary error, so that 70 ppb and 0.070 ppm are the same number.
CONVERTED_DECIMALS = 12
FEWEST_VALUES_TO_JUDGE = 24
REMEDY = "Correct the unit or the value, or set air.implausible_values to reject."


def in_standard_units(rows: pa.Table, source: Source, reject: bool) -> pa.Table:
    """Convert the values and add `units`. Impossible ones raise, or with `reject` are left out."""
    runs, kinds, distinct = equal_runs(rows["parameter_code"], rows["source_units"])
    values = rows["value"].to_numpy()
    conversions = []
    for kind, (code, unit) in enumerate(distinct):
        try:
            conversions.append(conversion(code, unit))
        except ValueError as error:
            with_values = np.flatnonzero(runs.spread(kinds == kind) & ~np.isnan(values))
            if len(with_values):
                raise source.error(str(error), rows["line"][with_values[0]].as_py()) from None
            conversions.append((parameter(code).units or unit, 1.0))
    units = from_codes(runs.spread(kinds.astype(np.int32)), [unit for unit, _ in conversions])
    converted = rows.append_column("units", units)
    if any(factor != 1 for _, factor in conversions):
        factors = runs.spread(np.array([factor for _, factor in conversions]).take(kinds))
        for name in {"value", "day_mean", "mdl"} & set(rows.column_names):
            stated = rows[name].to_numpy()
            scaled = np.where(factors == 1, stated, (stated * factors).round(CONVERTED_DECIMALS))
            converted = converted.set_column(rows.column_names.index(name), name, pa.array(scaled))
    bounds = np.array([parameter(code).possible for code, _ in distinct]).reshape(-1, 2)
    (low, high), standard = bounds[kinds].T, converted["value"].to_numpy()
    if not ((runs.min(standard) < low) | (runs.max(standard) > high)).any():
        return converted
    is_impossible = (standard < runs.spread(low)) | (standard > runs.spread(high))
    if reject:
        return converted.filter(~is_impossible)
    row = int(is_impossible.argmax())
    code, unit = distinct[runs.spread(kinds)[row]]
    measured = parameter(code)
    guess = " The values look like ppb." if unit == "ppm" and values[row] > 0 else ""
    raise source.error(
        f"{measured.name} of {values[row]:g} {unit} is implausible: real values lie between "
        f"{measured.possible[0]:g} and {measured.possible[1]:g} {measured.units}.{guess} {REMEDY}",
        rows["line"][row].as_py(),
    )


def wrong_scale(rows: pa.Table, reject: bool) -> np.ndarray:
    """Find a file's series that are each possible but together a thousand times off."""
    names = ("source_file", "aqsid", "parameter_code", "source_units")
    runs, owners, distinct = equal_runs(*(rows[name] for name in names))
    values = rows["value"].to_numpy()
    counts = np.bincount(owners, runs.count(~np.isnan(values)))
    means = np.bincount(owners, runs.sum(values)) / np.maximum(counts, 1)
    peaks = np.full(len(distinct), -np.inf)
    np.fmax.at(peaks, owners, runs.max(values))
    is_wrong = np.zeros(len(distinct), bool)
    for number, (file, site, code, unit) in enumerate(distinct):
        measured = parameter(code)
        is_low = 0 < peaks[number] < measured.least_peak
        if counts[number] >= FEWEST_VALUES_TO_JUDGE and (
            is_low or means[number] > measured.highest_mean
        ):
            is_wrong[number] = True
            finding = (
                f"never passes {peaks[number]:.3g}" if is_low else f"averages {means[number]:.4g}"
            )
            if not reject:
                raise InputError(
                    f"{file}: {measured.name} at site {site}, read as {unit}, {finding} "
                    f"{measured.units}. That is implausible: the unit looks a thousand times too "
                    f"{'small' if is_low else 'large'}. {REMEDY}"
                )
    return runs.spread(is_wrong.take(owners))
