"""Whether the guarantee covers a labelled dataset."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from imcbench import InputError, Lab, load, scale
from imcbench_plugins.methods.fusion.theory import geometry
from imcbench_plugins.studies.common import COLOURS, listed
from imcbench_plugins.studies.fusion.bound import guarantee, no_guarantee

DATASETS = ("simulated", "simulated-close", "wine", "wine-120", "breast-cancer")


def study(
    lab: Lab, datasets: Sequence[str] = DATASETS, observed: float = 0.5
) -> tuple[pd.DataFrame, Figure]:
    """κ and the coherence of each scaled dataset, and the bound when that share is observed."""
    table = pd.DataFrame(_measure(str(dataset), observed) for dataset in listed(datasets))
    figure = Figure(figsize=(6.4, 1.2 + 0.35 * len(table)), layout="constrained")
    axis = figure.subplots()
    kappas = table["kappa"].replace(np.inf, np.nan)
    bars = axis.barh(range(len(table)), kappas.fillna(0), color=COLOURS[0], height=0.6)
    axis.bar_label(bars, [f"{kappa:.2f}" for kappa in table["kappa"]], padding=3)
    axis.axvline(1, color=COLOURS[1], linestyle="--")
    axis.set_yticks(range(len(table)), table["dataset"], parse_math=False)
    axis.set_xlabel("κ; the guarantee needs it left of the dashed line")
    axis.margins(x=0.12)
    axis.invert_yaxis()
    return table, figure


def _measure(dataset: str, observed: float) -> dict[str, Any]:
    data = load(dataset)
    points = np.hstack(scale(data.views))
    if data.labels is None or np.isnan(points).any():
        raise InputError(f"κ needs labels and every value, and {dataset} lacks some.")
    found, sizes = geometry(points, data.labels), np.unique(data.labels, return_counts=True)[1]
    shape = {"n_clusters": len(sizes), "n_features": points.shape[1], "observed": observed}
    if found.kappa < 1 and len(set(sizes)) > 1:
        bound = no_guarantee("the bound needs classes of one size")
    else:
        measured = {"kappa": found.kappa, "coherence": found.coherence}
        bound = guarantee(cluster_size=int(sizes[0]), **shape, **measured)
    return {"dataset": dataset} | shape | asdict(found) | bound
