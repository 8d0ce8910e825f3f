"""The protocol's one scaler and one filler. Both learn from observed values only.

A change to either changes scores, so it needs a new `PROTOCOL` version. Tests pin their output.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from imcbench.data.views import Array, Views, check_views

MAX_COUNT_DENSITY = 0.15
MIN_COUNT_FEATURES = 50

# While a method runs: each view that was filled for it, and the same view with its gaps.
_FILLED: ContextVar[tuple[tuple[Array, Array], ...]] = ContextVar("filled", default=())


def scale(views: Views) -> list[Array]:
    """Put views on one footing, and keep their gaps.

    A dense view's columns are standardised. A sparse count view (non-negative, at least 50
    columns, under 15 % non-zero) gets TF-IDF and unit rows, and is centred. Then every view gets
    the same total variance, such that the mean variance over all columns is 1.

    Scaling comes before filling. If imcbench has filled a view for a method, and the method then
    scales it, only the observed values count, and the filled ones become the scaled mean, 0.

    Example:
        >>> scale([[[0.0], [4.0]]])[0].tolist()
        [[-1.0], [1.0]]
    """
    views = check_views(views)
    with_gaps = list(map(_before_filling, views))
    scaled = Scaler().fit_transform(with_gaps)
    for result, view, original in zip(scaled, views, with_gaps, strict=True):
        if original is not view:
            result[np.isnan(original) & ~np.isnan(view)] = 0
    return scaled


def fill(views: Views, *, keep_missing_views: bool = False) -> list[Array]:
    """Put column means in the gaps, and 0 in a column that no sample has.

    With `keep_missing_views`, a row with no value stays NaN: only gaps inside a view are filled.

    Example:
        >>> fill([[[1.0, 2.0], [3.0, np.nan]]])[0].tolist()
        [[1.0, 2.0], [3.0, 2.0]]
    """
    return Filler(keep_missing_views).fit_transform(check_views(views))


@contextmanager
def gaps_known_to_scale(filled: Views, with_gaps: Views) -> Iterator[None]:
    """Inside the block, `scale` knows which values of the filled views were never observed."""
    token = _FILLED.set(tuple(zip(filled, with_gaps, strict=True)))
    try:
        yield
    finally:
        _FILLED.reset(token)


class Scaler:
    """`scale` as a step that can be repeated on new samples."""

    def fit_transform(self, views: Views) -> list[Array]:
        share = sum(view.shape[1] for view in views) / len(views)
        self._scalers = [_ViewScaler() for _ in views]
        return [s.fit_transform(view, share) for s, view in zip(self._scalers, views, strict=True)]

    def transform(self, views: Views) -> list[Array]:
        return [s.transform(view) for s, view in zip(self._scalers, views, strict=True)]

    def undo(self, views: Views) -> list[Array] | None:
        """Scaled views in the data's own units, or None after TF-IDF, which cannot be undone."""
        if any(scaler.idf is not None for scaler in self._scalers):
            return None
        return [s.undo(view) for s, view in zip(self._scalers, views, strict=True)]


class Filler:
    """`fill` as a step that can be repeated on new samples."""

    def __init__(self, keep_missing_views: bool) -> None:
        self.keep_missing_views = keep_missing_views

    def fit_transform(self, views: Views) -> list[Array]:
        self._means = list(map(_column_means, views))
        return self.transform(views)

    def transform(self, views: Views) -> list[Array]:
        filled = []
        for view, means in zip(views, self._means, strict=True):
            gaps = np.isnan(view)
            if self.keep_missing_views:
                gaps &= ~gaps.all(axis=1, keepdims=True)
            filled.append(np.where(gaps, means, view))
        return filled

    def undo(self, views: Views) -> list[Array]:
        return list(views)


class _ViewScaler:
    def fit_transform(self, view: Array, total_variance: float) -> Array:
        self.idf = _idf(view) if _holds_counts(view) else None
        view = self._weighted(view)
        # Shifting by the minimum first makes a constant column exactly 0, with no rounding.
        self.low = np.nan_to_num(np.fmin.reduce(view, axis=0))
        scaled = view - self.low
        self.means = _column_means(scaled)
        scaled -= self.means
        variances, self.deviations = _column_means(scaled**2), np.ones(1)
        if self.idf is None:
            self.deviations = np.sqrt(variances)
            scaled /= self._divisors()
            variances = variances > 0
        self.factor = np.sqrt(total_variance / (variances.sum() or total_variance))
        scaled *= self.factor
        return scaled

    def transform(self, view: Array) -> Array:
        return (self._weighted(view) - self.low - self.means) / self._divisors() * self.factor

    def undo(self, scaled: Array) -> Array:
        return scaled / self.factor * self.deviations + self.means + self.low

    def _divisors(self) -> Array:
        """A column that was constant stays 0 in new samples too."""
        return np.where(self.deviations > 0, self.deviations, np.inf)

    def _weighted(self, view: Array) -> Array:
        if self.idf is None:
            return view
        weighted = view * self.idf
        # A row's length is estimated from the entries that it has.
        lengths = np.sqrt(view.shape[1] * _column_means(weighted.T**2))
        return weighted / np.where(lengths > 0, lengths, 1)[:, None]


def _before_filling(view: Array) -> Array:
    known = (gaps for filled, gaps in _FILLED.get() if np.array_equal(view, filled, equal_nan=True))
    return next(known, view)


def _column_means(view: Array) -> Array:
    observed = ~np.isnan(view)
    return view.sum(axis=0, where=observed) / np.maximum(observed.sum(axis=0), 1)


def _holds_counts(view: Array) -> bool:
    return bool(
        view.shape[1] >= MIN_COUNT_FEATURES
        and not (view < 0).any()
        and (view > 0).sum() < MAX_COUNT_DENSITY * (~np.isnan(view)).sum()
    )


def _idf(view: Array) -> Array:
    return 1 + np.log((1 + (~np.isnan(view)).sum(axis=0)) / (1 + (view > 0).sum(axis=0)))
