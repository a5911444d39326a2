"""Figures of design values and the AQI."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from aqlib import report
from aqlib.air.findings import short_names
from aqlib.air.naaqs.assessment import MEETS, UNDECIDED, VIOLATES
from aqlib.air.naaqs.standards import STANDARDS, spell_units
from aqlib.aqi_categories import CATEGORIES, category_number

_MARKS: dict[str, dict[str, Any]] = {
    MEETS: {"marker": "o", "color": report.GOOD},
    VIOLATES: {"marker": "D", "color": report.BAD},
    UNDECIDED: {"marker": "o", "facecolor": "none", "edgecolor": report.COLOURS[6]},
}
_WIDEST_SHARE = 2.0
_NAMED_SITES = 4
_PANELS = 4


@report.themed
def against_levels(latest: pd.DataFrame, ax: Axes | None = None) -> Axes | None:
    """Draw each site's latest design value as a share of the level, a row per standard."""
    rows = latest[~latest["is_superseded"] & latest["share"].notna()].sort_values("aqsid")
    names = [name for name in STANDARDS if name in set(rows["standard"])]
    if not names:
        return None
    ax = report.axes(ax, height=1.3 + 0.36 * len(names))
    # Sites are spread within their row, so that equal values do not hide one another.
    spread = (rows.groupby("standard").cumcount() * 0.618 + 0.5) % 1 - 0.5
    heights = rows["standard"].map(names.index) + 0.55 * spread
    for status, mark in _MARKS.items():
        if (has := rows["status"] == status).any():
            shares = rows["share"][has].clip(0, _WIDEST_SHARE)
            ax.scatter(shares, heights[has], s=24, label=status, clip_on=False, **mark)
    report.limit_line(ax, 1, "level", vertical=True)
    ax.set_yticks(range(len(names)), [STANDARDS[name].title for name in names])
    is_cut = rows["share"].max() > _WIDEST_SHARE
    ax.set(
        ylim=(len(names) - 0.5, -0.5),
        xlim=(0, min(max(1.2, 1.05 * rows["share"].max()), _WIDEST_SHARE)),
        xlabel="Design value as a share of the level" + " (higher ones at the edge)" * int(is_cut),
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4)
    return ax


@report.themed
def by_year(design_values: pd.DataFrame) -> Figure | None:
    """Draw every site's design values by year, for the standards that come nearest the level."""
    years_needed = design_values["standard"].map(lambda name: STANDARDS[name].years)
    rows = design_values[(design_values["n_years"] == years_needed) | design_values["valid"]]
    rows = rows[rows["standard"].isin([n for n, s in STANDARDS.items() if not s.is_superseded])]
    nearness = (rows["value"] / rows["naaqs_level"]).groupby(rows["standard"]).max()
    nearest = nearness.sort_values(ascending=False, kind="stable").index[:_PANELS]
    names = [name for name in STANDARDS if name in nearest]
    if not names:
        return None
    n_columns = min(len(names), 2)
    n_rows = math.ceil(len(names) / n_columns)
    figure = report.figure(height=0.3 + 2.9 * n_rows)
    for place, name in enumerate(names, 1):
        ax, sites = figure.add_subplot(n_rows, n_columns, place), rows[rows["standard"] == name]
        latest = sites.sort_values(["year", "value"], ascending=False, kind="stable")
        named = latest.drop_duplicates("aqsid").head(_NAMED_SITES)
        colours = dict(zip(named["aqsid"], report.COLOURS, strict=False))
        _draw_sites(ax, sites, colours)
        report.limit_line(ax, float(STANDARDS[name].level), "level")
        ax.set(title=STANDARDS[name].title, ylabel=spell_units(STANDARDS[name].units))
        ax.set_xlim(sites["year"].min() - 0.6, sites["year"].max() + 0.6)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.legend(
            [Line2D([], [], color=colour, marker="o", markersize=4) for colour in colours.values()],
            short_names(named["site_name"], 22).fillna(named["aqsid"]).tolist(),
            loc="upper center",
            bbox_to_anchor=(0.5, -0.1),
            ncols=2,
            fontsize=8,
        )
    return figure


def _draw_sites(ax: Axes, rows: pd.DataFrame, colours: dict[str, str]) -> None:
    rows = rows.assign(colour=rows["aqsid"].map(colours).fillna(report.GREY))
    for colour, sites in rows.groupby("colour"):
        years, values = sites["year"].to_numpy(float), sites["value"].to_numpy(float)
        monitors = sites.groupby(["aqsid", "poc"], dropna=False).ngroup().to_numpy()
        breaks = np.flatnonzero((np.diff(monitors) != 0) | (np.diff(years) != 1)) + 1
        style: dict[str, Any] = {"zorder": 2 if colour == report.GREY else 3, "linewidth": 1}
        line = [np.insert(coordinates, breaks, np.nan) for coordinates in (years, values)]
        ax.plot(*line, color=colour, **style)
        faces = np.where(sites["valid"], str(colour), "white")
        ax.scatter(years, values, s=14, facecolors=faces, edgecolors=colour, **style)


@report.themed
def aqi_by_year(aqi: pd.DataFrame, ax: Axes | None = None) -> Axes | None:
    """Draw each year's days by the AQI category of the worst site."""
    if aqi.empty:
        return None
    worst = aqi.groupby("date_local")["aqi"].max()
    category = category_number(worst)
    years, year_of = np.unique(pd.DatetimeIndex(worst.index).year, return_inverse=True)
    ax, below = report.axes(ax, height=3), np.zeros(len(years))
    for number, (name, (_, colour)) in enumerate(CATEGORIES.items()):
        days = np.bincount(year_of[category == number], minlength=len(years))
        if days.any():
            ax.bar(years, days, 0.7, bottom=below, color=colour, label=name)
        below = below + days
    ax.set(ylabel="Days", xlim=(years[0] - 1, years[-1] + 1))
    ax.set_xticks(years[:: math.ceil(len(years) / 10)])
    ax.grid(axis="x", visible=False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), reverse=True)
    return ax
