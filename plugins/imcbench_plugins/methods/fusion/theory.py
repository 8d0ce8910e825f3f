"""Poddar & Jacob's guarantee. It holds for the ideal problem, which the estimators only relax.

The ideal problem minimises the number of pairs with u_i ≠ u_j, subject to ‖S_i(x_i − u_i)‖∞ ≤ ε/2.
"""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import gammaln, logsumexp

from imcbench import Array, InputError, NotApplicable, check_views

ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Geometry:
    """What the guarantee needs to know about labelled points in P dimensions.

    Attributes:
        epsilon: the most that two points of one cluster differ in any feature.
        delta: the least distance between points of different clusters.
        kappa: ε √P / δ. The guarantee needs it below 1.
        coherence: μ0, the largest P ‖y‖∞² / ‖y‖² of a difference y across clusters; 1 to P.
    """

    epsilon: float
    delta: float
    kappa: float
    coherence: float


def geometry(points: Array, labels: Array) -> Geometry:
    """Measure complete points, samples × features, against their true classes."""
    (points,), labels = check_views([points]), np.asarray(labels)
    classes = np.unique(labels)
    if np.isnan(points).any() or labels.shape != points.shape[:1] or len(classes) < 2:
        raise InputError("κ needs points with no gaps, a label for each, and two classes or more.")
    n_features = points.shape[1]
    epsilon = max(float(np.ptp(points[labels == label], axis=0).max()) for label in classes)
    delta, peak = np.inf, n_features**-0.5
    for label in classes[:-1]:
        own, later = points[labels == label], points[labels > label]
        for rows in np.array_split(own, -(-len(own) // ROWS_AT_ONCE)):
            lengths, largest = cdist(rows, later), cdist(rows, later, "chebyshev")
            delta = min(delta, float(lengths.min()))
            peak = (largest[lengths > 0] / lengths[lengths > 0]).max(initial=peak)
    kappa = epsilon * n_features**0.5 / delta if delta else np.inf
    return Geometry(epsilon, delta, kappa, max(float(n_features * peak**2), 1.0))


def log_pair_bound(n_features: int, observed: float, kappa: float, coherence: float) -> float:
    """ln β0, which bounds the chance that two points of different clusters can share a centre.

    `observed` is p0, the probability that an entry is observed.

    Raises:
        NotApplicable: if κ ≥ 1.
    """
    _require("n_features", n_features, Integral, 1)
    _require("observed", observed, Real, 0, 1)
    _require("kappa", kappa, Real, 0)
    _require("coherence", coherence, Real, 1)
    if kappa >= 1:
        raise NotApplicable(f"no guarantee applies: κ is {kappa:.3g}, and it must be below 1")
    shared = observed**2 * n_features
    log_gamma = -shared / 2 * (1 - np.log(2))
    log_delta = -shared * (1 - kappa**2) ** 2 / coherence**2
    with np.errstate(divide="ignore"):  # β0 = γ0 + δ0 (1 − γ0), and γ0 may be 1
        return float(np.logaddexp(log_gamma, log_delta + np.log(-np.expm1(log_gamma))))


def log_failure_bound(
    *,
    n_clusters: int,
    cluster_size: int,
    n_features: int,
    observed: float,
    kappa: float,
    coherence: float,
) -> float:
    """ln η0, which bounds the chance of a wrong clustering. At 0 or above it says nothing.

    For K clusters of M points, η0 = Σ Π_j β0^(m_j (M − m_j) / 2) C(M, m_j), over the ordered
    tuples of K parts that sum to M, with at least two positive. That is a K-fold convolution.

    Raises:
        NotApplicable: if κ ≥ 1.
    """
    _require("n_clusters", n_clusters, Integral, 2)
    _require("cluster_size", cluster_size, Integral, 1)
    log_beta = log_pair_bound(n_features, observed, kappa, coherence)
    part = np.arange(cluster_size + 1)
    rest = cluster_size - part
    log_choices = gammaln(cluster_size + 1) - gammaln(part + 1) - gammaln(rest + 1)
    factor = part * rest / 2 * log_beta + log_choices
    factor[cluster_size] = -np.inf  # no part takes all M, so at least two are positive
    product = factor
    for _ in range(n_clusters - 2):
        product = np.array([np.logaddexp.reduce(product[: m + 1] + factor[m::-1]) for m in part])
    return float(logsumexp(product + factor[::-1]))


def success_bound(log_failure: float) -> float:
    """1 − η0, the least chance of the right clustering, from ln η0."""
    return float(-np.expm1(log_failure)) if log_failure < 0 else 0.0


def _require(name: str, value: float, kind: type, low: float, high: float = np.inf) -> None:
    if not (isinstance(value, kind) and low <= value <= high):
        allowed = f"from {low} up" if high == np.inf else f"from {low} to {high}"
        whole = "whole " if kind is Integral else ""
        raise InputError(f"{name} must be a {whole}number {allowed}; got {value!r}.")
