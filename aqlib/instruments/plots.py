"""Figures of uptime, flags and results. Each returns None when there is nothing to draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from aqlib import report
from aqlib.instruments import findings, profiles
from aqlib.instruments.timing import pace

MOST_ROWS = 30
MOST_HEAT_MAPS = 6
MOST_COLUMNS = 700
FLAG_COLOURS = colors.LinearSegmentedColormap.from_list(
    "flags", ["#D6E7F3", report.GOOD, report.INK]
)
LONG_GAP = pd.Timedelta(days=7)
HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)


@report.themed
def uptime(hourly: pd.DataFrame, ax: Axes | None = None) -> Axes | None:
    """Draw when each instrument's data were kept, rejected or absent, from `instrument_hourly`."""
    if hourly.empty:
        return None
    table = findings.named(hourly)
    edges, column = _columns(table["time"], HOUR)
    sums = table.groupby(["name", column], sort=False)[["measured_hours", "passed_hours"]].sum()
    names = table["name"].unique()[:MOST_ROWS]
    measured, passed = (
        sums[name]
        .unstack()
        .reindex(index=names, columns=range(len(edges) - 1))
        .fillna(0)
        .to_numpy()
        for name in sums
    )
    # A column shows the whole of a short record, however thin that is beside the longest one.
    share = np.minimum(measured / ((edges[1] - edges[0]) / HOUR), 1)
    lost = 1 - np.divide(passed, measured, out=np.ones_like(passed), where=measured > 0)
    good, bad = np.array(colors.to_rgb(report.GOOD)), np.array(colors.to_rgb(report.BAD))
    rgb = good + np.clip(lost, 0, 1)[..., None] * (bad - good)
    image = np.dstack([rgb, np.where(measured > 0, np.maximum(share, 0.45), 0)])
    ax = _raster(ax, image, edges, names, "Uptime")
    keys = {"Kept": report.GOOD, "Rejected by QC": report.BAD, "No data": "white"}
    handles = [Patch(facecolor=c, edgecolor=report.GREY, label=label) for label, c in keys.items()]
    ax.legend(handles=handles, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    return ax


@report.themed
def flags_over_time(daily_flags: pd.DataFrame, ax: Axes | None = None) -> Axes | None:
    """Draw the share of each day's rows that the busiest rules flagged."""
    if daily_flags.empty:
        return None
    table = findings.named(daily_flags)
    table["label"] = table["name"] + ": " + table["rule"]
    table.loc[table["severity"] == "reject", "label"] += " (rejects)"
    busiest = table.groupby("label", sort=False)["share"].sum().nlargest(MOST_ROWS).index
    labels = [label for label in table["label"].unique() if label in busiest]
    edges, column = _columns(pd.to_datetime(table["date"]), DAY)
    shares = table.groupby(["label", column])["share"].max().unstack()
    shares = 100 * shares.reindex(index=labels, columns=range(len(edges) - 1))
    ax = _raster(ax, shares, edges, labels, "Flags by day", cmap=FLAG_COLOURS, vmin=0, vmax=100)
    ax.figure.colorbar(ax.images[0], ax=ax, label="Share of the day's rows (%)", aspect=35)
    return ax


@report.themed
def before_and_after(hourly: pd.DataFrame, overview: pd.DataFrame, most: int = 4) -> Figure | None:
    """Draw the main quantity before and after QC, for the instruments whose mean moved most."""
    units = findings.named(overview).dropna(subset="mean_before")
    units = units.sort_values("mean_shift_pct", key=abs, ascending=False, na_position="first")
    if units.empty:
        return None
    units = units.head(most)
    whole = report.figure(0.5 + 1.55 * len(units))
    panels = whole.subplots(len(units), squeeze=False)[:, 0]
    for ax, unit in zip(panels, units.itertuples(), strict=True):
        rows = hourly[(hourly["instrument"] == unit.instrument) & (hourly["serial"] == unit.serial)]
        edges, column = _columns(rows["time"], HOUR, 3 * MOST_COLUMNS)
        series = rows.groupby(column)[["before", "after"]].mean().reindex(range(len(edges) - 1))
        for name, colour in (("before", report.BAD), ("after", report.GOOD)):
            steps = np.repeat(series[name].to_numpy(), 2)
            ax.plot(edges.repeat(2)[1:-1], steps, color=colour, lw=1, label=f"{name.title()} QC")
        ax.set(title=f"{unit.name} {unit.quantity}", ylabel=unit.unit)
    panels[0].legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    return whole


@report.themed
def daily_cycles(cycles: pd.DataFrame, ax: Axes | None = None) -> Axes | None:
    """Draw each row of `profiles.daily_cycles` as a percentage of its own mean."""
    if cycles.empty:
        return None
    cycles = cycles.head(MOST_ROWS)
    relative = 100 * (cycles.div(cycles.mean(axis=1), axis=0) - 1)
    reach = float(np.clip(relative.abs().max().max(), 10, 100))
    ax = _raster(
        *(ax, relative, [0, 24], list(cycles.index), "Daily cycles"),
        cmap=report.DIVERGING,
        vmin=-reach,
        vmax=reach,
    )
    ax.set(xlabel="Hour of day, on the instrument's clock", xticks=range(0, 25, 3))
    ax.figure.colorbar(ax.images[0], ax=ax, label="From its mean (%)", aspect=30)
    return ax


@report.themed
def size_heat_map(
    distribution: pd.DataFrame, size_unit: str, title: str = "", ax: Axes | None = None
) -> Axes | None:
    """Draw dN/dlogDp against time and diameter, from a table with a column for each diameter."""
    spectra = distribution.select_dtypes("number").dropna(how="all")
    if not (spectra > 0).any(axis=None) or spectra.shape[1] < 2:
        return None
    stretch = spectra.index.to_series().diff().gt(LONG_GAP).cumsum()
    if spectra.index.normalize().nunique() < (spectra.index[-1] - spectra.index[0]) / DAY / 10:
        # On one axis, campaigns that lie far apart would each be a hairline.
        spectra = spectra[(stretch == stretch.mode()[0]).to_numpy()].dropna(axis=1, how="all")
        title = f"{title} (the longest of {stretch.max() + 1} stretches)".lstrip()
    times = spectra.index.tz_localize(None).to_series()
    edges, column = _columns(times, pace(times.to_numpy("M8[s]"), 3600) * pd.Timedelta("1s"))
    grid = spectra.groupby(column).mean().reindex(range(len(edges) - 1)).to_numpy().T
    logs = np.log(spectra.columns.to_numpy(float))
    middles = (logs[1:] + logs[:-1]) / 2
    bounds = np.exp([2 * logs[0] - middles[0], *middles, 2 * logs[-1] - middles[-1]])
    if not (grid > 0).any():
        return None
    top = np.quantile(grid[grid > 0], 0.999)
    floor = max(np.quantile(grid[grid > 0], 0.02), top / 1e5)
    norm = colors.LogNorm(min(floor, top / 10), top)
    ax = report.axes(ax, 3.0)
    mesh = ax.pcolormesh(edges, bounds, np.maximum(grid, floor), norm=norm)
    ax.set(yscale="log", ylabel=f"Diameter ({size_unit})", title=title)
    bar = ax.figure.colorbar(mesh, ax=ax, label="dN/dlogDp (per cm³)")
    for axis in (ax.yaxis, bar.ax.yaxis):
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        axis.set_minor_locator(ticker.NullLocator())
    ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.grid(False)
    return ax


@report.themed
def absorption_spectra(spectra: Mapping[str, pd.Series], ax: Axes | None = None) -> Axes | None:
    """Draw mean absorption against wavelength, with each spectrum's AAE."""
    if not spectra:
        return None
    ax = report.axes(ax, 3.2)
    for name, spectrum in list(spectra.items())[: len(report.COLOURS)]:
        exponent = profiles.exponent_of(spectrum)
        label = name if np.isnan(exponent) else f"{name}, AAE {exponent:.2f}"
        ax.plot(spectrum.index, spectrum, marker="o", ms=4, label=label)
    ax.set(xlabel="Wavelength (nm)", ylabel="Absorption (Mm⁻¹)", title="Mean absorption")
    ax.axhline(0, color=report.GREY, lw=0.8)
    ax.legend()
    return ax


def _columns(
    times: pd.Series, least: pd.Timedelta, most: int = MOST_COLUMNS
) -> tuple[pd.DatetimeIndex, np.ndarray]:
    """Cut a span into at most `most` columns; return their edges and each time's column."""
    first = times.min()
    width = least * ((times.max() - first) // least // most + 1)
    # Half a step allows for stamps that come a little early.
    column = np.asarray((times - first + least / 2) // width)
    return pd.date_range(first, periods=column.max() + 2, freq=width), column


def _raster(
    ax: Axes | None, image: Any, edges: Any, labels: Sequence[str], title: str, **style: Any
) -> Axes:
    ax = report.axes(ax, max(1.0 + 0.2 * len(labels), 1.9))
    is_timed = isinstance(edges, pd.DatetimeIndex)
    left, right = dates.date2num(edges[[0, -1]]) if is_timed else edges
    extent = (left, right, len(labels) - 0.5, -0.5)
    ax.imshow(image, aspect="auto", interpolation="nearest", extent=extent, **style)
    ax.hlines(np.arange(len(labels)) + 0.5, left, right, color="white", lw=2)
    ax.set_yticks(range(len(labels)), [label[:48] for label in labels])
    ax.set(title=title, xlim=(left, right), ylim=extent[2:])
    ax.tick_params(axis="y", length=0)
    ax.grid(False)
    if is_timed:
        ax.xaxis_date()
    return ax
