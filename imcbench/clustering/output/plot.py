"""A picture of the clusters and their gaps."""

import io

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from imcbench.clustering.findings import Findings
from imcbench.data.views import Array

MAX_LABELLED = 20
_MIN_STABILITY = 0.75
_MAX_VECTOR_POINTS = 1000


def colours(n_clusters: int) -> Array:
    """A row of red, green, blue and opacity per cluster."""
    palette = colormaps["tab10" if n_clusters <= 10 else "tab20"]
    return palette(np.arange(n_clusters) % palette.N)


def plot(result: Findings, file_format: str) -> bytes:
    """The embedding's two principal components, beside each cluster's missing values by view."""
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    scatter(left, result)
    if result.n_clusters <= MAX_LABELLED:
        left.legend(title="cluster (size)", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    left.set(xlabel="first principal component", ylabel="second")
    left.set_title(f"Samples (hollow: stability under {_MIN_STABILITY})")
    _missing_shares(right, result)
    figure.savefig(buffer := io.BytesIO(), format=file_format, dpi=130)
    return buffer.getvalue()


def scatter(axes: Axes, result: Findings) -> None:
    """The samples that have a cluster. Those that often change it are hollow."""
    # A column of zeros lets an embedding of one dimension be drawn too.
    padded = np.pad(result.embedding(), ((0, 0), (0, 1)))
    x, y = PCA(2, random_state=0).fit_transform(padded).T
    look = {"s": np.clip(3000 / len(x), 3, 30), "rasterized": len(x) > _MAX_VECTOR_POINTS}
    clusters = result.table()["cluster"]
    fickle = (result.stability.per_sample < _MIN_STABILITY) & (result.n_clusters > 1)
    for cluster, colour in enumerate(colours(result.n_clusters)):
        members = clusters.isin([cluster]).to_numpy()
        hollow = members & fickle
        name = f"{cluster} ({members.sum():,})"
        axes.scatter(x[members & ~hollow], y[members & ~hollow], color=colour, label=name, **look)
        axes.scatter(x[hollow], y[hollow], facecolors="none", edgecolors=[colour], **look)
    axes.set(xticks=[], yticks=[])


def _missing_shares(axes: Axes, result: Findings) -> None:
    missing = np.column_stack([np.isnan(view).mean(axis=1) for view in result.data.views])
    shares = np.array([missing[result.labels == c].mean(axis=0) for c in range(result.n_clusters)])
    axes.imshow(shares, cmap="Greys", vmin=0, vmax=1, aspect="auto")
    names = result.data.view_names
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right", parse_math=False)
    if max(shares.shape) <= MAX_LABELLED:
        axes.set_yticks(range(len(shares)))
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.5 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
    axes.set(ylabel="cluster", title="Missing values")
