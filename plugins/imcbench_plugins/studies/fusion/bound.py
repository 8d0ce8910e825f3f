"""The bound on success against the share of entries observed."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from imcbench import Lab, NotApplicable
from imcbench_plugins.methods.fusion.theory import log_failure_bound, success_bound
from imcbench_plugins.studies.common import COLOURS, listed, panels

OBSERVED = tuple(step / 40 for step in range(1, 41))


def study(
    lab: Lab,
    n_clusters: int = 2,
    cluster_sizes: Sequence[int] = (5, 10, 50, 1000),
    kappas: Sequence[float] = (0.3, 0.6, 0.8),
    n_features: int = 50,
    coherence: float = 1.5,
    observed: Sequence[float] = OBSERVED,
) -> tuple[pd.DataFrame, Figure]:
    """1 − η0 for each κ, cluster size M and probability p0 that an entry is observed."""
    fixed = {"n_clusters": n_clusters, "n_features": n_features, "coherence": coherence}
    figure, (axes,) = panels(1, len(listed(kappas)), sharey=True)
    rows = []
    for axis, kappa in zip(axes, listed(kappas), strict=True):
        for colour, size in zip(cycle(COLOURS), listed(cluster_sizes)):
            curve = [
                {"kappa": kappa, "cluster_size": size, "observed": p0}
                | guarantee(kappa=kappa, cluster_size=size, observed=p0, **fixed)
                for p0 in listed(observed)
            ]
            success = [row["success_bound"] for row in curve]
            axis.plot(listed(observed), success, ".-", color=colour, label=f"M = {size}", ms=3)
            rows += curve
        axis.set(title=title(kappa), xlabel="share observed, p0", xlim=(0, 1), ylim=(-0.03, 1.03))
    axes[0].set_ylabel("chance of success is at least")
    axes[0].legend(frameon=False)
    figure.suptitle(f"K = {n_clusters}, P = {n_features}, μ0 = {coherence:g}", fontsize="medium")
    return pd.DataFrame(rows), figure


def guarantee(**setting: Any) -> dict[str, Any]:
    """The table's columns for one setting of `log_failure_bound`."""
    try:
        log_failure = log_failure_bound(**setting)
    except NotApplicable as reason:
        return no_guarantee(str(reason))
    return {
        "log10_failure_bound": log_failure / np.log(10),
        "success_bound": success_bound(log_failure),
        "note": "" if log_failure < 0 else "the bound on failure is above 1",
    }


def no_guarantee(reason: str) -> dict[str, Any]:
    """The same columns where there is no bound."""
    return {"log10_failure_bound": np.nan, "success_bound": np.nan, "note": reason}


def title(kappa: float) -> str:
    return f"κ = {kappa:.2f}" + (": no guarantee applies" if kappa >= 1 else "")
