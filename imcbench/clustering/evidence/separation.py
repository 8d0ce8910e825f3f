"""Whether clusters are set apart by a valley, where few samples lie, or are slices of one cloud."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import single

from imcbench.clustering.placing.discriminant import held_out_evidence
from imcbench.clustering.placing.reduction import Points
from imcbench.data.views import Array

_WINDOW = 0.4  # half its width, as a share of the way from one cluster to the other
_PLACES = (0.4, 0.5, 0.6)  # on that way, at which a valley is looked for
_REPEATED_SAMPLES = 1800  # over all repeats of `steady_valleys`


def separation(points: Points, labels: Array) -> float:
    """The depth of the deepest valley that splits the clusters in two groups, in standard errors.

    Slices of one cloud score about 0 or less, however far apart the first and the last are, since
    a chain of neighbours joins them. The same goes for a single cluster, which scores 0.
    """
    return deepest(valleys(points, labels))


def deepest(depths: Array) -> float:
    """The `separation`, from the `valleys`."""
    return float(single(depths - depths.min())[-1, 2] + depths.min()) if len(depths) else 0.0


def steady_valleys(points: Points, labels: Array) -> Array:
    """The mean of the `valleys` over several orders of the samples.

    The order decides who is held out together, which moves a valley by half a standard error.
    """
    rng, repeats = np.random.default_rng(0), np.clip(_REPEATED_SAMPLES // len(labels), 1, 6)
    orders = (rng.permutation(len(labels)) for _ in range(repeats))
    return np.mean([valleys(points[order], labels[order]) for order in orders], axis=0)


def valleys(points: Points, labels: Array) -> Array:
    """The depth of the valley between each pair of clusters, in the order of `combinations`."""
    return np.array([_valley_depth(*sides) for sides in sides_of_pairs(points, labels)])


def sides_of_pairs(points: Points, labels: Array) -> Iterator[tuple[Array, Array]]:
    """For each pair of clusters, where the members of each lie on the line between them."""
    n_clusters = int(labels.max()) + 1
    if n_clusters == 1:
        return
    by_view, distances = held_out_evidence(points, labels)
    evidence = by_view.sum(axis=0)
    members = [np.flatnonzero(labels == cluster) for cluster in range(n_clusters)]
    for a, b in combinations(range(n_clusters), 2):
        # Dividing by the distance in a sample's own views puts all samples on one scale.
        left, right = (
            (evidence[rows, b] - evidence[rows, a])
            / (points.shares[rows] @ distances[:, a, b]).clip(1e-9)
            for rows in (members[a], members[b])
        )
        yield left, right


def _valley_depth(left: Array, right: Array) -> float:
    """How many fewer values lie between two groups than at the thinner one's median."""
    start, end = np.median(left), np.median(right)
    if end <= start:
        return 0.0
    way = (np.concatenate([left, right]) - start) / (end - start)

    def near(place: float) -> Array:
        return (1 - ((way - place) / _WINDOW) ** 2).clip(0)

    def depth(peak: Array, valley: Array) -> float:
        return float((peak - valley).sum() / np.sqrt(((peak - valley) ** 2).sum() + 1))

    peaks = near(0), near(1)
    return max(min(depth(peak, near(place)) for peak in peaks) for place in _PLACES)
