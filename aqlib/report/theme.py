"""One look for every figure, safe for colour-blind readers."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A7A7A", "#000000")
GOOD, WARN, BAD = COLOURS[0], COLOURS[1], COLOURS[5]
GREY, INK = "#A9B0B7", "#1F2933"
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"
WIDTH = 8.6
FIRST_ASIAN_LETTER = "\N{DEVANAGARI SIGN INVERTED CANDRABINDU}"
# For scripts that DejaVu Sans lacks: what Windows, macOS and Linux have, in that order.
FALLBACK_FONTS = (
    *("Microsoft JhengHei", "Microsoft YaHei", "Malgun Gothic", "Leelawadee UI", "Nirmala UI"),
    *("Arial Unicode MS", "Hiragino Sans GB"),
    *("Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
)

THEME: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "date.converter": "concise",
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "grid.color": "#E8EBEE",
    "image.cmap": SEQUENTIAL,
    "legend.frameon": False,
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}


def themed(plot: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Run a plotting function under the theme, leaving the user's own settings alone."""

    @wraps(plot)
    def draw(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        with mpl.rc_context(THEME):
            drawn = plot(*args, **kwargs)
            if isinstance(drawn, Axes | Figure):
                _keep_names_as_written(figure_of(drawn))
        return drawn

    return draw


def figure(height: float = 3.6, width: float = WIDTH) -> Figure:
    """Return a new figure; its size is in inches."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height))


def axes(ax: Axes | None = None, height: float = 3.6, width: float = WIDTH, **options: Any) -> Axes:
    """Return the caller's axes, or new ones made with `options` such as `polar=True`."""
    return ax or figure(height, width).add_subplot(**options)


def limit_line(ax: Axes, level: float, label: str, *, vertical: bool = False) -> None:
    """Draw a limit, with an entry for the legend."""
    draw = ax.axvline if vertical else ax.axhline
    draw(level, color=INK, linestyle="--", linewidth=1.1, label=label)


def figure_of(drawn: Axes | Figure) -> Figure:
    """Return the whole figure that a plot is on."""
    whole = drawn.get_figure(root=True)
    assert whole is not None
    return whole


def _keep_names_as_written(whole: Figure) -> None:
    """Stop a name from being typeset as a formula for its $, or drawn as boxes for its script."""
    for ax in whole.axes:
        for axis in (ax.xaxis, ax.yaxis):
            if axis.units is not None:
                axis.get_ticklabels()  # Labels of categories are only filled in on demand.
    for text in whole.findobj(Text):
        if "$" in text.get_text() and r"\mathdefault" not in text.get_text():
            text.set_parse_math(False)
        if max(text.get_text(), default="") >= FIRST_ASIAN_LETTER:
            installed = set(get_font_names())
            fallbacks = [font for font in FALLBACK_FONTS if font in installed]
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fallbacks])))
