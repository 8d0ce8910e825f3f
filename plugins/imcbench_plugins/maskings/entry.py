"""The fusion-penalty paper's missing rate."""

import numpy as np

from imcbench import Array, NotApplicable, Views
from imcbench_plugins.maskings.draws import lowest, share_of, uniform


def hide(views: Views, rate: float, rng: np.random.Generator) -> list[Array]:
    """Hide `rate` of the observed values, at random, but never a sample's last one."""
    width = sum(view.shape[1] for view in views)
    return hide_lowest(views, rate, uniform(rng, len(views[0]), width))


def hide_lowest(views: Views, rate: float, priority: Array) -> list[Array]:
    """Hide the values of lowest priority, given for the views side by side."""
    observed = np.hstack([~np.isnan(view) for view in views])
    count, spare = share_of(observed.sum(), rate), observed.sum() - len(observed)
    if count > spare:
        raise NotApplicable(
            f"at rate {rate:g} some sample would lose every value; "
            f"this data allows up to {spare / observed.sum():.3f}"
        )
    priority = np.where(observed, priority, -1)
    priority[np.arange(len(priority)), priority.argmax(axis=1)] = np.inf
    priority[~observed] = np.inf
    ends = np.cumsum([view.shape[1] for view in views])
    return np.hsplit(lowest(priority, count), ends[:-1])
