"""Step 7: clusters of the embedding, of any sizes."""

import warnings
from collections.abc import Callable
from itertools import cycle

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.linalg import orth
from scipy.sparse import csr_array
from scipy.special import entr
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import TINY, top_eigenpairs, unit_rows
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.neighbours import graph

STARTS, MERGED_TRIES = 4, 6
TREE_SAMPLES, TREE_SAMPLES_PER_CLUSTER = 600, 12
MIN_PIECE = 5  # samples, on average
MAX_MERGES = 60
WALK_STEPS = 3
ESCAPE_WEIGHT = 0.16  # of the logarithm of the share of walks that leave, beside the inertia's
RARE = 0.003  # a share of walks that is as good as none
SETTLING_STEPS = 30


def partition(
    embedding: Array,
    walk: csr_array,
    n_clusters: int,
    pieces: float,
    start: str,
    rng: np.random.RandomState,
) -> Array:
    """Of several tries, the clusters that are compact and that a short walk seldom leaves.

    k-means cuts a large cluster up and joins small ones. So one try is spectral, and further tries
    cut up to `pieces` times too many and merge them again.
    """

    def cost(labels: Array) -> float:
        inertia = ((embedding - membership(labels) @ centres_of(embedding, labels)) ** 2).sum()
        sizes, exits = _sizes_and_exits(flows(labels, walk))
        # Of all walks, and of the average cluster's. The first alone favours one large cluster.
        escapes = np.array([exits.sum(), np.mean(exits / sizes.clip(TINY))])
        return float(np.log(inertia + TINY) + ESCAPE_WEIGHT * np.log(escapes + RARE).mean())

    def cutter(points: Array) -> Callable[[int], Array]:
        if start == "ward":
            return WardKMeans(points, max(TREE_SAMPLES, TREE_SAMPLES_PER_CLUSTER * n_clusters), rng)
        return lambda count: kmeans(points, count, rng.randint(2**31), starts=1).labels_

    cutters = [cutter(embedding) for _ in range(STARTS)]
    tries = [cut(n_clusters) for cut in [*cutters, cutter(slowest(embedding, walk, n_clusters))]]
    most = min(n_clusters + MAX_MERGES, len(embedding) // MIN_PIECE)
    for factor, cut in zip(np.geomspace(1, pieces, MERGED_TRIES + 1)[1:], cycle(cutters)):
        if (count := min(round(factor * n_clusters), most)) > n_clusters:
            tries.append(merge(cut(count), walk, n_clusters))
    return min(tries, key=lambda labels: (-len(np.unique(labels)), cost(labels)))


def slowest(embedding: Array, walk: csr_array, count: int) -> Array:
    """Unit rows of the directions that the walk changes least: about its leading eigenvectors."""
    for _ in range(SETTLING_STEPS):
        embedding = walk @ embedding
    basis = orth(np.c_[np.ones(len(embedding)), embedding], rcond=1e-5)
    step = basis.T @ (walk @ basis)
    return unit_rows(basis @ top_eigenpairs(step + step.T, count)[1])


class WardKMeans:
    """k-means from Ward's clusters of a sample, which suits many clusters better than k-means++.

    The sample has at most `size` points, and leaves some out so that two samples differ.
    """

    def __init__(self, points: Array, size: int, rng: np.random.RandomState) -> None:
        self.points = points
        self.sample = points[
            rng.permutation(len(points))[: max(min(size, len(points) * 4 // 5), 2)]
        ]
        self.tree = ward(self.sample)

    def __call__(self, count: int) -> Array:
        if count > len(self.sample):
            return fcluster(ward(self.points), count, "maxclust")
        centres = centres_of(self.sample, fcluster(self.tree, count, "maxclust"))
        with warnings.catch_warnings():
            # Too few distinct points give fewer clusters, which the leaderboard flags.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return KMeans(len(centres), init=centres, n_init=1).fit(self.points).labels_


def merge(labels: Array, walk: csr_array, n_clusters: int) -> Array:
    """Join the two clusters that leave the shortest description, until few enough are left.

    That is the map equation (Rosvall & Bergstrom, PNAS 2008): the length of a code for the walk,
    which is short where the walk seldom changes cluster.
    """
    labels, flow = np.unique(labels, return_inverse=True)[1], flows(labels, walk)
    while len(flow) > n_clusters:
        sizes, exits = _sizes_and_exits(flow)
        own = _cluster_length(sizes, exits)
        joined = _cluster_length(sizes[:, None] + sizes, exits[:, None] + exits - 2 * flow)
        changes = joined - own[:, None] - own - entr((exits.sum() - 2 * flow).clip(0))
        changes[np.tri(len(flow), dtype=bool)] = np.inf
        kept, gone = np.unravel_index(changes.argmin(), changes.shape)
        flow[kept] += flow[gone]
        flow[:, kept] += flow[:, gone]
        flow = np.delete(np.delete(flow, gone, axis=0), gone, axis=1)
        labels = np.where(labels == gone, kept, labels - (labels > gone))
    return labels


def flows(labels: Array, walk: csr_array, steps: int = WALK_STEPS) -> Array:
    """Clusters × clusters: the share of short walks between each pair, in either direction."""
    members = membership(labels)
    arrivals = members.toarray()
    for _ in range(steps):
        arrivals = walk @ arrivals
    flow = (members.T @ arrivals).astype(float)
    return (flow + flow.T) / max(2 * flow.sum(), TINY)


def _sizes_and_exits(flow: Array) -> tuple[Array, Array]:
    sizes = flow.sum(axis=0)
    return sizes, (sizes - flow.diagonal()).clip(0)


def _cluster_length(sizes: Array, exits: Array) -> Array:
    exits = exits.clip(0)
    return 2 * entr(exits) - entr(sizes + exits)


def membership(labels: Array) -> csr_array:
    """Samples × the clusters that occur: 1 where the sample is in the cluster."""
    names, columns = np.unique(labels, return_inverse=True)
    return graph(columns[:, None], np.ones((len(labels), 1), np.float32), len(names))


def centres_of(points: Array, labels: Array) -> Array:
    """The mean of each cluster that occurs."""
    members = membership(labels)
    return members.T @ points / members.sum(axis=0)[:, None]
