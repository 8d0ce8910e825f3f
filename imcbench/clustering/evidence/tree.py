"""The clusters as a tree: which of them belong together, and which have subgroups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from imcbench.clustering.evidence import trust
from imcbench.clustering.evidence.separation import steady_valleys, valleys
from imcbench.clustering.fitting import by_size
from imcbench.clustering.placing.reduction import Points, points_of
from imcbench.clustering.side_by_side import Run
from imcbench.data.views import Array, Views
from imcbench.errors import NotApplicable

ROOT = "all"

_MIN_SUBGROUP = 8  # samples
_MIN_SPLIT = 3 * _MIN_SUBGROUP
_COPIES = 2
_MAX_JUDGED = 1000  # samples of a cluster, among which a valley is sought
_PROMISING = 0.5  # standard errors
_CLEAR = 2  # standard errors, from which subgroups count as clusters


class Split(NamedTuple):
    """A cluster's subgroups: its members' `labels`, and the shallowest valley between them."""

    labels: Array
    separation: float
    confirmed: bool
    near_tie: int | None = None


@dataclass(frozen=True, eq=False)
class Tree:
    """What lies above and below the clusters.

    Attributes:
        splits: by cluster, its subgroups, if they are confirmed or belong to a near tie.
        families: the clusters that merge at `coarser`, the nearest tie with fewer clusters.
    """

    splits: dict[int, Split]
    families: Sequence[Sequence[int]] = ()
    coarser: int | None = None

    def table(self, labels: Array) -> pd.DataFrame:
        """A row per group, each followed by those within it. `Findings.tree` has the columns."""
        sizes = np.bincount(labels)
        rows: list[tuple[object, ...]] = [(ROOT, None, 0, "cohort", len(labels))]
        in_family = {cluster for family in self.families for cluster in family}
        alone = [[cluster] for cluster in range(len(sizes)) if cluster not in in_family]
        for family in sorted([*map(list, self.families), *alone]) if len(sizes) > 1 else []:
            parent, depth = ROOT, 1
            if len(family) > 1:
                parent, depth = "+".join(map(str, family)), 2
                rows.append((parent, ROOT, 1, "family", sizes[family].sum(), self.coarser))
            for cluster in family:
                rows.append((str(cluster), parent, depth, "cluster", sizes[cluster]))
                if split := self.splits.get(cluster):
                    evidence = split.near_tie, split.separation, split.confirmed
                    rows += [
                        (_name(cluster, number), str(cluster), depth + 1, "subgroup", n, *evidence)
                        for number, n in enumerate(np.bincount(split.labels))
                    ]
        columns = ["group", "parent", "depth", "kind", "samples"]
        columns += ["near_tie", "separation", "confirmed"]
        table = pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], None, columns)
        return table.astype({"near_tie": "Int64", "separation": float, "confirmed": "boolean"})

    def refined(self, labels: Array) -> Array:
        """The labels, with clear subgroups as clusters of their own."""
        refined = labels.copy()
        for cluster, split in self.splits.items():
            if split.confirmed and split.separation >= _CLEAR:
                refined[labels == cluster] = refined.max() + 1 + split.labels
        return by_size(refined)

    def leaves(self, labels: Array) -> Array:
        """The name of each sample's subgroup, or of its cluster if that has none."""
        names = labels.astype(str).astype(object)
        for cluster, split in self.splits.items():
            names[labels == cluster] = [_name(cluster, number) for number in split.labels]
        return names


def grow(
    fit: trust.Fit,
    run: Run,
    views: Views,
    points: Points,
    labels: Array,
    near_ties: Sequence[int],
    rng: np.random.Generator,
) -> Tree:
    """Clusters the data at the best near tie on each side, and tries to split each cluster.

    `near_ties` are other numbers of clusters, the best first.
    """
    count = int(labels.max()) + 1
    coarser = next((tie for tie in near_ties if tie < count), None)
    finer = next((tie for tie in near_ties if tie > count), None)
    tried = [tie for tie in (coarser, finer) if tie]
    tasks = [partial(_at, fit, views, points, tie, *rng.spawn(1)) for tie in tried]
    found = dict(zip(tried, run(tasks), strict=True))

    large = [int(cluster) for cluster in np.flatnonzero(np.bincount(labels) >= _MIN_SPLIT)]
    pieces = found[finer] if finer else None
    tests = [partial(_split, fit, views, labels == c, pieces, finer, *rng.spawn(1)) for c in large]
    splits = {cluster: own for cluster, own in zip(large, run(tests), strict=True) if own}
    if not coarser:
        return Tree(splits)
    homes = pd.crosstab(labels, found[coarser]).to_numpy().argmax(axis=1)
    families = [np.flatnonzero(homes == home).tolist() for home in np.unique(homes)]
    return Tree(splits, [family for family in families if 1 < len(family) < count], coarser)


def _at(
    fit: trust.Fit, views: Views, points: Points, count: int, rng: np.random.Generator
) -> Array:
    """All samples in so many clusters, or in one if the method refuses."""
    part = trust.part_of(np.arange(len(views[0])), count, rng)
    try:
        found = fit([view[part] for view in views], count, trust.seed_from(rng))
    except NotApplicable:
        return np.zeros(len(views[0]), int)
    return trust.extended(found, points, part)


def _split(
    fit: trust.Fit,
    views: Views,
    members: Array,
    pieces: Array | None,
    tie: int | None,
    rng: np.random.Generator,
) -> Split | None:
    """The members as the near tie's `pieces` divide them, or else in two.

    A confirmed split goes first. One that is not confirmed counts only if it is the near tie's.
    """
    views = [view[members] for view in views if not np.isnan(view[members]).all()]
    points, of_tie = points_of(views), None

    def tested(labels: Array, tie: int | None) -> Split:
        count = int(labels.max()) + 1
        # An even part of each subgroup, so that none is lost and their shares stay.
        step = -(-len(labels) // _MAX_JUDGED)
        part = np.concatenate([np.flatnonzero(labels == c)[::step] for c in range(count)])
        judged = points[part], labels[part]
        # Most splits have no valley. Only a promising one is measured well, and only a deep one
        # needs the copies.
        if (depth := float(valleys(*judged).min())) >= _PROMISING:
            depth = float(steady_valleys(*judged).min())
        copies = (trust.on_copy(fit, views, count, False, rng)[1] for _ in range(_COPIES))
        confirmed = depth >= trust.MIN_DEPTH and trust.leads(depth, list(copies))
        return Split(labels, depth, confirmed, tie)

    if pieces is not None:
        inside = np.bincount(pieces[members], minlength=pieces.max() + 1)
        own = np.flatnonzero((inside >= _MIN_SUBGROUP) & (2 * inside > np.bincount(pieces)))
        if len(own) > 1:
            rows = np.flatnonzero(np.isin(pieces[members], own))
            labels = trust.extended(by_size(pieces[members][rows]), points, rows)
            if (of_tie := tested(by_size(labels), tie)).confirmed:
                return of_tie
    halves = by_size(_at(fit, views, points, 2, rng))
    if np.bincount(halves, minlength=2).min() < _MIN_SUBGROUP:
        return of_tie
    return split if (split := tested(halves, None)).confirmed else of_tie


def _name(cluster: int, subgroup: int) -> str:
    """Such as 0a, 0b … 0z, 0aa."""
    return f"{cluster}{ascii_lowercase[subgroup % 26] * (subgroup // 26 + 1)}"
