"""Binary multi-view clustering."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from imcbench import Array, fill, scale
from imcbench_plugins.methods.shared.algebra import spread, view_weights
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kernels import gaussian, squared_distances
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.observed import observed_rows
from imcbench_plugins.methods.shared.parameters import (
    Above,
    AtLeast,
    Below,
    Count,
    NonNegative,
    Positive,
)

SAMPLES_PER_ANCHOR, MAX_ANCHORS = 20, 1000
START_SAMPLES, START_TRIES = 1000, 10
CLUSTERING_STEPS, BALANCING_STEPS = 10, 3
BALANCE, STEP = 1e-3, 1e-2  # ρ and μ


@dataclass(eq=False, repr=False, kw_only=True)
class BMVC(Clusterer):
    """BMVC (Zhang, Liu, Shen, Shen and Shao, TPAMI 2019): binary codes and binary centres.

    Minimises Σ_v α_v^r (‖B − Φ_v U_v‖² − γ ‖Φ_v U_v‖² + β ‖U_v‖²) + λ ‖B − G C‖², where Φ_v holds
    Gaussian similarities to anchors, the codes B and centres C are ±1, and G assigns each sample
    to a centre. That assignment is the result, and it can leave clusters empty.

    Departures from the paper:
    - Views go through `imcbench.scale`. Gaps inside a view get column means.
    - The paper has no missing views. Here their rows of Φ_v are 0, so they have no vote on a code.
      With `fill_views`, as under preset `paper`, they get column means, as in COMPLETER's
      comparison. Those rows are all the same, and the clusters then follow the gaps.
    - The γ term is not divided by n, as in the authors' code.
    - Anchors are drawn by the seed from a view's distinct rows, and are at most half of those. The
      authors' demo stores its anchors. Equal rows also count once in the kernel's width.
    - The first codes are signs of random mixtures of all views' principal components. The demo
      takes one view's components unmixed, so the weakest gets as many bits as the strongest.
    - The first assignment is k-means on those codes. The demo draws its centres at random, once.

    The number of anchors and the start were chosen by scores on the record's `tuned_on`.

    Args:
        n_bits: L.
        n_anchors: M. The default is one per 20 samples up to 1,000, and at least two per cluster.
            With many more, each regression returns the codes that it was given, and they freeze.
        exponent, ridge, variance_weight, clustering_weight: r, β, γ and λ.
        n_rounds: there is no test of convergence.

    Attributes:
        embedding_, centres_, weights_: B, C and α.
    """

    n_clusters: Count
    n_bits: Count = 128
    n_anchors: Count | None = None
    exponent: Annotated[float, Above(1)] = 5.0
    ridge: Positive = 0.003
    variance_weight: Annotated[float, AtLeast(0), Below(1)] = 0.01
    clustering_weight: NonNegative = 1e-5
    n_rounds: Count = 7
    fill_views: bool = False

    def _cluster(self, views: list[Array]) -> Array:
        rng = np.random.default_rng(self.random_state)
        by_size = min(len(views[0]) // SAMPLES_PER_ANCHOR, MAX_ANCHORS)
        n_anchors = self.n_anchors or max(by_size, 2 * self.n_clusters)
        rows, present = observed_rows(fill(scale(views), keep_missing_views=not self.fill_views))
        hashes = [
            Hash(spread(anchor_features(x, n_anchors, rng), seen), self)
            for x, seen in zip(rows, present.T, strict=True)
        ]
        codes = first_codes([each.features for each in hashes], self.n_bits, rng)
        start = kmeans(codes, self.n_clusters, self.random_state, START_TRIES)
        self.centres_, labels = binary_clusters(codes, start.labels_, self.n_clusters)
        self.weights_ = np.full(len(views), 1 / len(views))
        for _ in range(self.n_rounds):
            fits = [each.fit(codes) for each in hashes]
            votes = np.tensordot(self.weights_**self.exponent, [fit for fit, _ in fits], 1)
            codes = _signs(votes + self.clustering_weight * self.centres_[labels], zero=-1)
            self.centres_, labels = binary_clusters(codes, labels, self.n_clusters)
            errors = [np.square(codes - fit).sum() + penalty for fit, penalty in fits]
            self.weights_ = view_weights(np.array(errors), self.exponent)
        self.embedding_ = codes
        return labels


class Hash:
    """One view's ridge regression from its features to the codes."""

    def __init__(self, features: Array, settings: BMVC) -> None:
        self.features, self.settings = features, settings
        gram = (1 - settings.variance_weight) * (features.T @ features)
        self.factor = cho_factor(gram + settings.ridge * np.eye(len(gram)))

    def fit(self, codes: Array) -> tuple[Array, float]:
        """ΦU for the best U, and its β ‖U‖² − γ ‖ΦU‖²."""
        projection = cho_solve(self.factor, self.features.T @ codes, check_finite=False)
        fitted = self.features @ projection
        penalty = self.settings.ridge * np.vdot(projection, projection)
        return fitted, float(penalty - self.settings.variance_weight * np.vdot(fitted, fitted))


def anchor_features(view: Array, n_anchors: int, rng: np.random.Generator) -> Array:
    """Centred Gaussian similarities, twice as wide as the mean distance to the nearest anchor.

    Equal rows, such as mean-filled ones, count once: they would narrow the kernel.
    """
    distinct = list({row.tobytes(): number for number, row in enumerate(view)}.values())
    anchors = rng.choice(distinct, min(n_anchors, max(len(distinct) // 2, 1)), replace=False)
    squared = squared_distances(view, view[anchors])
    similarities = gaussian(squared, (2 * np.sqrt(squared[distinct].min(axis=1)).mean()) ** 2)
    return similarities - similarities.mean(axis=0)


def first_codes(features: list[Array], n_bits: int, rng: np.random.Generator) -> Array:
    """Signs of random mixtures of the leading principal components of all views' features."""
    joined = np.hstack(features)
    sample = joined[rng.permutation(len(joined))[:START_SAMPLES]]
    components = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][:n_bits]
    return _signs(joined @ (components.T @ rng.normal(size=(len(components), n_bits))), zero=-1)


def binary_clusters(codes: Array, labels: Array, n_clusters: int) -> tuple[Array, Array]:
    """Alternate between centres with balanced bits and each sample's nearest centre."""
    for _ in range(CLUSTERING_STEPS):
        sums = np.eye(n_clusters)[labels].T @ codes
        centres = _signs(sums)
        for _ in range(BALANCING_STEPS):
            centres = _signs(centres + (sums - BALANCE * centres.sum(axis=1, keepdims=True)) / STEP)
        labels, before = (codes @ centres.T).argmax(axis=1), labels
        if (labels == before).all():
            break
    return centres, labels


def _signs(values: Array, zero: int = 1) -> Array:
    return np.where(values == 0, zero, np.sign(values))
