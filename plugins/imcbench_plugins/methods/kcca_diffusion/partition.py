"""Step 6: clusters of the embedding, and how many there are."""

import warnings

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances, silhouette_score

from imcbench import Array

STARTS = 6
TREE_SAMPLES, TREE_SAMPLES_PER_CLUSTER = 600, 12
SILHOUETTE_SAMPLES = 1500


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
    """The number of Ward's clusters, from 2 to `most`, with the widest silhouette."""
    sample = embedding[rng.permutation(len(embedding))[:SILHOUETTE_SAMPLES]]
    tree, distances = ward(sample), pairwise_distances(sample)
    widths = {}
    for count in range(2, most + 1):
        labels = fcluster(tree, count, "maxclust")
        if 1 < labels.max() < len(sample):
            widths[int(labels.max())] = silhouette_score(distances, labels, metric="precomputed")
    return max(widths, key=widths.__getitem__, default=1)


def membership(labels: Array) -> Array:
    """Samples × the clusters that occur: 1 where the sample is in the cluster."""
    return (labels[:, None] == np.unique(labels)).astype(np.float32)


def centres_of(points: Array, labels: Array) -> Array:
    """The mean of each cluster that occurs."""
    members = membership(labels)
    return members.T @ points / members.sum(axis=0)[:, None]
