"""Averages, cycles and trends as lines."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from aqlib.report import theme
from aqlib.timeseries import frames
from aqlib.timeseries.averaging import average
from aqlib.timeseries.cycles import variation
from aqlib.timeseries.frames import By, Data
from aqlib.timeseries.normalisation import Normalised, normalise_weather
from aqlib.timeseries.periods import Period
from aqlib.timeseries.plots.panels import Drawn, Panels, line_style, panels, parts, quantity
from aqlib.timeseries.rolling import rolling_mean
from aqlib.timeseries.timeline import sampling_interval
from aqlib.timeseries.trend import theil_sen

_CYCLES = {
    "hour": ("Hour of the day", range(24), 6),
    "weekday": ("Day of the week", frames.WEEKDAYS, 1),
    "month": ("Month", frames.MONTHS, 2),
}


@theme.themed
def plot_average(
    data: Data,
    column: Hashable | None = None,
    period: Period = "month",
    *,
    by: By = None,
    label: str | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Drawn:
    """Draw `average`, a line for each group. A period with too few data is a gap."""
    frame = frames.timed(data)
    column = frames.value_column(frame, column, by)
    lines = {
        title: average(rows, period, **options)[column] for title, rows in parts(frame, by).items()
    }
    return _lines(lines, quantity(frame, column, label), ax)


@theme.themed
def plot_rolling_mean(
    data: Data,
    column: Hashable | None = None,
    window: Period | int = "8h",
    *,
    by: By = None,
    label: str | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Drawn:
    """Draw `rolling_mean`, a line for each group, broken where rows are absent."""
    frame = frames.timed(data)
    column = frames.value_column(frame, column, by)
    lines = {}
    for title, rows in parts(frame, by).items():
        means = rolling_mean(rows[column].sort_index(), window, **options)
        step = sampling_interval(means.index)
        after_gaps = means.index[means.index.diff() > 1.5 * step]
        lines[title] = pd.concat([means, pd.Series(np.nan, after_gaps - step / 2)]).sort_index()
    return _lines(lines, quantity(frame, column, label), ax)


@theme.themed
def plot_variation(
    data: Data,
    column: Hashable | None = None,
    cycle: By = ("hour", "weekday", "month"),
    *,
    by: By = None,
    label: str | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Drawn:
    """Draw `variation` with its interval: a panel for each cycle and a line for each group.

    Daily data get no panel of hours.
    """
    frame = frames.timed(data)
    column = frames.value_column(frame, column, by)
    frames.require(pd.DataFrame(columns=list(_CYCLES)), frames.names(cycle))
    if np.isnan(frames.numbers(frame, column)).all():
        return None
    cycles = frames.names(cycle)
    if len(cycles) > 1 and frame.index.hour.nunique() == 1:
        cycles = [name for name in cycles if name != "hour"]
    groups = parts(frame, by)
    made = panels(ax, [""] * len(cycles), columns=3, height=2.3)
    for panel, name in zip(made.axes, cycles, strict=True):
        title, steps, every = _CYCLES[name]
        for number, rows in enumerate(groups.values()):
            table = variation(rows[column], name, **options)
            table = table.set_index(table[name].astype(object)).reindex(list(steps))
            places, style = range(len(steps)), line_style(number)
            panel.plot(places, table["mean"], marker=".", markersize=4, **style)
            limits = table["ci_low"], table["ci_high"]
            panel.fill_between(places, *limits, color=style["color"], alpha=0.18, linewidth=0)
        panel.set_xticks(range(0, len(steps), every), map(str, steps[::every]))
        panel.set_xlabel(title)
    for panel in made.axes[1:]:
        panel.sharey(made.axes[0])
        panel.tick_params(labelleft=False)
    made.axes[0].autoscale_view()
    made.axes[0].set_ylabel(quantity(frame, column, label))
    _key(made, list(groups))
    return made.whole


@theme.themed
def plot_trend(
    data: Data,
    column: Hashable | None = None,
    *,
    by: By = None,
    label: str | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Drawn:
    """Draw `theil_sen`: the means, the line and the slope's interval, a panel for each group."""
    frame = frames.timed(data)
    column = frames.value_column(frame, column, by)
    found = {title: theil_sen(rows, column, **options) for title, rows in parts(frame, by).items()}
    found = {title: trend for title, trend in found.items() if trend.n}
    if not found:
        return None
    made = panels(ax, list(found), columns=2, height=2.4)
    for panel, trend in zip(made.axes, found.values(), strict=True):
        times, fitted = trend.points.index, trend.points["fitted"].to_numpy()
        panel.plot(times, trend.points["value"], "o", markersize=3, color=theme.COLOURS[0])
        panel.plot(times, fitted, color=theme.INK, label=str(trend))
        if trend.slope and trend.n > 1:
            middle = (fitted[0] + fitted[-1]) / 2
            fan = [middle + (fitted - middle) * limit / trend.slope for limit in trend.interval]
            panel.fill_between(times, *fan, color=theme.GREY, alpha=0.3, linewidth=0)
        panel.margins(y=0.2)
        panel.legend(loc="upper right", fontsize="small", borderaxespad=0)
        panel.set_ylabel(quantity(frame, column, label))
    return made.whole


