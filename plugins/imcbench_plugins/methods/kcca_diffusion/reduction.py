"""Step 1, second half: one view's rows become points between which distances mean something."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from imcbench import Array
from imcbench_plugins.methods.kcca_diffusion.scaling import Scaling
from imcbench_plugins.methods.shared.algebra import TINY, unit_rows

COMPONENTS, COMPONENTS_PER_CLUSTER = 56, 2  # at most, whichever gives more
SAMPLES_SQUARED_PER_COMPONENT = 5000  # 100 samples can afford 2 components, and 500 can afford 50
WHITENING = 0.6  # 0 keeps the components' deviations and 1 makes them equal
ROUNDING = 0.7  # 0 keeps the points' lengths and 1 makes them equal
MAX_FLAT_COMPONENTS = 10  # with so few, a point's length says too much to be rounded off
FILL_ROUNDS, FILL_STEPS = 3, 5


class Reduction:
    """Scaling and principal components, learnt from the rows that a view has.

    It keeps the components that stand out from noise, and at least one per cluster. Many samples
    can afford more, since the later steps can then tell which of them the views share.
    """

    def __init__(self, rows: Array, n_clusters: int, rng: np.random.RandomState) -> None:
        self.scale = Scaling(rows, rng)
        scaled = self.scale(rows)
        gaps = np.isnan(scaled)
        self._learn_axes(np.where(gaps, 0, scaled), n_clusters, rng)
        for _ in range(FILL_ROUNDS if gaps.any() else 0):
            self._learn_axes(self._fill(scaled), n_clusters, rng)

    def __call__(self, rows: Array) -> Array:
        points = self._fill(self.scale(rows)) @ self.axes * self.signal
        if self.scale.counts:
            return unit_rows(points)
        points /= self.deviations**WHITENING
        return unit_rows(points, ROUNDING) if points.shape[1] > MAX_FLAT_COMPONENTS else points

    def _learn_axes(self, scaled: Array, n_clusters: int, rng: np.random.RandomState) -> None:
        """The first component left out stands for noise, and its variance is taken off each."""
        most = max(COMPONENTS, COMPONENTS_PER_CLUSTER * n_clusters)
        _, values, axes = randomized_svd(scaled, most + 1, n_iter=4, random_state=rng)
        afforded = len(scaled) ** 2 // SAMPLES_SQUARED_PER_COMPONENT
        count = min(max(above_noise(scaled, values), n_clusters, afforded), most)
        noise = values[count : count + 1].sum()
        values, axes = values[:count], axes[:count]
        kept = values > 2e-3 * values[0]
        self.axes, self.deviations = axes[kept].T, values[kept] / max(values[0], TINY)
        self.signal = np.sqrt(1 - 0.99 * (noise / values[kept]) ** 2)

    def _fill(self, scaled: Array) -> Array:
        """Move each gap towards its ridge regression on the entries that its row has."""
        gaps = np.isnan(scaled)
        filled = np.where(gaps, 0, scaled)
        if gaps.any() and self.axes.size:
            variances = self.deviations**2
            shrunk = self.axes * (variances / (variances + variances.mean() / 2))
            for _ in range(FILL_STEPS):
                np.copyto(filled, filled @ shrunk @ self.axes.T, where=gaps)
        return filled


def above_noise(centred: Array, singular_values: Array) -> int:
    """How many leading components are too large to be noise.

    Noise of deviation σ in an n × d table has singular values up to σ (√n + √d). Each component is
    held against that, with the σ, n and d that are left once those before it are taken out.
    """
    taken, variances = np.arange(len(singular_values)), singular_values.astype(float) ** 2
    n, d = ((size - taken).clip(1) for size in (len(centred) - 1, centred.any(axis=0).sum()))
    left = np.square(centred).sum(dtype=float) - variances.cumsum() + variances
    above = variances > left / (n * d) * (n**0.5 + d**0.5) ** 2
    return int(np.argmin(np.r_[above, False]))
