"""Data with a known clustering."""

import numpy as np


def planted(n_samples=120, dims=(6, 4), n_clusters=3, separation=6.0, seed=0):
    """Views and labels of Gaussian clusters that every view tells apart."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n_samples) % n_clusters
    views = []
    for dim in dims:
        corners = np.eye(n_clusters, dim) if dim >= n_clusters else np.arange(n_clusters)[:, None]
        turn = np.linalg.qr(rng.normal(size=(dim, dim)))[0]
        views.append((separation * corners[labels] + rng.normal(size=(n_samples, dim))) @ turn)
    return views, labels
