"""Takes each batch's offset off the views, as far as it can be told from the groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.utils.extmath import randomized_svd

from imcbench.clustering.covariates.associations import cramers_v
from imcbench.clustering.preparing.new_batches import batch_names
from imcbench.clustering.preparing.offsets import MIN_OFFSET, MIN_SHARED, measure
from imcbench.clustering.preparing.strata import Strata, batch_means, find_strata, joint_points
from imcbench.data.container import MultiViewData
from imcbench.data.prepare import scale
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, unknown
from imcbench.loading.read_options import NONE

_MIN_BATCH = 3  # samples
_FOLLOWS = 0.5  # Cramér's V between a cluster and a batch
_UNEVEN = 0.3  # Cramér's V between the mixture's groups and a batch
_SHIFTED = 1  # standard deviations between batches, along a gradient within them
_NEARLY_ALL = 0.75
_CLEAR = 5.5  # standard deviations between two groups, from which a few samples are told apart
_JUDGED = 500  # samples, in the search for any structure


@dataclass(frozen=True, eq=False)
class Batches:
    """What was done about the batches.

    Attributes:
        column: each sample's batch.
        corrected: the views from which offsets were taken.
        unmeasured: the batches that were left alone, since they share no groups with the others.
        n_left: the samples that were left alone, since their batch is unknown or too small.
        has_groups: whether groups showed beside the offsets.
        kept_part: whether a part of the batches' difference was kept, since it may be real.
        may_be_real: whether a part of what was taken off may be a difference between groups.
    """

    column: pd.Series
    corrected: Sequence[str] = ()
    unmeasured: Sequence[str] = ()
    n_left: int = 0
    has_groups: bool = False
    kept_part: bool = False
    may_be_real: bool = False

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
        if self.kept_part:
            done += "; a part in which samples also differ within a batch was kept"
        if self.n_left:
            done += f"; {self.n_left:,} samples of no batch, or a tiny one, kept their values"
        return [f"{done}.", "--batch none leaves the offsets in."]

    def doubts(self, labels: Array, confirmed: bool | None) -> list[str]:
        """Says where batch and group cannot be told apart, and not which of them it is.

        `confirmed` is None if the clusters were not tested, or were too few to test.
        """
        reason = self._reason(labels, self.has_groups if confirmed is None else confirmed)
        start = f"Batch and group cannot be told apart in {self.column.name!r}"
        return [f"{start}: {reason}"] if reason else []

    def _reason(self, labels: Array, confirmed: bool) -> str | None:
        taken_off = "Their difference was taken off, and may be real. --batch none keeps it."
        remedy = (
            "Only more samples of the same groups in several batches can show whether the cluster "
            "is technical or real."
        )
        if pair := self._follower(labels, self.unmeasured):
            return (
                f"{pair}, which shares too few groups with the others to measure an offset. "
                f"{remedy}"
            )
        if self.may_be_real:
            return (
                "the batches seem to hold different kinds of samples, and no clear groups "
                f"measure their offsets. {taken_off}"
            )
        if self.kept_part and (pair := self._follower(labels)):
            return f"{pair}, in a way in which samples also differ within a batch. {remedy}"
        if self.corrected and not confirmed:
            return f"the batches differ, but no clusters are confirmed within them. {taken_off}"
        return None

    def _follower(self, labels: Array, among: Sequence[str] | None = None) -> str | None:
        """In words, the first cluster that goes with one of these batches, or with any."""
        known = self.column.notna().to_numpy()
        names, labels = batch_names(self.column).to_numpy()[known], labels[known]
        for name in pd.unique(names) if among is None else among:
            for cluster in np.unique(labels[own := names == name]):
                members = labels == cluster
                if members[own].mean() > members.mean() and cramers_v(own, members) >= _FOLLOWS:
                    return f"cluster {cluster} goes with batch {name!r}"
        return None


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
    # Batches that hold nothing but noise may well be the groups.
    measured = _measured(strata, batches) & (has_groups or _has_structure(views, batches))
    # Batches that overlap cannot become clusters, and may differ only in their mix of samples.
    if pdist(strata.offsets @ strata.whitener).max() < MIN_OFFSET:
        return data, Batches(column, unmeasured=list(names[~(measured & has_groups)]))
    results, transforms, found = list(data.views), dict(data.transforms), {}
    for v, name in enumerate(data.view_names):
        if own := measure(views[v], strata.members, batches, measured):
            offsets = np.vstack([own.stored["offsets"], np.zeros(data.view_dims[v])])
            results[v] = results[v] - offsets[codes]  # the code -1 takes the zeros
            stored = {"covariate": str(column.name), "names": list(names), **own.stored}
            transforms[name], found[name] = {**transforms.get(name, {}), "batches": stored}, own
    shifts = [own.shift for own in found.values()]
    done = Batches(
        column,
        corrected=list(found),
        unmeasured=list(names[~measured]),
        n_left=int(usable.sum()) - len(rows),
        has_groups=has_groups,
        kept_part=any(own.kept_part for own in found.values()),
        may_be_real=bool(found) and _may_be_real(strata, batches, measured, max(shifts)),
    )
    return replace(data, views=results, transforms=transforms), done


def _may_be_real(strata: Strata, batches: Array, measured: Array, shift: float) -> bool:
    """Whether the batches hold different samples, while the groups are too weak to allow for it."""
    groups = strata.members.argmax(axis=1)
    nearest = pdist(strata.means @ strata.whitener).min(initial=np.inf)
    uneven = [b for b in np.flatnonzero(measured) if cramers_v(batches == b, groups) >= _UNEVEN]
    if nearest < _CLEAR:
        return bool(uneven) or shift >= _SHIFTED

    def is_laid_on_another(own: Array) -> bool:
        """A batch that is nearly all a group of its own looks like this after a wrong offset."""
        main = groups == np.bincount(groups[own]).argmax()
        return bool(main[own].mean() >= _NEARLY_ALL and main[~own].mean() > 1 - _NEARLY_ALL)

    return nearest < 2 * _CLEAR and any(is_laid_on_another(batches == b) for b in uneven)


def _measured(strata: Strata, batches: Array) -> Array:
    """For each batch, whether its offset can be believed.

    A batch of one group fits any other group after some shift. So it must share two groups with
    the others, unless its offset is no longer than those of the batches that do.
    """
    counts = np.eye(batches.max() + 1)[batches].T @ strata.members
    tied = (np.minimum(counts, counts.sum(axis=0) - counts) >= MIN_SHARED).sum(axis=1) > 1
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
