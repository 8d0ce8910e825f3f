"""Refuses new values that are on another scale than the clustered ones, such as in other units.

A group that the cohort lacks also has other values. But it moves some features up and others down,
and keeps their spread. Other units move all of a view one way, or change the spread with the size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from imcbench.clustering.placing.judge import Judge
from imcbench.clustering.placing.matching import Layout
from imcbench.clustering.placing.reduction import MAX_SAMPLES, moments
from imcbench.data.views import Array, Views, presence
from imcbench.errors import InputError

_FEW = 5  # values, under which a spread is not judged, and a size is not stored
_NARROW, _MOST_OF_WIDE = 50, 3  # features. Those of a wider view share their unit, but for a few
_MIN_VIEW_FACTOR, _MIN_FEATURE_FACTOR, _GROSS_FACTOR = 1.2, 1.5, 4
_SPREAD_FACTOR = 1.8
_MOVED_SHARE, _MIN_MOVED = 0.9, 10
_ADVICE = (
    "Give the values in the units of the clustered ones, and as they were before any transform. "
    "If they already are, give --same-units: samples that are like no cluster then get none."
)


@dataclass(frozen=True, eq=False)
class Scale:
    """One view's usual values. A size is the logarithm of a value's magnitude; 0 has none.

    Attributes:
        means, spreads, spreads_within: per feature; the last is within the clusters.
        binary: per feature, whether it had only 0 and 1.
        negative: the share of the values that are below 0.
        sizes: per feature, the mean size.
        size_ranges: the lowest and highest of the clusters' mean sizes, less `sizes`, and their
            spread within the clusters, which is 0 if it is unknown. A column per feature, and a
            last one for each sample's median over its features.
    """

    means: Array
    spreads: Array
    spreads_within: Array
    binary: Array
    negative: Array
    sizes: Array
    size_ranges: Array

    @classmethod
    def learn(cls, view: Array, labels: Array) -> Self:
        has = np.flatnonzero(presence([view])[:, 0])
        rows = np.random.default_rng(0).permutation(has)[:MAX_SAMPLES]
        view, labels = view[rows], labels[rows]
        zeros, ones = (view == 0).sum(axis=0), (view == 1).sum(axis=0)
        binary = (zeros + ones == _counts(view)) & (np.minimum(zeros, ones) >= _FEW)
        logs = _sizes(view)
        logs[:, _counts(logs) < _FEW] = np.nan
        sizes = moments(logs)[0]
        low, high, within = _by_cluster(_with_medians(logs - sizes), labels)
        known = _counts(_with_medians(logs)) >= _FEW
        ranges = np.array([low, high, within.clip(0.01) * known])
        negative = np.array((view < 0).sum() / max(_counts(view).sum(), 1))
        return cls(*moments(view), _by_cluster(view, labels)[2], binary, negative, sizes, ranges)

    def view_fault(self, view: Array, mostly_unlike: bool) -> str:
        """How the view as a whole is on another scale, if it is."""
        factors, excesses = self._factors(view)
        factor, excess = factors[-1], excesses[-1]
        size = f"its values are about {_times(factor)} those that were clustered"
        telling = mostly_unlike or _counts(view).sum() >= _MIN_MOVED  # one value may be near 0
        if telling and excess >= _GROSS_FACTOR and (factor < 1 or len(view) < _FEW):
            return size
        resized = excess >= _MIN_VIEW_FACTOR
        if not (resized or mostly_unlike):
            return ""
        judged = (self.spreads_within > 0) & (_counts(view) > 0)
        shifts = (_medians(view)[judged] - self.means[judged]) / self.spreads[judged]
        moved = max((shifts > 1).sum(), (shifts < -1).sum())
        judged &= _counts(view) >= _FEW
        spread = self._spread_factor(view, judged, resized) if judged.any() else 1
        if moved >= max(_MOVED_SHARE * len(shifts), _MIN_MOVED):
            way = "higher" if np.median(shifts) > 0 else "lower"
            how = f"nearly all its features are {way} than in the clustered samples"
        elif self._lost_its_negatives(view):
            how = f"it has no negative value, where {self.negative:.0%} were negative"
        elif self._is_flattened(view):
            how = "its features differ far less from each other, as after a logarithm"
        elif spread != 1:
            how = f"the spread of its values is about {_times(spread)} what it was"
        else:
            return ""
        return size if resized else how

    def feature_faults(self, view: Array, mostly_unlike: bool) -> dict[int, str]:
        """The features that seem to be in other units, and why."""
        factors, excesses = (values[:-1] for values in self._factors(view))
        counts, spreads = _counts(view), moments(view)[1] / np.sqrt(factors)
        spread_follows = np.where(
            factors > 1, spreads > self.spreads_within, spreads < self.spreads
        )
        least = _MIN_FEATURE_FACTOR if mostly_unlike else _GROSS_FACTOR
        scaled = (counts >= _FEW) & (excesses >= least) & spread_follows
        scaled |= (excesses >= _GROSS_FACTOR) & mostly_unlike  # an offset keeps the spread
        zeros = (view == 0).sum(axis=0)
        others = counts - zeros - (view == 1).sum(axis=0)
        # In a code of 1 and 2, a rare feature has few other values, but no 0.
        recoded = self.binary & (others >= np.where(zeros, counts / 4, 0).clip(1))
        faults = {j: f"is about {_times(factors[j])} what it was" for j in np.flatnonzero(scaled)}
        faults |= dict.fromkeys(np.flatnonzero(recoded), "had only 0 and 1")
        if view.shape[1] > _NARROW and (len(faults) > _MOST_OF_WIDE or not mostly_unlike):
            return {}
        return {int(j): fault for j, fault in faults.items()}

    def _factors(self, view: Array) -> tuple[Array, Array]:
        """By what factor each size differs from the cohort's, and from the nearest cluster's.

        The second is 1 where chance can explain it. Both have a last entry for the whole view.
        """
        low, high, within = self.size_ranges
        logs = _with_medians(np.where(within[:-1] > 0, _sizes(view) - self.sizes, np.nan))
        counts, medians = _counts(logs), np.nan_to_num(_medians(logs))
        excesses = np.maximum(low - medians, medians - high)
        clear = (excesses > within * (1.5 + 4 / np.sqrt(counts.clip(1)))) & (within > 0)
        return np.exp(medians), np.exp(excesses * (clear & (2 * counts >= len(view))))

    def _lost_its_negatives(self, view: Array) -> bool:
        """As a logarithm's values do when it is undone. In few features another group may, too."""
        wider = np.linalg.norm(moments(view)[1]) > np.linalg.norm(self.spreads)
        telling = (_counts(view) > 0).sum() * self.negative >= _MIN_MOVED or wider
        return bool(telling and self.negative > 0.1 and not (view < 0).any())

    def _is_flattened(self, view: Array) -> bool:
        """Whether features that lay far apart in every cluster now lie close together."""
        if (has := _counts(view) > 0).sum() < _MIN_MOVED:
            return False
        means = self.means[has], moments(view)[0][has]
        before, now = np.ptp(np.quantile(means, [0.1, 0.9], axis=1), axis=0)
        return bool(before > max(_SPREAD_FACTOR * now, 4 * np.median(self.spreads)))

    def _spread_factor(self, view: Array, judged: Array, resized: bool) -> float:
        """1, unless the values spread far more than the cohort's, or far less than a cluster's."""
        spreads, usual = moments(view)[1][judged], self.spreads[judged]
        wider = np.median(spreads / usual)
        narrower = np.linalg.norm(spreads / usual)
        if wider > _SPREAD_FACTOR:
            return float(wider)
        factor = _SPREAD_FACTOR if resized else _GROSS_FACTOR  # another group may be a tight one
        if narrower * factor < np.linalg.norm(self.spreads_within[judged] / usual):
            return float(narrower / len(usual) ** 0.5)
        return 1


