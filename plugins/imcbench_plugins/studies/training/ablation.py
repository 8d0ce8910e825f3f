"""A method beside its variants, or COMPLETER with each non-empty subset of its losses."""

from itertools import combinations

import pandas as pd
from matplotlib.figure import Figure

from imcbench import InputError, Lab
from imcbench_plugins.studies.common import COLOURS, as_text, in_percent, panels, score_label
from imcbench_plugins.studies.training.cells import CELL, by_cell, over_seeds

LOSSES = ("contrastive", "prediction", "reconstruction")


def study(lab: Lab) -> tuple[pd.DataFrame, Figure]:
    """Without the prediction loss, a missing code comes from the joint table of the units."""
    planned = lab.runs(dry_run=True)
    methods = list(planned["method"].unique())
    if len(methods) > planned["base_method"].nunique():
        table, bar = over_seeds(lab.runs(), [], lab.metrics), "method"
    elif completer := list(planned["method"][planned["base_method"] == "completer"]):
        table, bar = _subsets_of_losses(lab, completer[0]), "losses"
    else:
        raise InputError(
            f"Name the variants to compare, as in --methods {methods[0]},{methods[0]}@plain "
            f"--param {methods[0]}@plain.KEY=VALUE."
        )
    cells = list(by_cell(in_percent(table, lab), [name for name in CELL if name != bar]))
    figure, axes = panels(len(cells), len(lab.metrics), size=2.6, sharey=True)
    for row, (name, rows) in zip(axes, cells, strict=True):
        for axis, metric in zip(row, lab.metrics, strict=True):
            bars = rows[bar].map(as_text)
            axis.barh(bars, rows[metric], xerr=rows[f"{metric}_sd"], color=COLOURS[4])
            axis.set_xlabel(score_label(metric, lab))
        row[len(row) // 2].set_title(name, size="medium")
    return table, figure


def _subsets_of_losses(lab: Lab, method: str) -> pd.DataFrame:
    subsets = [kept for size in (1, 2, 3) for kept in combinations(LOSSES, size)]
    off = [{f"{loss}_weight": 0 for loss in LOSSES if loss not in kept} for kept in subsets]
    runs = lab.sweep([{method: weights} for weights in off])
    runs["losses"] = [" + ".join(subsets[index]) for index in runs["setting"]]
    return over_seeds(runs, ["losses"], lab.metrics)
