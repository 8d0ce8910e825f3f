"""Step 1, first half: a view's columns on one scale, with wild values and rows reined in."""

import numpy as np

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import unit_rows

MAX_COUNT_DENSITY, MIN_COUNT_FEATURES = 0.15, 50
TAIL = 0.05  # the share of a column's values, at each end, that may be wild
FENCE_SAMPLES = 1000
LONGEST = 1.5  # times the length that nine rows in ten stay under


class Scaling:
    """Centres and scales the rows that a view has, and keeps their gaps.

    No column's unit matters, unless the view holds sparse counts. Those get TF-IDF.
    """

    def __init__(self, rows: Array, rng: np.random.RandomState) -> None:
        observed = ~np.isnan(rows)
        self.root = not (rows < 0).any()
        self.counts = (
            self.root
            and rows.shape[1] >= MIN_COUNT_FEATURES
            and (rows > 0).sum() < MAX_COUNT_DENSITY * observed.sum()
        )
        if self.counts:
            self.idf = 1 + np.log((1 + observed.sum(axis=0)) / (1 + (rows > 0).sum(axis=0)))
            rows = self._compress(rows)
            self.centre, self.factors = rows.mean(axis=0), np.ptp(rows, axis=0) > 0
            return
        self.fences = _fences(self._roots(rows[rng.permutation(len(rows))[:FENCE_SAMPLES]]))
        rows, seen = self._compress(rows), observed.sum(axis=0).clip(1)
        self.centre = rows.sum(axis=0, where=observed) / seen
        squares = np.where(observed, rows - self.centre, 0) ** 2
        # Dividing by √(deviation × range) does not blow a nearly constant column up.
        ranges = np.fmax.reduce(rows) - np.fmin.reduce(rows)
        divisors = np.sqrt(np.sqrt(squares.sum(axis=0) / seen) * ranges)
        self.factors = 1 / np.where(divisors > 0, divisors, np.inf)
        self.longest = LONGEST * np.quantile(squares @ self.factors**2, 0.9) ** 0.5 or np.inf

    def __call__(self, rows: Array) -> Array:
        scaled = (self._compress(rows) - self.centre) * self.factors
        if not self.counts:
            lengths = np.sqrt(np.nansum(scaled**2, axis=1, keepdims=True))
            scaled /= (lengths / self.longest).clip(1)
        return scaled.astype(np.float32)

    def _compress(self, rows: Array) -> Array:
        if self.counts:
            return unit_rows(self._roots(np.where(np.isnan(rows), 0, rows)) * self.idf)
        return self._roots(rows).clip(*self.fences)

    def _roots(self, rows: Array) -> Array:
        """Square roots tame the long tails of histograms and counts. New rows may be negative."""
        return np.copysign(np.sqrt(np.abs(rows)), rows) if self.root else rows


def _fences(rows: Array) -> tuple[Array, Array]:
    """Per column, the span of all but its tails, widened by its own length on each side.

    For normal values that is 5 deviations from the mean. A column that varies only in its tails,
    such as a rare mutation, has no fences.
    """
    last = ((~np.isnan(rows)).sum(axis=0) - 1).clip(0)
    tail = np.ceil(TAIL * last).astype(int)
    ends = np.take_along_axis(np.sort(rows, axis=0), np.array([tail, last - tail]), axis=0)
    low, high = np.nan_to_num(ends)
    reach = np.where(high > low, high - low, np.inf)
    return low - reach, high + reach
