"""Gaussian clusters whose number, size, dimension, separation and spread can be set."""

from numbers import Integral, Real

import numpy as np

from imcbench import InputError, MultiViewData

MAX_VALUES = 10**8


def simulated(
    n_clusters: int = 3,
    cluster_size: int = 200,
    n_features: int = 50,
    separation: float = 4.0,
    spread: float = 1.0,
    seed: int = 0,
) -> MultiViewData:
    """K clusters of M points in P dimensions, with the features split into two views.

    The centre of cluster k is `separation` in features k, k + K, k + 2K and so on, and 0 in the
    rest, so all centres are about equally far apart. Each value gets Gaussian noise with standard
    deviation `spread`.
    """
    _require_count("n_clusters", n_clusters, least=1)
    _require_count("cluster_size", cluster_size, least=1)
    _require_count("n_features", n_features, least=max(n_clusters, 2))
    _require_count("seed", seed, least=0)
    for name, value in {"separation": separation, "spread": spread}.items():
        if not (isinstance(value, Real) and 0 <= value < np.inf):
            raise InputError(f"{name} of the simulated data must be 0 or more; got {value!r}.")
    if (n_values := n_clusters * cluster_size * n_features) > MAX_VALUES:
        raise InputError(f"Simulated data may hold {MAX_VALUES:,} values; asked for {n_values:,}.")

    labels = np.repeat(np.arange(n_clusters), cluster_size)
    raised = np.arange(n_features) % n_clusters == labels[:, None]
    # The one stream that numpy never changes. Rounding drops the last bits of its logarithm,
    # which differ between processors.
    noise = np.random.RandomState(seed % 2**32).normal(size=raised.shape).round(4)
    return MultiViewData(np.array_split(separation * raised + spread * noise, 2, axis=1), labels)


def _require_count(name: str, value: int, least: int) -> None:
    if not (isinstance(value, Integral) and value >= least):
        raise InputError(
            f"{name} of the simulated data must be a whole number from {least} up; got {value!r}."
        )
