"""The figures of the report page."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array

MAX_MAPPED_SAMPLES = 1000
_MAX_MAPPED_FEATURES = 36
MAX_LABELLED = 20
_MAX_STEPS = 500
_NAME_LENGTH = 32
_DASHES = ["-", "--", "-.", ":"]


def colours(n_clusters: int) -> Array:
    """A row of red, green, blue and opacity per cluster."""
    palette = colormaps["tab10" if n_clusters <= 10 else "tab20"]
    return palette(np.arange(n_clusters) % palette.N)


def evidence(counts: pd.DataFrame) -> Figure:
    """The score of each number of clusters, with the chosen one and the runner-up marked."""
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(counts["clusters"], counts["evidence"], ".-", color="0.5")
    for column, name, marker in ("chosen", "chosen", "o"), ("runner_up", "runner-up", "s"):
        for count, score in counts[counts[column]][["clusters", "evidence"]].to_numpy():
            axes.plot(count, score, marker, markersize=8, label=f"{name}: {count:.0f}")
    axes.set(xlabel="clusters", ylabel="evidence")
    axes.xaxis.set_major_locator(MaxNLocator(20, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def heat_map(data: MultiViewData, labels: Array, markers: pd.DataFrame, view: str) -> Figure:
    """A view's strongest `markers` by the samples that have the view, in order of cluster."""
    n_clusters = int(labels.max()) + 1
    each = max(1, min(12, _MAX_MAPPED_FEATURES // n_clusters))
    chosen = markers.groupby("cluster").head(each).drop_duplicates("column")
    chosen = chosen.head(_MAX_MAPPED_FEATURES)
    values = pd.DataFrame(data.views[data.view_names.index(view)][:, chosen["column"] - 1])
    rows = np.flatnonzero(values.notna().any(axis=1))
    rows = _evenly(rows[np.argsort(labels[rows], kind="stable")], MAX_MAPPED_SAMPLES)
    scores = ((values - values.mean()) / values.std()).to_numpy()[rows].T

    figure = Figure(figsize=(9, 0.9 + 0.17 * max(len(chosen), 6)), layout="constrained")
    bar, axes = figure.subplots(2, sharex=True, height_ratios=[1, max(len(chosen), 6)])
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
    image = axes.imshow(scores, shades, vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none")
    axes.set_yticks(range(len(chosen)), map(_label, chosen["feature"]))
    axes.set(xticks=[], xlabel="samples")
    figure.colorbar(image, ax=axes, label="standard deviations", fraction=0.02, pad=0.01)
    return figure


def kaplan_meier(curves: pd.DataFrame, time_name: str, n_clusters: int) -> Figure:
    """A step curve per cluster, with a tick where a sample leaves the study without its event."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplots()
    for cluster in curves["cluster"].unique()[:MAX_LABELLED]:
        curve = curves[curves["cluster"] == cluster]
        name = f"{cluster} ({curve['events'].sum():,} of {curve['at_risk'].iloc[0]:,})"
        colour, dashes = colours(n_clusters)[cluster], _DASHES[cluster % len(_DASHES)]
        # Of the steps and of the ticks that fall on one spot of the axis, the last is drawn.
        spots = pd.cut(curve["time"], _MAX_STEPS, labels=False)
        curve = curve.groupby([spots, curve["censored"] > 0]).tail(1)
        steps = np.r_[0, curve["time"]], np.r_[1, curve["survival"]]
        axes.step(*steps, where="post", color=colour, linestyle=dashes, label=name)
        left = curve[curve["censored"] > 0]
        axes.plot(left["time"], left["survival"], "|", color=colour, markersize=4, alpha=0.6)
    axes.set(xlabel=_label(time_name), ylabel="share without the event", ylim=(0, 1.03), xlim=0)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(title="cluster (events of n)", loc="outside right upper", frameon=False)
    return figure


def _evenly(items: Array, most: int) -> Array:
    """At most so many of the items, evenly spaced from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _label(name: str) -> str:
    """The name, short and without the control characters that SVG cannot hold."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= _NAME_LENGTH else f"{name[: _NAME_LENGTH - 1]}…"
