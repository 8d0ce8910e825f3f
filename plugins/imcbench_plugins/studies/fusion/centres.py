"""Points and their centres as more entries go missing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from imcbench import Array, InputError, Lab, MultiViewData, fill, hide, load, scale
from imcbench_plugins.methods.fusion.neighbour_graph import FusionPenalty
from imcbench_plugins.metrics.scores import accuracy
from imcbench_plugins.studies.common import colours, listed, panels


def study(
    lab: Lab,
    datasets: Sequence[str] = ("simulated", "simulated-close", "wine-120"),
    rates: Sequence[float] = (0, 0.3, 0.5, 0.6, 0.7, 0.8),
) -> tuple[pd.DataFrame, Figure]:
    """`fusion-penalty` with and without K, as means over the seeds. The figure has the first."""
    datasets, rates = listed(datasets), listed(rates)
    figure, grid = panels(len(datasets), len(rates), size=1.9, sharex="row", sharey="row")
    rows = []
    for axes, dataset in zip(grid, map(str, datasets), strict=True):
        data = load(dataset)
        if (labels := data.labels) is None:
            raise InputError(f"{dataset} has no labels to score against.")
        axes[0].set_ylabel(dataset, parse_math=False)
        for axis, rate in zip(axes, rates, strict=True):
            for seed in lab.seeds:
                views = hide(data.views, "entry", rate, seed)
                told = FusionPenalty(n_clusters=data.n_classes, random_state=seed).fit(views)
                untold = FusionPenalty(random_state=seed).fit(views)
                rows.append(
                    {
                        "dataset": dataset,
                        "rate": rate,
                        "acc_given_k": accuracy(labels, told.labels_),
                        "acc_without_k": accuracy(labels, untold.labels_),
                        "clusters_found": untold.n_clusters_,
                        "share_with_right_k": untold.n_clusters_ == data.n_classes,
                    }
                )
                if seed == lab.seeds[0]:
                    _draw(axis, data, views, untold.centres_)
                    axis.set_title(f"{rate:.0%} missing, finds {untold.n_clusters_}", size=10)
    figure.supxlabel(
        "Mean-filled points by true class, and (×) their centres when K is not given, "
        "on the complete data's two main axes",
        fontsize="medium",
    )
    return pd.DataFrame(rows).groupby(["dataset", "rate"], sort=False).mean().reset_index(), figure


def _draw(axis: Axes, data: MultiViewData, views: list[Array], centres: Array) -> None:
    plane = PCA(2, random_state=0).fit(np.hstack(fill(scale(data.views))))
    x, y = plane.transform(np.hstack(fill(scale(views)))).T
    axis.scatter(x, y, c=colours(np.asarray(data.labels)), s=5, alpha=0.7, linewidths=0)
    x, y = plane.transform(centres).T
    axis.scatter(x, y, c="black", marker="x", s=16, linewidths=0.7)
    axis.set(xticks=[], yticks=[])
