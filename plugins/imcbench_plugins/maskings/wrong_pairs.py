"""Rows that are paired with another sample's, and nobody is told."""

import numpy as np

from imcbench import Array, Views, presence
from imcbench_plugins.maskings.draws import lowest, share_of, uniform


def hide(views: Views, rate: float, rng: np.random.Generator) -> list[Array]:
    """Permute `rate` of each later view's rows among themselves, uniformly.

    A sample's class is that of its row in the first view, so one without that row is left alone.
    """
    present, n_samples = presence(views), len(views[0])
    changed = [views[0]]
    for view, has in zip(views[1:], present.T[1:], strict=True):
        priority, order = uniform(rng, 2, n_samples)
        paired = has & present[:, 0]
        chosen = lowest(np.where(paired, priority, np.inf), share_of(paired.sum(), rate))
        rows = np.arange(n_samples)
        rows[chosen] = rows[chosen][np.argsort(order[chosen], kind="stable")]
        changed.append(view[rows])
    return changed