@theme.themed
def plot_normalised(
    data: pd.DataFrame | Normalised,
    column: Hashable | None = None,
    *,
    by: By = None,
    label: str | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Drawn:
    """Draw `normalise_weather`, or its result: months before and after, and the held-out fit."""
    if isinstance(data, Normalised):
        found, label = {"": data}, label or "Concentration"
    else:
        frame = frames.timed(data)
        column = frames.value_column(frame, column, by)
        label = quantity(frame, column, label)
        groups = parts(frame, by).items()
        found = {title: normalise_weather(rows, column, **options) for title, rows in groups}
    titles = [
        text for title in found for text in (title or "Monthly means", "Days held out of the fit")
    ]
    made = panels(ax, titles, columns=2, height=2.8)
    for left, right, result in zip(made.axes[::2], made.axes[1::2], found.values(), strict=True):
        months = average(result.days, "month", 0.5)
        left.plot(months["observed"], ".-", color=theme.COLOURS[1], label="As observed")
        left.plot(months["normalised"], ".-", color=theme.COLOURS[0], label="In usual weather")
        left.set_ylabel(label)
        left.margins(y=0.2)
        left.legend(loc="upper right", ncols=2, fontsize="small", borderaxespad=0)
        days = result.days
        right.plot(days["predicted"], days["observed"], ".", markersize=3, alpha=0.35)
        fit = f"R² {result.r2:.2f}; {result.r2_without_weather:.2f} without weather"
        right.axline((days["observed"].mean(),) * 2, slope=1, color=theme.INK, lw=1, label=fit)
        right.set(xlabel=f"Predicted: {label}", ylabel="Observed")
        right.legend(loc="upper left", fontsize="small", handlelength=0)
    return made.whole


def _lines(lines: Mapping[str, pd.Series], label: str, ax: Axes | None) -> Drawn:
    lines = {title: line for title, line in lines.items() if line.notna().any()}
    if not lines:
        return None
    made = panels(ax, [""], columns=1, height=2.8)
    for number, line in enumerate(lines.values()):
        # A value between two gaps has no line, so it needs a mark.
        is_alone = (line.notna() & line.shift().isna() & line.shift(-1).isna()).to_numpy()
        made.axes[0].plot(line, marker=".", markevery=is_alone, linewidth=1.2, **line_style(number))
    made.axes[0].set_ylabel(label)
    _key(made, list(lines))
    return made.whole


def _key(made: Panels, titles: list[str]) -> None:
    if any(titles):
        made.legend(
            [Line2D([], [], label=text[:60], **line_style(n)) for n, text in enumerate(titles)]
        )
