"""Step 6: clusters of the embedding, and how many there are."""

import warnings

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from imcbench import Array

STARTS = 6
TREE_SAMPLES, TREE_SAMPLES_PER_CLUSTER = 600, 12
COUNTING_SAMPLES = 1500


def ward_kmeans(embedding: Array, n_clusters: int, rng: np.random.RandomState) -> Array:
    """The labels of the best of several k-means, each started from Ward's clusters of a sample.

    With many clusters this reaches a lower inertia than k-means++ does, and sooner.
    """
    size = max(TREE_SAMPLES, TREE_SAMPLES_PER_CLUSTER * n_clusters)
    size = max(min(size, len(embedding) * 4 // 5), n_clusters, 2)
    fits = []
    for _ in range(STARTS):
        sample = embedding[rng.permutation(len(embedding))[:size]]
        centres = centres_of(sample, fcluster(ward(sample), n_clusters, "maxclust"))
        with warnings.catch_warnings():
            # Too few distinct points give fewer clusters, which the leaderboard flags.
            warnings.simplefilter("ignore", ConvergenceWarning)
            fits.append(KMeans(len(centres), init=centres, n_init=1).fit(embedding))
    return min(fits, key=lambda fit: fit.inertia_).labels_


def count_clusters(embedding: Array, most: int, rng: np.random.RandomState) -> int:
    """The number of Ward's clusters, from 2 to `most`, whose next merge is the steepest step up.

    A silhouette would count the clumps that diffusion makes inside a cluster.
    """
    sample = embedding[rng.permutation(len(embedding))[:COUNTING_SAMPLES]]
    heights = ward(sample)[::-1, 2][:most]
    if len(heights) < 2 or not heights[0]:
        return 1
    heights += heights[0] / 1000  # steps among rounding errors do not count
    return 2 + int(np.argmax(heights[:-1] / heights[1:]))


def membership(labels: Array) -> Array:
    """Samples × the clusters that occur: 1 where the sample is in the cluster."""
    return (labels[:, None] == np.unique(labels)).astype(np.float32)


def centres_of(points: Array, labels: Array) -> Array:
    """The mean of each cluster that occurs."""
    members = membership(labels)
    return members.T @ points / members.sum(axis=0)[:, None]
