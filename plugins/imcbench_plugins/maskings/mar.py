"""Missing at random: the gaps depend on a view that stays observed."""

import numpy as np

from imcbench import Array, InputError, Views, presence
from imcbench_plugins.maskings.draws import lowest, share_of, uniform
from imcbench_plugins.maskings.leaning import quantiles, weights

_STEPS = 2**32


def hide(
    views: Views, rate: float, rng: np.random.Generator, driver: int = 1, ratio: float = 10
) -> list[Array]:
    """Make `rate` of the complete samples incomplete, mostly those high in view number `driver`.

    That view is never hidden. A chosen sample loses a uniformly drawn, non-empty subset of the
    others. The highest sample is `ratio` times as likely to be chosen as the lowest.
    """
    if driver not in range(1, len(views) + 1):
        raise InputError(f"driver must be a view's number, 1 to {len(views)}; got {driver!r}.")
    driver = int(driver) - 1
    # Summed as whole numbers, so that the order of addition cannot matter.
    steps = np.nan_to_num(quantiles(views[driver]), nan=0.5) * _STEPS
    height = steps.astype(np.int64).sum(axis=1, keepdims=True).astype(float)
    n_samples, complete = len(views[0]), presence(views).all(axis=1)
    priority = uniform(rng, n_samples) / weights(height, ratio)[:, 0]
    chosen = lowest(np.where(complete, priority, np.inf), share_of(complete.sum(), rate))
    lost = np.zeros((n_samples, len(views) - 1), bool)
    while len(views) > 1 and (redraw := ~lost.any(axis=1)).any():
        lost[redraw] = uniform(rng, redraw.sum(), len(views) - 1) < 0.5
    return list(np.insert(lost, driver, False, axis=1).T & chosen)
