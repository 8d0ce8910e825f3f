"""Takes each batch's offset off the views, as far as it can be told from the groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import orth
from scipy.spatial.distance import pdist
from sklearn.utils.extmath import randomized_svd

from imcbench.clustering.covariates.associations import cramers_v
from imcbench.clustering.preparing.new_batches import batch_names
from imcbench.clustering.preparing.strata import (
    Strata,
    batch_means,
    effects,
    find_strata,
    joint_points,
)
from imcbench.data.container import MultiViewData
from imcbench.data.prepare import scale
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, unknown
from imcbench.loading.read_options import NONE

_MIN_BATCH = 3  # samples
_MIN_SHARED = 1.5  # samples of a group, in a batch and outside it, that tie the batch to others
_MIN_OFFSET = 3  # between two batches, in standard deviations within groups
_MAX_P = 0.001  # of a view's offsets, if it had none
_FOLLOWS = 0.5  # Cramér's V between a cluster and a batch
_JUDGED = 500  # samples, in the search for any structure
_FILL_STEPS = 10


@dataclass(frozen=True, eq=False)
class Batches:
    """What was done about the batches.

    Attributes:
        column: each sample's batch.
        corrected: the views from which offsets were taken.
        unmeasured: the batches that were left alone, since they share no groups with the others.
        n_left: the samples that were left alone, since their batch is unknown or too small.
        has_groups: whether clear groups showed beside the offsets.
    """

    column: pd.Series
    corrected: Sequence[str] = ()
    unmeasured: Sequence[str] = ()
    n_left: int = 0
    has_groups: bool = False

    def lines(self) -> list[str]:
        start = f"Batches in {self.column.name!r}:"
        if not self.corrected and (self.unmeasured or self.n_left == len(self.column)):
            return [f"{start} their offsets could not be measured, so none was taken off."]
        if not self.corrected:
            return [f"{start} like samples differ little between them, so nothing was taken off."]
        done = (
            f"{start} their offsets, measured within groups of like samples, were taken off "
            f"{', '.join(self.corrected)}"
        )
        if self.unmeasured:
            done += f", except for {', '.join(map(repr, self.unmeasured))}"
        if self.n_left:
            done += f"; {self.n_left:,} samples of no batch, or a tiny one, kept their values"
        return [f"{done}.", "--batch none leaves the offsets in."]

    def doubts(self, labels: Array, confirmed: bool) -> list[str]:
        """Says where batch and group cannot be told apart, and not which of them it is."""
        start = f"Batch and group cannot be told apart in {self.column.name!r}:"
        if self.corrected and not (self.has_groups or confirmed):
            return [
                f"{start} the batches differ, but no clusters are confirmed within them. Their "
                "difference was taken off, and it may be technical or real. --batch none keeps it."
            ]
        known = self.column.notna().to_numpy()
        names, labels = batch_names(self.column).to_numpy()[known], labels[known]
        return [
            f"{start} cluster {cluster} goes with batch {name!r}, which shares too few groups with "
            "the others to measure an offset. Only samples of the same groups in several batches "
            "can show whether the cluster is technical or real."
            for name in self.unmeasured
            for cluster in np.unique(labels[names == name])
            if (labels[names == name] == cluster).mean() > (labels == cluster).mean()
            and cramers_v(names == name, labels == cluster) >= _FOLLOWS
        ][:1]


def batch_column(covariates: pd.DataFrame | None, asked: str | None) -> pd.Series | None:
    """The covariate that was asked for, or else the one called `batch`, if it has two values."""
    if asked == NONE or (covariates is None and asked is None):
        return None
    if covariates is None:
        raise InputError("--batch names a covariate, so it needs --covariates.")
    if asked is None:
        named = [name for name in covariates if str(name).casefold() == "batch"]
        return covariates[named[0]] if named and covariates[named[0]].nunique() > 1 else None
    if asked not in covariates:
        raise unknown("covariate", asked, covariates.columns)
    if ((sizes := covariates[asked].value_counts()) >= _MIN_BATCH).sum() < 2:
        raise InputError(
            f"--batch needs two batches of {_MIN_BATCH} samples or more, but {asked!r} has "
            f"{(sizes > 0).sum():,} different values in {sizes.sum():,} samples."
        )
    return covariates[asked]


def without_batches(
    data: MultiViewData, column: pd.Series, usable: Array
) -> tuple[MultiViewData, Batches]:
    """The data less the offsets, which are learnt from the `usable` samples, and kept with it."""
    given = batch_names(column).where(usable)
    codes, names = pd.factorize(given.where(given.map(given.value_counts()) >= _MIN_BATCH))
    if len(names) < 2:
        return data, Batches(column, n_left=len(column))
    rows = np.flatnonzero(codes >= 0)
    views, batches = [view[rows] for view in data.views], codes[rows]
    strata, has_groups = find_strata(joint_points(views, batches), batches)
    if has_groups:
        measured = _measured(strata, batches)
    else:  # Batches that hold nothing but noise may well be the groups.
        measured = np.full(len(names), _has_structure(views, batches))
    # Batches that overlap cannot become clusters, and may differ only in their mix of samples.
    if pdist(strata.offsets @ strata.whitener).max() < _MIN_OFFSET:
        return data, Batches(column, unmeasured=list(names[~(measured & has_groups)]))
    results, transforms, corrected = list(data.views), dict(data.transforms), []
    for v, name in enumerate(data.view_names):
        if learnt := _learn(views[v], strata.members, batches, measured):
            offsets = np.vstack([learnt["offsets"], np.zeros(data.view_dims[v])])
            results[v] = results[v] - offsets[codes]  # the code -1 takes the zeros
            stored = {"covariate": str(column.name), "names": list(names), **learnt}
            transforms[name] = {**transforms.get(name, {}), "batches": stored}
            corrected.append(name)
    done = Batches(
        column, corrected, list(names[~measured]), int(usable.sum()) - len(rows), has_groups
    )
    return replace(data, views=results, transforms=transforms), done


def _measured(strata: Strata, batches: Array) -> Array:
    """For each batch, whether its offset can be believed.

    A batch of one group fits any other group after some shift. So it must share two groups with
    the others, unless its offset is no longer than those of the batches that do.
    """
    counts = np.eye(batches.max() + 1)[batches].T @ strata.members
    tied = (np.minimum(counts, counts.sum(axis=0) - counts) >= _MIN_SHARED).sum(axis=1) > 1
    if not tied.any():
        return tied
    offsets = (strata.offsets - strata.offsets[tied].mean(axis=0)) @ strata.whitener
    lengths = np.linalg.norm(offsets, axis=1)
    return tied | (lengths <= 2 * lengths[tied].max())


def _has_structure(views: Views, batches: Array) -> bool:
    """Whether features vary together within the batches, more than when each is shuffled."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(batches))[:_JUDGED]
    values = np.hstack([view[rows] for view in scale(views)])
    values = np.nan_to_num(values - batch_means(values, batches[rows]))
    values /= values.std(axis=0).clip(1e-9)
    own, shuffled = (
        randomized_svd(x, 1, random_state=0)[1][0] for x in (values, rng.permuted(values, axis=0))
    )
    return bool(own > 1.07 * shuffled)


def _learn(view: Array, members: Array, batches: Array, measured: Array) -> dict[str, Any] | None:
    """A view's `offsets`, with its groups' `means` and its features' `variances`, as plain data.

    None if the batches differ by no more than chance, given the groups.
    """
    rows = np.flatnonzero(measured[batches] & ~np.isnan(view).all(axis=1))
    if len(np.unique(batches[rows])) < 2:
        return None
    is_group = members.sum(axis=0) >= _MIN_SHARED  # so that no mean is one sample's values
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
    graded = ((view > ends[0]) & (view < ends[1])).any(axis=0)
    if not graded.any() or _chance_of(values[:, graded], members, in_batch) > _MAX_P:
        return None
    variances = ((values - expected) ** 2).sum(axis=0) / known.sum(axis=0).clip(1)
    variances += 0.01 * values.var(axis=0)
    common = sizes @ offsets / sizes.sum()
    return {
        "offsets": ((offsets - common) * graded * (sizes > 0)[:, None]).tolist(),
        "means": (centre + common + means[is_group]).tolist(),
        "variances": (graded * variances).tolist(),
    }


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
