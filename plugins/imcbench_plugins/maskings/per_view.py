"""Maskings that count their losses view by view."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from imcbench import Array, InputError, NotApplicable, Views, presence
from imcbench_plugins.maskings.draws import lowest, uniform


def hide(views: Views, rate: float, rng: np.random.Generator) -> list[Array]:
    """Hide `rate` of each view's observed rows, but never a sample's last view."""
    return hide_unbalanced(views, rate, rng, [1] * len(views))


def hide_unbalanced(
    views: Views, rate: float, rng: np.random.Generator, weights: Sequence[float] | None = None
) -> list[Array]:
    """Hide shares of the views that are in the proportion of `weights` and average `rate`.

    By default they rise evenly, from half the rate in the first view to 1.5 times it in the last.
    """
    present = presence(views)
    sizes = present.sum(axis=0).tolist()
    paces = [
        size * factor for size, factor in zip(sizes, _factors(weights, len(views)), strict=True)
    ]
    counts = [math.floor(Fraction(str(rate)) * pace + Fraction(1, 2)) for pace in paces]
    spare = present & ~_kept(present, [float(pace) for pace in paces], rng)
    for view, count in enumerate(counts):
        if count > spare[:, view].sum() or 0 < count == sizes[view]:
            raise NotApplicable(
                f"at rate {rate:g} view {view + 1} would lose {count} of its {sizes[view]} rows, "
                "which leaves some sample or view with nothing"
            )
    priority = np.where(spare, uniform(rng, *present.shape), np.inf)
    return [lowest(column, count) for column, count in zip(priority.T, counts, strict=True)]


def _factors(weights: Sequence[float] | None, n_views: int) -> list[Fraction]:
    """The weights, scaled to average 1."""
    if weights is None:
        weights = [max(n_views - 1, 1) + 2 * view for view in range(n_views)]
    valid = isinstance(weights, list | tuple) and len(weights) == n_views
    valid = valid and all(type(w) in (int, float) and 0 <= w < math.inf for w in weights)
    if not valid or not any(weights):
        raise InputError(
            f"weights must be {n_views} numbers, one per view, from 0 up; got {weights!r}."
        )
    exact = [Fraction(str(weight)) for weight in weights]
    return [weight * n_views / sum(exact) for weight in exact]


def _kept(present: Array, paces: list[float], rng: np.random.Generator) -> Array:
    """The one view that each sample keeps at every rate, so that masks nest.

    A view loses `pace` rows per unit of rate. Samples with the least choice go first, and each
    takes the view that can afford it up to the highest rate.
    """
    kept = np.zeros_like(present)
    left = present.sum(axis=0).tolist()
    for sample in np.lexsort([uniform(rng, len(present)), present.sum(axis=1)]):
        choices = np.flatnonzero(present[sample]).tolist()
        view = max(choices, key=lambda v: (left[v] - 0.5) / paces[v] if paces[v] else math.inf)
        kept[sample, view] = True
        left[view] -= 1
    return kept
