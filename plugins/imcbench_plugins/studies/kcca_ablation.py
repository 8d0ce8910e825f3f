"""KCCA-diffusion without each of its steps in turn."""

import pandas as pd
from matplotlib.figure import Figure

from imcbench import Lab
from imcbench_plugins.studies.common import COLOURS, panels, score_label

WHOLE = "the whole method"
VARIANTS: dict[str, dict[str, float | str]] = {
    WHOLE: {},
    "equal views": {"weigh_views": False},
    "no pair check": {"check_pairs": False},
    "no kernel": {"n_landmarks": 0},
    "no balancing": {"balance": 0},
    "no diffusion": {"steps": 0},
    "equal links": {"sharpness": 0},
    "no mutual bonus": {"mutual": 0},
    "no Ward start": {"start": "k-means++"},
    "no merging": {"pieces": 1},
    "no votes": {"votes": 0},
}


def study(lab: Lab) -> tuple[pd.DataFrame, Figure]:
    """The first metric per variant and dataset, as a mean over the rates and seeds."""
    metric = lab.metrics[0]
    runs = lab.sweep([{"kcca-diffusion": params} for params in VARIANTS.values()])
    table = runs.groupby(["setting", "dataset"])[metric].mean().unstack().set_axis(list(VARIANTS))
    changes = (table - table.loc[WHOLE]).drop(WHOLE) * (100 if metric in lab.percentages else 1)
    figure, [[axis]] = panels(1, 1, size=5)
    axis.barh(changes.index, changes.mean(axis=1), color=COLOURS[4])
    axis.plot(changes.to_numpy(), changes.index, "k.")
    axis.axvline(0, color="black", linewidth=0.7)
    axis.set_xlabel(f"change in {score_label(metric, lab)}: the mean, and each dataset")
    table = table.assign(mean=table.mean(axis=1)).reset_index(names="variant")
    table.attrs["percentages"] = list(table.columns[1:]) * (metric in lab.percentages)
    return table, figure
