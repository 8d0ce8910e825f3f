"""The figures. No series is told from another by its colour alone.

matplotlib is slow to import, so each function imports what it needs when it is called.
"""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from imcbench.benchmark.report.marks import time_marks
from imcbench.benchmark.report.point_names import name_points
from imcbench.benchmark.report.scores import TIE
from imcbench.benchmark.report.significance import ALPHA, Friedman
from imcbench.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe & Ito's colours, each with its own marker and dashes.
_SERIES: list[dict[str, Any]] = [
    {"color": "#0072B2", "marker": "o", "linestyle": "-"},
    {"color": "#E69F00", "marker": "s", "linestyle": "--"},
    {"color": "#009E73", "marker": "^", "linestyle": "-."},
    {"color": "#CC79A7", "marker": "D", "linestyle": ":"},
    {"color": "#000000", "marker": "x", "linestyle": "-"},
]
_FRONT = "#D55E00"
_PANELS_ACROSS = 4
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is text; a logarithmic axis needs a plain formatter
}
# Publishers refuse Type 3 fonts. Without a date or random IDs, a figure is the same each time.
_SAVING: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "imcbench"}
_METADATA_LEFT_OUT = {
    "png": ["Software"],
    "pdf": ["Creator", "Producer", "CreationDate"],
    "svg": ["Creator", "Date", "Format", "Type"],
}


def drawn(draw: Callable[[], "Figure"], form: str) -> bytes:
    """One of this module's figures as a file, whatever the user's matplotlibrc says."""
    from matplotlib import style

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is in the tables
        return saved(draw(), form)


def saved(figure: "Figure", form: str, dpi: int | None = None) -> bytes:
    """Any figure as a file: `png`, `pdf` or `svg`."""
    from matplotlib import rc_context

    file, metadata = io.BytesIO(), dict.fromkeys(_METADATA_LEFT_OUT[form])
    with rc_context(_SAVING):
        figure.savefig(file, format=form, dpi=dpi, metadata=metadata)
    return file.getvalue()


