"""The evidence for each number of clusters."""

from itertools import groupby

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse import csr_array

from imcbench import Array
from imcbench_plugins.methods.kcca_diffusion.diffusion import diffuse
from imcbench_plugins.methods.kcca_diffusion.partition import centres_of, flows, kmeans_from
from imcbench_plugins.methods.shared.algebra import TINY, unit_rows
from imcbench_plugins.methods.shared.kernels import squared_distances
from imcbench_plugins.methods.shared.neighbours import nearest

MOST_CLUSTERS, MIN_CLUSTER = 150, 10  # the latter is in samples, on average
TREE_SAMPLES, TREES = 1500, 3
DIMS = {3: 12, 6: 24, 12: 48, MOST_CLUSTERS: None}  # of the consensus, for up to so many clusters
NEIGHBOURS = 15
STEP_POWER = 0.15
TOLERANCE = 0.01


def best_count(evidence: dict[int, float]) -> int:
    """The smallest count that scores about as well as any."""
    enough = (1 - TOLERANCE) * max(evidence.values())
    return min(count for count, score in evidence.items() if score >= enough)


def count_evidence(
    consensus: Array, walk: csr_array, steps: int, rng: np.random.RandomState
) -> dict[int, float]:
    """A score for each count that was tried.

    A small count is judged in the leading directions of the consensus alone, as a fit for that
    count would be. In all of them, the clumps inside a large cluster would hide it.
    """

    def dims(count: int) -> int | None:
        return next(size for most, size in DIMS.items() if count <= most)

    evidence: dict[int, float] = {}
    for size, counts in groupby(_counts(len(consensus)), dims):
        points = diffuse(unit_rows(consensus[:, :size]), walk, steps)
        evidence |= _scores(points, walk, list(counts), rng)
    return evidence


def _scores(
    points: Array, walk: csr_array, counts: list[int], rng: np.random.RandomState
) -> dict[int, float]:
    """How distinct k-means' clusters are, and a little more where Ward's next merge is steep."""
    neighbours, _ = nearest(points, int(np.clip(len(points) // 6, 1, NEIGHBOURS)))
    size = max(min(TREE_SAMPLES, len(points) * 4 // 5), 2)
    scores: dict[int, list[float]] = {count: [] for count in counts}
    for _ in range(TREES):
        sample = points[rng.permutation(len(points))[:size]]
        tree = ward(sample)
        heights = np.r_[tree[::-1, 2], np.zeros(MOST_CLUSTERS)] + 1e-3 * tree[-1, 2] + TINY
        for count, found in scores.items():
            labels = kmeans_from(centres_of(sample, fcluster(tree, count, "maxclust")), points)
            step = heights[count - 2] / heights[count - 1]
            found.append(distinctness(points, neighbours, walk, labels) * step**STEP_POWER)
    return {count: float(np.mean(found)) for count, found in scores.items()}


def distinctness(points: Array, neighbours: Array, walk: csr_array, labels: Array) -> float:
    """The product of four measures from 0 to 1, each to a power.

    The shares of neighbours and of short walks that a cluster keeps inside favour few clusters. The
    silhouette, here from the two nearest centres, counts the clumps that diffusion makes. The
    modularity rises when a cluster splits cleanly, so that subgroups beat the top split.
    """
    _, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0
    alike = (labels[neighbours] == labels[:, None]).mean(axis=1)
    inside = np.mean(np.bincount(members, alike) / sizes)
    flow = flows(labels, walk)
    staying = np.mean(flow.diagonal() / flow.sum(axis=0).clip(TINY))
    distances = np.sqrt(squared_distances(points, centres_of(points, labels)))
    first, second = np.partition(distances, 1, axis=1)[:, :2].T
    silhouette = np.mean(1 - first / second.clip(TINY))
    modularity = max(alike.mean() - np.sum((sizes / len(labels)) ** 2), 0)
    return float((inside * staying) ** 0.5 * silhouette**0.25 * modularity**0.3)


def _counts(n_samples: int) -> list[int]:
    """Every count from 2 to 20, and then steps of about a tenth."""
    most = min(max(n_samples / MIN_CLUSTER, n_samples**0.5, 2), MOST_CLUSTERS)
    counts = [2]
    while (following := counts[-1] + max(counts[-1] // 10, 1)) <= most:
        counts.append(following)
    return counts