def check_scales(
    scales: Sequence[Scale],
    layout: Layout,
    views: Views,
    unlike: Array,
    judge: Judge,
) -> None:
    """`unlike` marks the samples that are like no cluster, as the `judge` finds them."""
    faults, rest, suspects = [], list(views), np.zeros(len(unlike), bool)
    for place, has in enumerate(presence(views).T):
        if not has.any():
            continue
        name, scale, view = layout.view_names[place], scales[place], views[place][has][:MAX_SAMPLES]
        mostly_unlike = unlike[has].mean() > 0.5
        if fault := scale.view_fault(view, mostly_unlike):
            raise InputError(f"View {name!r} seems to be on another scale: {fault}. {_ADVICE}")
        if own := scale.feature_faults(view, mostly_unlike):
            faults += [f"{layout.feature(place, j)} of view {name!r} {own[j]}" for j in own]
            rest[place] = np.where(np.isin(np.arange(view.shape[1]), [*own]), np.nan, views[place])
            suspects |= has
    # Samples that are unusual in their other features too are of another group.
    if faults and judge(rest).unlike[suspects].mean() <= 0.5:
        more = f", and {len(faults) - 3:,} more" if len(faults) > 3 else ""
        raise InputError(
            f"Some values seem to be on another scale: {'; '.join(faults[:3])}{more}. {_ADVICE}"
        )


def _sizes(values: Array) -> Array:
    return np.log(np.abs(np.where(values == 0, np.nan, values)))


def _counts(values: Array) -> Array:
    return (~np.isnan(values)).sum(axis=0)


def _medians(values: Array) -> Array:
    """Per column. NaN for an empty one."""
    ordered, counts = np.sort(values, axis=0), _counts(values)
    middle = np.array([(counts - 1) // 2, counts // 2]).clip(0)
    return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)


def _with_medians(values: Array) -> Array:
    return np.column_stack([values, _medians(values.T)])


def _by_cluster(values: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Per column: the lowest and highest of the clusters' means, and the spread around them.

    The means count as 0 for a cluster with few values.
    """
    low, high, squares = np.zeros((3, values.shape[1]))
    freedom = _counts(values)
    for cluster in np.unique(labels):
        own = values[labels == cluster]
        counts, (means, spreads) = _counts(own), moments(own)
        means *= counts >= _FEW
        low, high = np.minimum(low, means), np.maximum(high, means)
        squares += counts * spreads**2
        freedom -= counts > 0
    return low, high, np.sqrt(squares / freedom.clip(1))


def _times(factor: float) -> str:
    rounded = float(f"{max(factor, 1 / max(factor, 1e-12)):.2g}")
    return f"{rounded:,g} times" if factor >= 1 else f"1/{rounded:,g} of"
