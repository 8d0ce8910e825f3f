"""Turns the views' evidence into probabilities that are right as often as they say."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from imcbench.data.views import Array

_MIN_GAIN = 2  # in log-likelihood, that luck seldom gives
_MIN_WEIGHT, _MAX_WEIGHT, _MAX_CURVED_WEIGHT = 1e-4, 1.5, 4
_MAX_OVERLAP = 3
_MIXTURE_STEPS = 30
_MAX_LENGTH = 2  # of a sample's evidence, over that within which most samples lie


@dataclass(frozen=True, eq=False)
class Calibration:
    """How much the evidence of each view counts.

    Attributes:
        weights: per view, the factor on its evidence. 0 if it tells nothing of the clusters.
        gains: per view, how much it tells: its log-likelihood over chance, per sample.
        overlap: how far the views repeat each other. At 0 their evidence is added up, and at 1
            that of equally good views is averaged.
        sizes: of the clusters, without the samples whose cluster was a guess.
    """

    weights: Array
    gains: Array
    overlap: Array
    sizes: Array

    @classmethod
    def learn(
        cls, evidence: Array, shares: Array, labels: Array, vouch: Array, curved: Array
    ) -> Self:
        """From held-out evidence, views × samples × clusters.

        Labels are a function of the values, so the values predict them better than they predict
        the true groups. So the weights are also fitted to softened labels, and the lower set wins.
        `vouch` is samples × views, and marks the samples on which each view is weighed.
        `curved` marks the views whose clusters have several pieces, and so are not Gaussian.
        """
        hard = np.eye(evidence.shape[2])[labels]
        targets = [hard] if curved.any() else [hard, _softened(evidence, shares, vouch, hard)]
        fitted, gains = np.zeros((len(targets), len(evidence))), np.zeros(len(evidence))
        for view, rows in enumerate(vouch.T):
            own, most = evidence[view, rows], _MAX_CURVED_WEIGHT if curved[view] else _MAX_WEIGHT
            if found := gain(own, hard[rows]):
                gains[view] = found
                fitted[:, view] = [best_weight(own, target[rows], most) for target in targets]
        weights = fitted[(fitted @ gains).argmin()]
        known = (shares @ weights > 0) | (not weights.any())
        sizes = hard[known].sum(axis=0) + 0.5 * (hard.sum(axis=0) > 1)

        def overlap(target: Array) -> float:
            def loss(value: float) -> float:
                logits = cls(weights, gains, np.array(value), sizes)._logits(evidence, shares)
                return -(target * log_softmax(logits, axis=1))[known].sum()

            best = _minimum(loss, 0, _MAX_OVERLAP)
            return best if loss(0) - loss(best) > _MIN_GAIN else 0

        # Clear clusters have too few errors to fit the overlap by, but their scatter shows it.
        least = _correlation(weights[:, None, None] * evidence, shares, gains, hard)
        return cls(weights, gains, np.array(max(least, *map(overlap, targets))), sizes)

    def probabilities(self, evidence: Array, shares: Array) -> Array:
        """Samples × clusters."""
        return softmax(self._logits(evidence, shares), axis=1)

    def _logits(self, evidence: Array, shares: Array) -> Array:
        repeats = 1 + self.overlap * _more_views(shares, self.gains)
        total = np.tensordot(self.weights, evidence, 1) / repeats[:, None]
        return total + np.log(self.sizes + 1e-9)


def losses(evidence: Array, targets: Array) -> Array:
    """Per sample, the cross-entropy of the probabilities that the evidence gives."""
    logits = evidence + np.log(targets.sum(axis=0) + 1e-9)
    return -(targets * log_softmax(logits, axis=1)).sum(axis=1)


def best_weight(evidence: Array, targets: Array, most: float = _MAX_CURVED_WEIGHT) -> float:
    """The factor with which the evidence predicts the targets best."""

    def loss(log_weight: float) -> float:
        return losses(np.exp(log_weight) * evidence, targets).sum()

    return float(np.exp(_minimum(loss, np.log(_MIN_WEIGHT), np.log(most))))


def gain(evidence: Array, targets: Array) -> float:
    """In log-likelihood over chance, per sample. 0 if it may be luck."""
    weight = best_weight(evidence, targets)
    gains = losses(0 * evidence, targets) - losses(weight * evidence, targets)
    return gains.mean() if gains.sum() > _MIN_GAIN else 0


def _minimum(loss: Callable[[float], float], low: float, high: float) -> float:
    return float(minimize_scalar(loss, bounds=(low, high), options={"xatol": 0.01}).x)


def _more_views(shares: Array, gains: Array) -> Array:
    """Per sample, how many views it has besides its best. A weaker one counts in part."""
    own = shares * gains
    return (own.sum(axis=1) / own.max(axis=1).clip(1e-12) - 1).clip(0)


def _correlation(evidence: Array, shares: Array, gains: Array, members: Array) -> float:
    """Of the views' evidence, within the clusters. `members` is samples × clusters."""
    scatter = evidence - evidence.mean(axis=2, keepdims=True)
    for own, share in zip(scatter, shares.T, strict=True):
        means = members.T @ own / (share @ members).clip(1e-9)[:, None]
        own -= share[:, None] * (members @ means)
    squares = (scatter**2).sum(axis=(0, 2))
    products = (scatter.sum(axis=0) ** 2).sum() - squares.sum()
    return float(np.clip(products / max(_more_views(shares, gains) @ squares, 1e-9), 0, 1))


def _softened(evidence: Array, shares: Array, vouch: Array, targets: Array) -> Array:
    """Each sample's chance of each group, by a Gaussian mixture of the views' evidence.

    It starts from the labels, and keeps them only where a valley lies between the clusters.
    """
    scores = evidence[:, :, 1:] - evidence[:, :, :1].astype(float)
    scores /= shares.T[:, :, None].clip(1e-9)
    for own, share in zip(scores, shares.T, strict=True):
        if (lengths := np.linalg.norm(own, axis=1)).any():  # a few wild samples would hide a valley
            most = _MAX_LENGTH * np.quantile(lengths[share > 0], 0.8)
            own *= (most / lengths.clip(1e-9)).clip(max=1)[:, None]
    for _ in range(_MIXTURE_STEPS):
        logits = np.log(targets.mean(axis=0) + 1e-9) + np.zeros_like(targets)
        for own, share, rows in zip(scores, shares.T, vouch.T, strict=True):
            sizes = targets[rows].sum(axis=0).clip(1e-9)
            means = targets[rows].T @ own[rows] / sizes[:, None]
            scatter = own[rows].T @ own[rows] - means.T * sizes @ means
            weights = np.linalg.pinv(scatter / max(rows.sum(), 1), 1e-8, hermitian=True) @ means.T
            logits += share[:, None] * (own @ weights - (means * weights.T).sum(axis=1) / 2)
        targets = softmax(logits, axis=1)
    return targets
