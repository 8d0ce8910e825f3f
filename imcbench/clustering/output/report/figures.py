"""The report's figures. Each is as wide as a phone, and two fit side by side on a page."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from imcbench.clustering.findings import Findings
from imcbench.clustering.output.plot import MAX_LABELLED, colours, scatter
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array

MAX_MAPPED_SAMPLES = 1000
_MAX_MAPPED_FEATURES = 20
_MAX_STEPS = 500
_NAME_LENGTH = 20
_DASHES = ["-", "--", "-.", ":"]
_WIDTH, _LINE = 4, 0.19  # in inches


def samples(result: Findings) -> Figure:
    figure = Figure(figsize=(_WIDTH, 3.2), layout="constrained")
    scatter(figure.subplots(), result)
    if 1 < result.n_clusters <= MAX_LABELLED:
        figure.legend(
            title="cluster (samples)",
            loc="outside lower center",
            ncols=3,
            frameon=False,
            handletextpad=0,
            columnspacing=0.5,
        )
    return figure


def evidence(counts: pd.DataFrame) -> Figure:
    """The score of each number of clusters, with the chosen one and the runner-up marked."""
    figure = Figure(figsize=(_WIDTH, 2.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(counts["clusters"], counts["evidence"], ".-", color="0.5")
    for column, name, marker in ("chosen", "chosen", "o"), ("runner_up", "runner-up", "s"):
        for count, score in counts[counts[column]][["clusters", "evidence"]].to_numpy():
            axes.plot(count, score, marker, markersize=8, label=f"{name}: {count:.0f}")
    axes.set(xlabel="number of groups", ylabel="score")
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def heat_map(data: MultiViewData, labels: Array, markers: pd.DataFrame, view: str) -> Figure:
    """A view's strongest `markers` by the samples that have the view, in order of cluster."""
    n_clusters = int(labels.max()) + 1
    each = max(1, _MAX_MAPPED_FEATURES // n_clusters)
    chosen = markers.groupby("cluster").head(each).drop_duplicates("column")
    chosen = chosen.head(_MAX_MAPPED_FEATURES)
    values = pd.DataFrame(data.views[data.view_names.index(view)][:, chosen["column"] - 1])
    rows = np.flatnonzero(values.notna().any(axis=1))
    rows = _evenly(rows[np.argsort(labels[rows], kind="stable")], MAX_MAPPED_SAMPLES)
    scores = ((values - values.mean()) / values.std()).to_numpy()[rows].T

    figure = Figure(figsize=(_WIDTH, 0.5 + _LINE * max(len(chosen), 4)), layout="constrained")
    bar, axes = figure.subplots(2, sharex=True, height_ratios=[1, max(len(chosen), 4)])
    palette = ListedColormap(colours(n_clusters))
    bar.imshow(
        [labels[rows]], palette, vmin=0, vmax=n_clusters, aspect="auto", interpolation="none"
    )
    bar.set_yticks([0], ["cluster"])
    clusters, starts, sizes = np.unique(labels[rows], return_index=True, return_counts=True)
    if len(clusters) <= MAX_LABELLED:
        for cluster, start, size in zip(clusters, starts, sizes, strict=True):
            bar.text(start + size / 2 - 0.5, -0.7, str(cluster), ha="center", va="bottom")
            axes.axvline(start - 0.5, color="black", linewidth=0.8)
    shades = colormaps["RdBu_r"].with_extremes(bad="0.6")
    axes.imshow(scores, shades, vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none")
    axes.set_yticks(range(len(chosen)), map(_label, chosen["feature"]))
    axes.set(xticks=[])
    return figure


def kaplan_meier(curves: pd.DataFrame, time_name: str, n_clusters: int) -> Figure:
    """A step curve per cluster with its band and ticks, above the numbers at risk."""
    clusters = curves["cluster"].unique()[:MAX_LABELLED]
    heights = [2.4, _LINE * len(clusters)]
    figure = Figure(figsize=(_WIDTH, 0.9 + sum(heights)), layout="constrained")
    axes, below = figure.subplots(2, height_ratios=heights)
    end = curves["time"].max() or 1
    times = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, end))
    times, limits = times[times <= end], (-0.08 * end, 1.04 * end)
    for row, cluster in enumerate(clusters):
        curve = curves[curves["cluster"] == cluster]
        look = {"color": colours(n_clusters)[cluster], "linestyle": _DASHES[cluster % len(_DASHES)]}
        _curve(axes, curve, look)
        # A piece of the curve's line, left of its row, takes the place of a legend.
        place = below.get_yaxis_transform()
        below.plot([-0.12, -0.01], [row, row], transform=place, clip_on=False, **look)
        at_risk = np.r_[curve["at_risk"], 0][np.searchsorted(curve["time"], times)]
        for time, count in zip(times, at_risk, strict=True):
            below.text(time, row, f"{count:,}", ha="center", va="center")
    axes.set(xlabel=_label(time_name), ylabel="without the event", xticks=times, xlim=limits)
    axes.set(ylim=(0, 1.03), yticks=np.linspace(0, 1, 5))
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.spines[["top", "right"]].set_visible(False)
    below.set_title("Number at risk, by cluster", loc="left", fontsize="medium")
    below.set(xlim=limits, ylim=(len(clusters) - 0.5, -0.5), xticks=[], frame_on=False)
    below.set_yticks(range(len(clusters)), map(str, clusters))
    below.tick_params(length=0, pad=32)
    return figure


def _curve(axes: Axes, curve: pd.DataFrame, look: dict[str, Any]) -> None:
    # Of the steps and of the ticks that fall on one spot of the axis, the last is drawn.
    spots = pd.cut(curve["time"], _MAX_STEPS, labels=False)
    curve = curve.groupby([spots, curve["censored"] > 0]).tail(1)
    axes.step(np.r_[0, curve["time"]], np.r_[1, curve["survival"]], where="post", **look)
    lower, upper = (curve[end].fillna(curve["survival"]) for end in ("lower", "upper"))
    axes.fill_between(curve["time"], lower, upper, step="post", fc=look["color"], alpha=0.15)
    left = curve[curve["censored"] > 0]
    axes.plot(left["time"], left["survival"], "|", color=look["color"], markersize=4, alpha=0.6)


def _evenly(items: Array, most: int) -> Array:
    """At most so many of the items, evenly spaced from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _label(name: str) -> str:
    """The name, short and without the control characters that SVG cannot hold."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    # Long names often differ only at their ends.
    return name if len(name) <= _NAME_LENGTH else f"{name[:6]}…{name[7 - _NAME_LENGTH :]}"
