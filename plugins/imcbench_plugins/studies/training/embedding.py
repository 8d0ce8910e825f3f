"""t-SNE of the representation at several points of training."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score

from imcbench import InputError, Lab
from imcbench_plugins.studies.common import panels
from imcbench_plugins.studies.training.cells import cell_of, first_of_each_cell, title

PANELS, POINTS = 4, 2000


def study(lab: Lab) -> tuple[pd.DataFrame, Figure]:
    """The first seed, coloured by true class. The silhouette is the classes', before t-SNE."""
    traces = first_of_each_cell(lab.traces("embeddings"))
    figure, grid = panels(len(traces), PANELS, size=2.8)
    rows = []
    for axes, trace in zip(grid, traces, strict=True):
        if trace.data.labels is None or not trace.embeddings:
            raise InputError(f"{title(trace.run)}: this study needs labels, and embeddings.")
        sample = np.random.default_rng(0).permutation(len(trace.data.labels))[:POINTS]
        classes = np.unique(trace.data.labels[sample], return_inverse=True)[1]
        palette = colormaps["tab10" if classes.max() < 10 else "tab20"]
        steps = sorted(trace.embeddings)
        # Early steps change the most, so the panels lie closer together there.
        chosen = np.unique(np.geomspace(1, len(steps), PANELS).round().astype(int)) - 1
        for axis, step in zip(axes, [steps[index] for index in chosen], strict=False):
            points = trace.embeddings[step][sample]
            tsne = TSNE(perplexity=min(30, (len(points) - 1) / 3), random_state=0)
            x, y = tsne.fit_transform(points).T
            axis.scatter(x, y, c=palette(classes % palette.N), s=5, linewidths=0)
            axis.set(title=f"epoch {step}", xticks=[], yticks=[])
            scores = trace.history.set_index("step").filter(lab.metrics).loc[step]
            silhouette = float(silhouette_score(points, classes))
            rows.append(cell_of(trace) | {"step": step, **scores, "silhouette": silhouette})
        for axis in axes[len(chosen) :]:
            axis.set_axis_off()
        axes[0].set_ylabel(title(trace.run).replace(", ", "\n", 1), size="small")
    return pd.DataFrame(rows), figure
