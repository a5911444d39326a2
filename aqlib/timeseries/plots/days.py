"""A calendar with a coloured square for each day."""

from collections.abc import Hashable
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, Normalize
from matplotlib.patches import Patch

from aqlib.aqi_categories import CATEGORIES, category_number
from aqlib.report import theme
from aqlib.timeseries import frames
from aqlib.timeseries.averaging import average
from aqlib.timeseries.frames import By, Data
from aqlib.timeseries.plots.panels import Drawn, panels, parts, quantity

_NO_DATA = "#E8EBEE"
_WEEKS = 54


@theme.themed
def plot_calendar(
    data: Data,
    column: Hashable | None = None,
    *,
    aqi: bool | None = None,
    by: By = None,
    label: str | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Drawn:
    """Draw each day's `average`, a strip for each year and group.

    A column called aqi, or any with `aqi=True`, is an Air Quality Index: each day shows its
    highest value, in EPA's colours.
    """
    frame = frames.timed(data)
    has_index = column is None and "aqi" in frame
    column = "aqi" if has_index else frames.value_column(frame, column, by)
    aqi = str(column).lower() == "aqi" if aqi is None else aqi
    strips = {}
    for title, rows in parts(frame, [name for name in frames.names(by) if name != "year"]).items():
        values = pd.Series(frames.numbers(rows, column), rows.index)
        if aqi:
            values = values.groupby(level=0).max()
        defaults: dict[str, Any] = {"statistic": "max", "min_capture": 0} if aqi else {}
        days = average(values, "D", **defaults | options).dropna().tz_localize(None)
        days = pd.Series(category_number(days), days.index) if aqi else days
        for year, part in days.groupby(days.index.year):
            strips[f"{title}, {year}" if title else str(year)] = part
    if not strips:
        return None

    colours: Colormap = mpl.colormaps["YlOrRd"]
    scale = Normalize(*pd.concat(strips.values()).agg(["min", "max"]))
    if aqi:
        colours = ListedColormap([category.colour for category in CATEGORIES.values()])
        scale = Normalize(-0.5, len(CATEGORIES) - 0.5)
    made = panels(ax, list(strips), columns=1, height=1.55)
    for panel, days in zip(made.axes, strips.values(), strict=True):
        mesh = _strip(panel, days, colours, scale)
    if aqi:
        keys = {name: shade for name, (_, shade) in CATEGORIES.items()} | {"No data": _NO_DATA}
        made.legend([Patch(color=shade, label=name) for name, shade in keys.items()])
    else:
        made.colour_bar(mesh, quantity(frame, column, label))
    return made.whole


def _strip(panel: Axes, days: pd.Series, colours: Colormap, scale: Normalize) -> Any:
    year = days.index[0].year
    dates = pd.date_range(f"{year}-01-01", f"{year}-12-31")
    week = (np.arange(len(dates)) + dates[0].day_of_week) // 7
    in_year, values = np.full((2, 7, _WEEKS), np.nan)
    in_year[dates.day_of_week, week] = 1
    values[dates.day_of_week, week] = days.reindex(dates)
    lines: dict[str, Any] = {"edgecolors": "white", "linewidth": 0.5}
    panel.pcolormesh(in_year, cmap=ListedColormap([_NO_DATA]), **lines)
    mesh = panel.pcolormesh(values, cmap=colours, norm=scale, **lines)
    for first in np.flatnonzero(dates.day == 1)[1:]:
        x, y = week[first], dates[first].day_of_week
        panel.plot([x + (y > 0), x + (y > 0), x, x], [0, y, y, 7], color=theme.INK, linewidth=0.7)
    panel.set_xticks(week[dates.day == 15] + 0.5, frames.MONTHS)
    panel.set_yticks([0.5, 6.5], ["Mon", "Sun"])
    panel.set(xlim=(0, _WEEKS), ylim=(7, 0), frame_on=False)
    panel.tick_params(length=0)
    panel.grid(False)
    return mesh
