"""Sums, means and extremes over runs of sorted rows, the same to the last bit on every run."""

import numpy as np


class Groups:
    """The runs of rows over which every one of some sorted keys stays the same.

    >>> Groups(np.array([1, 1, 2])).mean(np.array([1.0, 3.0, np.nan]))
    array([ 2., nan])
    """

    def __init__(self, *keys: np.ndarray) -> None:
        first, *others = keys
        is_edge = np.ones(len(first) + 1, bool)
        np.not_equal(first[1:], first[:-1], out=is_edge[1:-1])
        for key in others:
            is_edge[1:-1] |= key[1:] != key[:-1]
        edges = is_edge.nonzero()[0]
        self.is_start, self.starts, self.sizes = is_edge[:-1], edges[:-1], edges[1:] - edges[:-1]

    def __len__(self) -> int:
        return len(self.starts)

    def spread(self, per_group: np.ndarray) -> np.ndarray:
        """Give each row its group's value."""
        return np.repeat(per_group, self.sizes, axis=0)

    def count(self, is_true: np.ndarray) -> np.ndarray:
        """Count the true rows of each group."""
        return np.add.reduceat(is_true, self.starts, dtype=np.int64)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Sum each group, skipping NaN."""
        return np.add.reduceat(np.where(np.isnan(values), 0, values), self.starts)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average each group, skipping NaN."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.sum(values) / self.count(~np.isnan(values)))

    def std(self, values: np.ndarray) -> np.ndarray:
        """Return each group's standard deviation over n - 1, skipping NaN."""
        squares = self.sum((values - self.spread(self.mean(values))) ** 2)
        freedom = self.count(~np.isnan(values)) - 1
        return np.asarray(np.sqrt(squares / np.where(freedom > 0, freedom, np.nan)))

    def min(self, values: np.ndarray) -> np.ndarray:
        """Return each group's least value, skipping NaN."""
        return np.fmin.reduceat(values, self.starts)

    def max(self, values: np.ndarray) -> np.ndarray:
        """Return each group's greatest value, skipping NaN."""
        return np.fmax.reduceat(values, self.starts)


def distinct_integers(values: np.ndarray) -> np.ndarray:
    """Like `np.unique`, but stretches that are each in order only have to be merged.

    >>> distinct_integers(np.array([1, 3, -2, 3]))
    array([-2,  1,  3])
    """
    ordered = np.sort(values, kind="stable")
    return ordered[Groups(ordered).starts]
