"""EPA's categories of the Air Quality Index (40 CFR Part 58, Appendix G), with their colours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Category(NamedTuple):
    """A band of the index."""

    highest: int
    colour: str


CATEGORIES = {
    "Good": Category(50, "#00E400"),
    "Moderate": Category(100, "#FFFF00"),
    "Unhealthy for Sensitive Groups": Category(150, "#FF7E00"),
    "Unhealthy": Category(200, "#FF0000"),
    "Very Unhealthy": Category(300, "#8F3F97"),
    "Hazardous": Category(500, "#7E0023"),
}
HIGHEST = tuple(category.highest for category in CATEGORIES.values())


def category_number(index: ArrayLike) -> np.ndarray:
    """Return each index's place in CATEGORIES. Beyond 500 it is still Hazardous.

    >>> category_number([50, 50.4, 51, 300, 301, 999]).tolist()
    [0, 0, 1, 4, 5, 5]
    """
    return np.searchsorted(np.array(HIGHEST[:-1]) + 0.5, np.asarray(index), side="right")
