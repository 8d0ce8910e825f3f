"""Missing not at random: a value's chance of being hidden depends on that value."""

import numpy as np

from imcbench import Array, Views
from imcbench_plugins.maskings.draws import uniform
from imcbench_plugins.maskings.entry import hide_lowest
from imcbench_plugins.maskings.leaning import weights


def hide(views: Views, rate: float, rng: np.random.Generator, ratio: float = 10) -> list[Array]:
    """Hide `rate` of the observed values, a column's largest `ratio` times as often as its least.

    A ratio below 1 hides small values instead, as a limit of detection does.
    """
    values = np.hstack(views)
    return hide_lowest(views, rate, uniform(rng, *values.shape) / weights(values, ratio))
