"""The three penalties on the same points."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

from imcbench import Array, Lab, load, scale
from imcbench_plugins.methods.fusion.all_pairs import FusionAllPairs
from imcbench_plugins.studies.common import colours, panels

STRENGTHS = [2.0**power for power in range(-4, 10)]
TIGHT = 0.1  # of the points' spread


def study(lab: Lab, separation: float = 7.0, power: float = 0.5) -> tuple[pd.DataFrame, Figure]:
    """Follow the centres of three clusters of 30 complete points as λ grows, over all pairs.

    `spread` is how far centres lie from their cluster's mean, and `gap` how far apart those means
    are, each as a share of the same for the points. A good penalty has spread 0 and gap 1.
    """
    data = load("simulated", cluster_size=30, n_features=3, separation=separation)
    table, labels = np.hstack(data.views), np.asarray(data.labels)
    (points,) = scale([table])
    plane = np.linalg.svd(points, full_matrices=False)[2][:2].T
    figure, (axes,) = panels(1, 3, sharex=True, sharey=True)
    rows = []
    for axis, penalty in zip(axes, ["l1", "lp", "h1"], strict=True):
        model = FusionAllPairs(penalty=penalty, power=power, bandwidth=8, n_rounds=5)
        lambdas, path = model.path([table], STRENGTHS)
        spreads, gaps = np.transpose([_shape(c, labels) / _shape(points, labels) for c in path])
        columns = {"strength": STRENGTHS, "lambda": lambdas, "spread": spreads, "gap": gaps}
        rows.append(pd.DataFrame({"penalty": penalty, **columns}))

        shown = int(np.argmax(spreads <= max(TIGHT, spreads.min())))
        trails = np.array([points, *path]) @ plane
        axis.plot(*trails.transpose(2, 0, 1), color="0.8", linewidth=0.5, zorder=0)
        axis.scatter(*trails[0].T, c=colours(labels), s=12)
        axis.scatter(*trails[1 + shown].T, c="black", marker="x", s=14, linewidths=0.8)
        axis.set(title=f"{penalty}: {gaps[shown]:.0%} of the gap is left", aspect="equal")
        axis.set(xticks=[], yticks=[])
    figure.supxlabel(
        f"Points, their centres' paths over λ, and (×) the centres once their spread is under "
        f"{TIGHT:.0%}",
        fontsize="medium",
    )
    return pd.concat(rows, ignore_index=True), figure


def _shape(centres: Array, labels: Array) -> Array:
    means = np.array([centres[labels == label].mean(axis=0) for label in np.unique(labels)])
    return np.array([np.linalg.norm(centres - means[labels], axis=1).mean(), pdist(means).mean()])
