"""The study itself, and its figure."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from imcbench import InputError, Lab
from imcbench_plugins.studies.common import COLOURS, panels
from imcbench_plugins.studies.inflation import habits
from imcbench_plugins.studies.inflation.gains import ALL, SCORES, summary
from imcbench_plugins.studies.inflation.habits import METRICS, PLACE


def study(lab: Lab, tuning: str = "", board: str = "") -> tuple[pd.DataFrame, Figure]:
    """The gains, with the pairs of scores behind them as details.

    Args:
        tuning: the `--out` of `imcbench tune`. Without it, the best setting is not measured.
        board: a leaderboard whose seeds to choose from. By default they are the study's own.
    """
    planned = lab.runs(dry_run=True)
    if (planned["truth"] == "own clusters").any() or set(planned["masking"]) != {"view"}:
        raise InputError("Study inflation needs datasets with labels, and masking view.")
    methods = set(planned["method"])
    found = [habits.best_setting(Path(tuning).expanduser(), methods)] if tuning else []
    seeds = habits.read_board(Path(board).expanduser(), methods) if board else None
    fair = lab.runs(metrics=METRICS)
    if not (fair["status"] == "ok").any():
        raise InputError(f"No run finished: {fair['message'].iloc[0]}.")
    found += [
        habits.best_seed(fair if seeds is None else seeds),
        habits.best_epoch(lab),
        habits.scaling_first(lab, planned),
        habits.sorted_rows(lab, fair),
        habits.rate_per_view(lab, fair),
    ]
    pairs = pd.concat((each for each in found if len(each)), ignore_index=True)
    scores = [f"{metric}{half}" for metric in METRICS for half in ("", "_habit")]
    pairs = pairs.reindex(columns=["habit", *PLACE, *scores]).astype({"seed": "Int64"})
    table = summary(pairs)
    figure = figure_of(table)
    table.attrs = {"percentages": SCORES, "details": pairs.round(6)}
    return table, figure


def figure_of(table: pd.DataFrame) -> Figure:
    """A row per habit: a dot for each method, and the mean of all with its interval."""
    row_of = {habit: row for row, habit in enumerate(table["habit"].unique())}
    table = table.assign(row=table["habit"].map(row_of), **(100 * table[SCORES]))
    pooled, methods = table[table["family"] == ALL], table[table["method"] != ALL]
    figure, [axes] = panels(1, len(METRICS), size=4.4, sharex=True, sharey=True)
    for axis, metric in zip(axes, METRICS, strict=True):
        axis.axvline(0, color="grey", linewidth=0.8)
        for is_deep, own in methods.groupby(methods["family"] == "neural"):
            label, shift = ("a deep method", 0.16) if is_deep else ("another method", 0.32)
            colour = COLOURS[int(bool(is_deep))]
            axis.scatter(own[metric], own["row"] + shift, 14, colour, alpha=0.7, label=label)
        margin = (pooled[f"{metric}_high"] - pooled[metric]).fillna(0)
        label = "mean, with 95 % interval over datasets"
        axis.errorbar(pooled[metric], pooled["row"] - 0.08, xerr=margin, fmt="kD", label=label)
        axis.set_xlabel(f"points of {metric.upper()} that the habit adds")
    # An interval over few datasets can be so wide that it would squeeze the dots together.
    dots = methods[METRICS].stack()
    axes[0].set_xlim(min(0, dots.min()) - 3, max(0, dots.max()) + 3)
    axes[0].set_yticks([row + 0.1 for row in row_of.values()], list(row_of))
    axes[0].invert_yaxis()
    handles = axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=3, frameon=False)
    return figure
