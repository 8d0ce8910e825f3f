"""The bound beside the success rate of the relaxed method."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import rand_score

from imcbench import Lab, MultiViewData, hide, load
from imcbench_plugins.methods.fusion.all_pairs import FusionAllPairs
from imcbench_plugins.methods.fusion.theory import geometry
from imcbench_plugins.studies.common import COLOURS, listed, panels
from imcbench_plugins.studies.fusion.bound import guarantee, title


def study(
    lab: Lab,
    cluster_size: int = 25,
    n_features: int = 50,
    separations: Sequence[float] = (16, 8, 2),
    observed: Sequence[float] = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1),
) -> tuple[pd.DataFrame, Figure]:
    """Two simulated clusters, and one trial per seed with a new mask.

    A trial succeeds if `fusion-all-pairs`, not told K, finds exactly the two clusters.
    """
    shape = {"n_clusters": 2, "cluster_size": cluster_size, "n_features": n_features}
    figure, (axes,) = panels(1, len(listed(separations)), sharey=True)
    tables = []
    for axis, separation in zip(axes, listed(separations), strict=True):
        data = load("simulated", separation=separation, **shape)
        found = geometry(np.hstack(data.views), np.asarray(data.labels))
        measured = {"kappa": found.kappa, "coherence": found.coherence}
        table = pd.DataFrame(
            {"separation": separation, **measured, "observed": p0, "trials": len(lab.seeds)}
            | {"success_rate": np.mean([_succeeds(data, p0, seed) for seed in lab.seeds])}
            | guarantee(observed=p0, **shape, **measured)
            for p0 in listed(observed)
        )
        tables.append(table)
        axis.plot("observed", "success_rate", "o-", data=table, color=COLOURS[0], label="trials")
        axis.plot("observed", "success_bound", "s--", data=table, color=COLOURS[1], label="bound")
        axis.set(title=title(found.kappa), xlabel="share observed, p0", xlim=(0, 1.03))
    axes[0].set(ylabel="chance of success", ylim=(-0.03, 1.03))
    axes[0].legend(frameon=False, loc="lower right")
    return pd.concat(tables, ignore_index=True), figure


def _succeeds(data: MultiViewData, observed: float, seed: int) -> bool:
    views = hide(data.views, "entry", round(1 - observed, 9), seed)
    return rand_score(data.labels, FusionAllPairs(random_state=seed).fit_predict(views)) == 1
