"""Measures the batches' offsets in one view, within groups of like samples."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.linalg import orth
from sklearn.utils.extmath import randomized_svd

from imcbench.clustering.preparing.strata import effects
from imcbench.data.views import Array

MIN_SHARED = 1.5  # samples of a group, in a batch and outside it, that tie the batch to others
MIN_OFFSET = 3  # standard deviations within groups, from which two batches do not overlap
_MAX_P = 0.001  # of a view's offsets, if it had none
_FILL_STEPS = 10
_GRADIENTS = 10
_UNLIKELY, _VERY_UNLIKELY = 3, 5  # standard deviations of a chance offset along one gradient


class ViewOffsets(NamedTuple):
    """What one view shows of the batches.

    Attributes:
        stored: the `offsets`, the groups' `means` and the features' `variances`, as plain data.
        kept_part: whether a part that may be real was left out of the offsets.
        shift: how far the batches lie apart along a gradient within them, in its standard
            deviations. 0 unless their offsets clearly point along one.
    """

    stored: dict[str, Any]
    kept_part: bool
    shift: float


def measure(view: Array, members: Array, batches: Array, measured: Array) -> ViewOffsets | None:
    """None if the `measured` batches differ by no more than chance, given the groups."""
    rows = np.flatnonzero(measured[batches] & ~np.isnan(view).all(axis=1))
    if len(np.unique(batches[rows])) < 2:
        return None
    is_group = members.sum(axis=0) >= MIN_SHARED  # so that no mean is one sample's values
    values, members, in_batch = view[rows], members[rows], np.eye(len(measured))[batches[rows]]
    known, sizes = ~np.isnan(values), in_batch.sum(axis=0)
    centre = np.nansum(values, axis=0) / known.sum(axis=0).clip(1)
    values = np.where(known, values - centre, 0)
    for _ in range(1 if known.all() else _FILL_STEPS):  # a gap takes what the model expects there
        means, offsets = effects(members, in_batch, values)
        expected = members @ means + in_batch @ offsets
        np.copyto(values, expected, where=~known)
    # Features of two values, such as mutations, are states and not amounts, and stay as they are.
    ends = np.fmin.reduce(view, axis=0), np.fmax.reduce(view, axis=0)
    graded = ((view > ends[0]) & (view < ends[1])).any(axis=0) & (values.var(axis=0) > 0)
    if not graded.any() or _chance_of(values[:, graded], members, in_batch) > _MAX_P:
        return None
    within = values - expected
    variances = (within**2).sum(axis=0) / known.sum(axis=0).clip(1) + 0.01 * values.var(axis=0)
    common = sizes @ offsets / sizes.sum()
    offsets = (offsets - common) * graded * (sizes > 0)[:, None]
    spreads = np.sqrt(variances[graded])
    kept, shift = _along_gradients(offsets[:, graded] / spreads, within[:, graded] / spreads)
    offsets[:, graded] -= kept * spreads
    stored = {
        "offsets": offsets.tolist(),
        "means": (centre + common + means[is_group]).tolist(),
        "variances": (graded * variances).tolist(),
    }
    return ViewOffsets(stored, bool(kept.any()), shift)


def _along_gradients(offsets: Array, within: Array) -> tuple[Array, float]:
    """The part of the offsets that may be a different mix of samples, and their `shift`.

    A technical offset has no reason to point where samples differ within a batch, but a group that
    the mixture missed does. That part is kept if the batches overlap along its gradient.
    """
    n, width = within.shape
    count = int(np.clip(width // 4, 1, _GRADIENTS))
    _, lengths, axes = randomized_svd(within, count, random_state=0)
    stands_out = lengths > np.sqrt(n) + np.sqrt(width)  # the longest axis of noise
    axes, spreads = axes[stands_out], lengths[stands_out] / np.sqrt(n)
    along = offsets @ axes.T
    chance = np.linalg.norm(offsets - along @ axes, axis=1, keepdims=True)
    chance /= np.sqrt(width - len(axes))
    shifts = np.ptp(along, axis=0) / spreads
    kept = along * (shifts < MIN_OFFSET) * (np.abs(along) > _UNLIKELY * chance)
    is_clear = (np.abs(along) > _VERY_UNLIKELY * chance).any(axis=0)
    return kept @ axes, float(shifts.max(where=is_clear, initial=0))


def _chance_of(values: Array, members: Array, in_batch: Array) -> float:
    """The p-value of the batches' share of the variance within groups, summed over the features.

    Features that vary together count as fewer, by Satterthwaite's approximation.
    """
    groups = orth(members)
    both = orth(np.hstack([members, in_batch]))
    within, noise = (values - basis @ (basis.T @ values) for basis in (groups, both))
    free_batches, free = both.shape[1] - groups.shape[1], len(values) - both.shape[1]
    if free_batches < 1 or free < 2:
        return 1.0
    lengths = np.linalg.norm(within, axis=0).clip(1e-12)
    left = ((noise := noise / lengths) ** 2).sum()
    ratio = (((within / lengths) ** 2).sum() - left) / free_batches / max(left / free, 1e-12)
    products = noise.T @ noise if noise.shape[1] < len(noise) else noise @ noise.T
    excess = (products**2).sum() / max(left**2, 1e-24) - 1 / free
    n_features = np.clip(1 / max(excess, 1e-9), 1, values.shape[1])
    return float(stats.f.sf(ratio, free_batches * n_features, free * n_features))
