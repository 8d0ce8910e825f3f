"""Which clusters are really apart. Only between those can a feature be tested.

Clusters are made from the features, so the slices of one cloud differ in many of them, and any
plain test finds markers in noise. A valley between the clusters is what noise lacks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import single
from scipy.special import ndtr, ndtri

from imcbench.clustering.evidence.trust import MIN_DEPTH
from imcbench.data.views import Array

LEVEL = 0.05


class Splits(NamedTuple):
    """Per cluster: the `group` of those that no valley parts from it, and that group's `p`.

    If all are in one group, `p` is that of the deepest valley, and is not under `LEVEL`.
    """

    group: Array
    p: Array


def splits(valleys: Array, shuffled: Sequence[float]) -> Splits:
    """Test the valleys from the deepest down, until one may be chance.

    Args:
        valleys: the depth between each pair of clusters, in standard errors.
        shuffled: the deepest valley of each shuffled copy. A valley must pass these, and also level
            ground: the copies are bell-shaped, but one cloud may be flat, as 0 and 1 make it.
    """
    if not len(valleys):
        return Splits(np.zeros(1, int), np.ones(1))
    merges = single(valleys - valleys.min())
    depths = merges[:, 2] + valleys.min()
    leads = depths - max(np.mean(shuffled) if len(shuffled) else 0, 0)
    if len(shuffled):  # the mean of a few copies has an error of its own
        lead = (depths[-1] - np.mean(shuffled)) / np.sqrt(1 + 1 / len(shuffled))
        leads[-1] = min(lead, depths[-1] * ndtri(1 - LEVEL) / MIN_DEPTH)  # as for the verdict
    chances = np.maximum.accumulate(ndtr(-leads)[::-1])[::-1]

    members = [[cluster] for cluster in range(len(merges) + 1)]
    group, p = np.arange(len(members)), np.zeros(len(members))
    for (left, right), chance in zip(merges[:, :2].astype(int), chances, strict=True):
        members.append(both := members[left] + members[right])
        if chance >= LEVEL:
            group[both] = group[both[0]]
        else:
            p[both] = np.maximum(p[both], chance)
    return Splits(group, np.maximum(p, chances[-1]))
