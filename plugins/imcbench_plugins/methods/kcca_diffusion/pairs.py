"""Step 3: rows that were paired with the wrong sample."""

import numpy as np

from imcbench import Array
from imcbench_plugins.methods.kcca_diffusion.agreement import MARGIN, MIN_SAMPLES

FEATURES, SHUFFLED_PAIRS = 64, 4000  # the former per view
TAIL = 0.1  # the share of shuffled pairs that fit worst. Hardly a right pair fits as badly
MIN_WRONG = 0.25  # a smaller share also seems wrong where the views are only loosely related
CAUTION = 2  # keeping a wrong row is as bad as losing so many right ones
MOST_DROPPED, ROUNDS = 0.8, 3
WEAK_VIEW = 0.5  # a view of less weight gives way to the others, wherever it stands


class PairCheck:
    """Distrusts a row that contradicts its sample's other views, if many rows of its view do.

    The views are checked from the last to the first, each against the rows that are left. So where
    two views disagree and no third decides, the earlier one wins. `features` have a row for every
    sample. `weights` is samples × views: the view's weight, or 0 where the sample lacks it.

    Attributes:
        trusted: samples × views, for the samples that it learnt from.
    """

    def __init__(self, features: list[Array], weights: Array, rng: np.random.RandomState) -> None:
        self.trusted = weights > 0
        self.rules: dict[int, tuple[Array, float]] = {}
        for view in np.argsort(weights.max(axis=0) < WEAK_VIEW, kind="stable")[::-1]:
            rows, own, others = _pairs(features, self.trusted, view)
            if len(rows) >= MIN_SAMPLES and (found := _check(own, others, rng)):
                self.rules[view], self.trusted[rows, view] = found

    def __call__(self, features: list[Array], weights: Array) -> Array:
        """Samples × views: the rows of new samples that are trusted."""
        trusted = weights > 0
        for view, (slopes, lowest) in self.rules.items():
            rows, own, others = _pairs(features, trusted, view)
            trusted[rows, view] = _dot(others @ slopes, own) > lowest
        return trusted


def _pairs(features: list[Array], trusted: Array, view: int) -> tuple[Array, Array, Array]:
    """The samples that have the view and another, their features in it, and those in the others."""
    n_others = trusted.sum(axis=1, keepdims=True, dtype=np.float32) - 1
    rows = np.flatnonzero(trusted[:, view] & (n_others[:, 0] > 0))
    parts = [f[rows, :FEATURES] * trusted[rows, v, None] for v, f in enumerate(features)]
    own = parts.pop(view)
    return rows, own, np.hstack([own[:, :0], *parts]) / np.sqrt(n_others[rows])


def _check(
    own: Array, others: Array, rng: np.random.RandomState
) -> tuple[tuple[Array, float], Array] | None:
    """A regression with the lowest fit that is trusted, and the trusted rows. None trusts all.

    Wrong pairs fit like shuffled ones, so the number of very bad fits tells how many there are.
    A view that the others do not predict at all is not judged by them.
    """
    n_pairs = len(own)
    kept = np.ones(n_pairs, bool)
    _, _, ranks = _fits(own, others, kept, rng)
    wrong = min(np.mean(ranks < TAIL) / TAIL, 1)
    error = (wrong / TAIL / n_pairs) ** 0.5
    if wrong - error < MIN_WRONG or ranks.mean() < 0.5 + MARGIN / (12 * n_pairs) ** 0.5:
        return None
    for _ in range(ROUNDS):
        slopes, fits, ranks = _fits(own, others, kept, rng)
        worst = np.argsort(fits)[: int(MOST_DROPPED * n_pairs)]
        wrong_dropped = wrong * n_pairs * ranks[worst]
        right_dropped = np.arange(len(worst)) - wrong_dropped
        lowest = float(fits[worst[np.argmax(CAUTION * wrong_dropped - right_dropped)]])
        kept = fits > lowest
    return (slopes, lowest), kept


def _fits(
    own: Array, others: Array, kept: Array, rng: np.random.RandomState
) -> tuple[Array, Array, Array]:
    """A regression on the kept pairs, each pair's fit, and the share of shuffled pairs below it.

    A fit is the product of a row with its prediction, less what the pair's own rows added to that.
    """
    slopes = others[kept].T @ own[kept]
    predicted, own_squares, other_squares = others @ slopes, _dot(own, own), _dot(others, others)
    fits = _dot(predicted, own) - kept * own_squares * other_squares
    a = rng.randint(len(own), size=SHUFFLED_PAIRS)
    b = (a + rng.randint(1, len(own), size=SHUFFLED_PAIRS)) % len(own)
    shuffled = (
        _dot(predicted[a], own[b])
        - (kept * other_squares)[a] * _dot(own[a], own[b])
        - (kept * own_squares)[b] * _dot(others[a], others[b])
    )
    return slopes, fits, np.searchsorted(np.sort(shuffled), fits) / SHUFFLED_PAIRS


def _dot(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->i", left, right)