def against_rate(panels: Mapping[str, pd.DataFrame], order: Sequence[str], label: str) -> "Figure":
    """A panel per table of rates × (`mean` or `spread`, method). The first in `order` are named."""
    from matplotlib.collections import LineCollection

    curves = {title: table["mean"] for title, table in panels.items()}
    present = [m for m in dict.fromkeys(order) if any(m in means for means in curves.values())]
    looks, lines = dict(zip(present, _SERIES, strict=False)), dict[str, Any]()
    figure, grid = _panels(len(panels))
    for axes, (title, means) in zip(grid, curves.items(), strict=True):
        points = [np.c_[means.index, scores] for scores in means.to_numpy().T]
        grey = axes.add_collection(LineCollection(points, color="0.85", linewidth=0.7, zorder=0))
        for method in reversed([method for method in looks if method in means]):
            mean, spread = means[method].to_numpy(), panels[title]["spread", method].to_numpy()
            rates, look = means.index.to_numpy(), looks[method]
            [lines[method]] = axes.plot(rates, mean, markersize=3, linewidth=1.1, **look)
            axes.fill_between(rates, mean - spread, mean + spread, fc=look["color"], alpha=0.1)
        axes.set_title(_short(title, 90 // min(len(grid), _PANELS_ACROSS)), size=9, y=1, pad=4)
    legend = [(lines[method], _short(method, 28)) for method in looks]
    legend += [(grey, "other methods")] * (len(present) > len(looks))
    figure.legend(*zip(*legend, strict=True), loc="lower center", ncols=3, fontsize=8)
    height = figure.get_figheight()
    figure.supxlabel("missing rate", x=0.53, y=0.47 / height, size=9)
    figure.supylabel(label, x=0.005, y=0.5 + 0.3 / height, size=9)
    return figure


def _panels(count: int) -> tuple["Figure", list[Any]]:
    """Margins are fixed, in inches: measuring the labels would take longer than drawing."""
    from matplotlib.figure import Figure

    down = math.ceil(count / _PANELS_ACROSS)
    across = math.ceil(count / down)
    figure = Figure((7, height := 0.6 + (1.75 if across > 2 else 2.6) * down), dpi=140)
    margins = {"left": 0.09, "right": 0.985, "bottom": 0.87 / height, "top": 1 - 0.22 / height}
    places = figure.add_gridspec(down, across, wspace=0.08 * across, hspace=0.36, **margins)
    grid = [figure.add_subplot(places[number]) for number in range(count)]
    for axes in grid:
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        axes.tick_params(labelsize=8)
    return figure, grid


def pareto_front(points: pd.DataFrame) -> pd.DataFrame:
    """Those that are rated higher than every quicker one, quickest first."""
    points = points.sort_values(["cpu_seconds", "rating"], ascending=[True, False])
    best_so_far = points["rating"].cummax().shift(fill_value=-np.inf)
    return points[points["rating"] > best_so_far + TIE]


def against_time(points: pd.DataFrame, title: str) -> "Figure":
    """Each method's `rating` and `cpu_seconds`, as a point with its name."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure((9, min(max(4.2, 2 + 0.16 * len(points)), 20)))
    axes, front = figure.subplots(), pareto_front(points)
    x, y = front["cpu_seconds"], front["rating"]
    [steps] = axes.step(x, y, where="post", color=_FRONT, label="Pareto front")
    for method, point in points.iterrows():
        marker, colour = ("D", _FRONT) if method in front.index else ("o", "#0072B2")
        face = "white" if point["elsewhere"] else colour
        axes.plot(point["cpu_seconds"], point["rating"], marker, color=colour, markerfacecolor=face)
    elsewhere = "; † and hollow: on another machine" * bool(points["elsewhere"].any())
    axes.set(xscale="log", title=title, ylabel="Elo rating")
    axes.set_xlabel(f"CPU seconds per fit, geometric mean{elsewhere}")
    axes.margins(0.16, 0.07)
    narrow = points["cpu_seconds"].max() < 3 * points["cpu_seconds"].min()
    axes.xaxis.set_major_locator(LogLocator(subs="all" if narrow else (1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside lower left")
    names = [
        _short(str(name)) + time_marks(point["elsewhere"], point["on_gpu"])
        for name, point in points.iterrows()
    ]
    corners = np.asarray(steps.get_path().vertices)
    ConstrainedLayoutEngine().execute(figure)  # once, and not again when it is saved
    name_points(axes, names, points[["cpu_seconds", "rating"]].to_numpy(float), corners)
    return figure


def critical_differences(test: Friedman, metric: str, n_datasets: int) -> "Figure":
    """Demšar's diagram: the methods on the scale of ranks, with a bar under each clique."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    cliques, n_methods = test.cliques(), len(test.ranks)
    half, first_row = math.ceil(n_methods / 2), 1.2 + 0.5 * len(cliques)
    figure = Figure((9, 1.5 + 0.22 * (first_row + half)))
    axes = figure.subplots()
    for place, (method, rank) in enumerate(test.ranks.items()):
        left = place < half
        row, edge = first_row + (place if left else n_methods - 1 - place), 1 if left else n_methods
        axes.plot([rank, rank, edge], [0, row, row], color="0.45", linewidth=0.8, clip_on=False)
        name = _short(str(method))
        label = f"{name}  {rank:.2f} " if left else f" {rank:.2f}  {name}"
        axes.text(edge, row, label, ha="right" if left else "left", va="center")
    for number, ends in enumerate(cliques):
        span = test.ranks.iloc[list(ends)]
        axes.plot(span, [0.7 + 0.5 * number] * 2, color="#0072B2", linewidth=3.5, clip_on=False)
    axes.set(xlim=(1, n_methods), ylim=(first_row + half - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, n_methods + 1, math.ceil(n_methods / 25)))
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.tick_top()
    figure.suptitle(
        f"Mean rank by {metric} on {n_datasets} datasets; 1 is best\n"
        f"A bar joins methods that cannot be told apart at the {ALPHA:.0%} level "
        f"(critical difference {test.critical_difference:.2f})"
    )
    ConstrainedLayoutEngine().execute(figure)
    return figure


def _short(name: str, longest: int = 40) -> str:
    """On one line. The end stays, since that is where the variants of a method differ."""
    name = one_line(name)
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"
