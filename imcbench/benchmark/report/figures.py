"""The figures. No series is told from another by its colour alone."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from matplotlib import rc_context, style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from imcbench.benchmark.report.point_names import name_points
from imcbench.benchmark.report.scores import TIE, scale, sign, with_ties
from imcbench.benchmark.report.significance import ALPHA, Friedman
from imcbench.benchmark.results.schema import MetricColumn

# Okabe & Ito's colours, each with its own marker and dashes.
_SERIES = [
    {"color": "#0072B2", "marker": "o", "linestyle": "-"},
    {"color": "#E69F00", "marker": "s", "linestyle": "--"},
    {"color": "#009E73", "marker": "^", "linestyle": "-."},
    {"color": "#CC79A7", "marker": "D", "linestyle": ":"},
    {"color": "#000000", "marker": "x", "linestyle": "-"},
]
NAMED_CURVES = len(_SERIES)
_FRONT = "#D55E00"
_PANELS_ACROSS = 4
_SETTINGS = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
}


@contextmanager
def literal_text() -> Iterator[None]:
    """Keep a `$` as text in a figure that is both built and saved in this context.

    A logarithmic axis then needs a plain formatter, since its default labels are formulas.
    """
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is in the tables
        yield


def png(draw: Callable[[], Figure]) -> bytes:
    """The same picture whatever the user's matplotlibrc says."""
    with style.context(["default", _SETTINGS]), literal_text():
        draw().savefig(picture := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
    return picture.getvalue()


def pdf(draw: Callable[[], Figure]) -> tuple[bytes, float]:
    """The file, and its height in inches."""
    with style.context(["default", _SETTINGS]), literal_text():
        return pdf_of(figure := draw()), figure.get_figheight()


def pdf_of(figure: Figure) -> bytes:
    """Without a date, and without Type 3 fonts, which publishers refuse."""
    unsaid = dict.fromkeys(["Creator", "Producer", "CreationDate"])
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(picture := io.BytesIO(), format="pdf", metadata=unsaid)
    return picture.getvalue()


def rate_panels(
    panels: Mapping[str, pd.DataFrame], order: Sequence[str], metric: MetricColumn
) -> Figure:
    """For a paper: a panel per table of rates × methods. The first few in `order` are named."""
    across = math.ceil(len(panels) / (down := math.ceil(len(panels) / _PANELS_ACROSS)))
    figure, lines = Figure((7, 0.5 + 1.75 * down)), dict[str, Line2D]()
    grid = figure.subplots(down, across, squeeze=False)
    for axes, (title, means) in zip(grid.flat, panels.items(), strict=False):
        means = means * scale(metric)
        axes.plot(means.index, means.to_numpy(), color="0.85", linewidth=0.7)
        for method, look in reversed(list(zip(order, _SERIES, strict=False))):
            if method in means and means[method].notna().any():
                [lines[method]] = axes.plot(means[method], markersize=3, linewidth=1.1, **look)
        axes.set_title(_short(title, 24), size=9)
        axes.set_xlabel("missing rate", size=8)
        axes.tick_params(labelsize=8)
    for axes in grid.flat[len(panels) :]:
        axes.set_axis_off()
    for axes in grid[:, 0]:
        axes.set_ylabel(_axis_label(metric), size=8)
    named = [method for method in order if method in lines]
    names = [_short(method, 20) for method in named]
    handles = [lines[method] for method in named]
    figure.legend(handles, names, loc="outside lower center", ncols=len(_SERIES), fontsize=8)
    return figure


def against_rate(
    means: pd.DataFrame, spreads: pd.DataFrame, metric: MetricColumn, title: str
) -> Figure:
    """Rates × methods as curves, best first and a few to a panel, with the others in grey."""
    methods = _best_first(means.mean(), metric)
    means, spreads = means * scale(metric), spreads * scale(metric)
    groups = [methods[i : i + len(_SERIES)] for i in range(0, len(methods), len(_SERIES))]
    across = min(len(groups), _PANELS_ACROSS)
    down = math.ceil(len(groups) / across)
    figure = Figure((max(3.1 * across, 5), 4.4 * down))
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    for axes, group in zip(panels.flat, groups, strict=False):
        axes.plot(means.index, means.to_numpy(), color="0.88", linewidth=0.8, zorder=0)
        lines: list[Line2D] = []
        for method, look in zip(group, _SERIES, strict=False):
            mean, spread = means[method], spreads[method]
            lines += axes.plot(means.index, mean, markersize=4, linewidth=1.4, **look)
            band = mean - spread, mean + spread
            axes.fill_between(means.index, *band, color=look["color"], alpha=0.14, linewidth=0)
        axes.legend(lines, map(_short, group), loc="upper center", bbox_to_anchor=(0.5, -0.16))
        axes.set_xlabel("missing rate")
    for axes in panels.flat[len(groups) :]:
        axes.set_axis_off()
    for axes in panels[:, 0]:
        axes.set_ylabel(f"{_axis_label(metric)}, mean ± deviation over seeds")
    figure.suptitle(_short(title, 70))
    return figure


def pareto_front(points: pd.DataFrame, higher: bool) -> pd.DataFrame:
    """Those that score better than every quicker one, quickest first."""
    points = points.sort_values(["seconds", "score"], ascending=[True, not higher])
    signed = points["score"] * (1.0 if higher else -1.0)
    return points[signed > signed.cummax().shift(fill_value=-np.inf) + TIE]


def against_time(points: pd.DataFrame, title: str) -> Figure:
    """Each method's `score` and `seconds`, as a point with its name."""
    figure = Figure((9, min(max(4.2, 2 + 0.16 * len(points)), 20)))
    axes, front = figure.subplots(), pareto_front(points, higher=True)
    [steps] = axes.step(
        *front[["seconds", "score"]].T.values, where="post", color=_FRONT, label="Pareto front"
    )
    for method, point in points.iterrows():
        marker, colour = ("D", _FRONT) if method in front.index else ("o", "#0072B2")
        face = "white" if point["elsewhere"] else colour
        axes.plot(point["seconds"], point["score"], marker, color=colour, markerfacecolor=face)
    elsewhere = "; † and hollow: on another machine" * bool(points["elsewhere"].any())
    axes.set(xscale="log", title=title, ylabel="Elo rating")
    axes.set_xlabel(f"CPU seconds per fit, geometric mean{elsewhere}")
    axes.margins(0.12, 0.07)
    narrow = points["seconds"].max() < 3 * points["seconds"].min()
    axes.xaxis.set_major_locator(LogLocator(subs="all" if narrow else (1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside lower left")
    names = [
        _short(str(name)) + " †" * bool(marked) for name, marked in points["elsewhere"].items()
    ]
    corners = np.asarray(steps.get_path().vertices)
    name_points(figure, names, points[["seconds", "score"]].to_numpy(float), corners)
    return figure


def critical_differences(test: Friedman, metric: str, n_datasets: int) -> Figure:
    """Demšar's diagram: the methods on the scale of ranks, with a bar under each clique."""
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
    return figure


def _best_first(scores: pd.Series, metric: MetricColumn) -> list[str]:
    return list(with_ties(-sign(metric) * scores).sort_values(kind="stable").index)


def _axis_label(metric: MetricColumn) -> str:
    return metric.name.upper() + " (%)" * metric.percent


def _short(name: str, longest: int = 40) -> str:
    """On one line. The end stays, since that is where the variants of a method differ."""
    name = " ".join(name.split())
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"
