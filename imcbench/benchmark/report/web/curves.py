"""A method's scores against the missing rate, as the coordinates of small SVG plots."""

from typing import NamedTuple

import pandas as pd
from matplotlib.ticker import MaxNLocator

from imcbench.benchmark.report.scores import scale
from imcbench.benchmark.report.sections import Section

LEFT, RIGHT, TOP, BOTTOM = 40, 228, 8, 128  # the axes in a picture of 240 × 150
_MAX_RATE_TICKS = 6


class Plot(NamedTuple):
    """`lines` has the points of `own`, `best` and `median`. A tick is a position and its text."""

    title: str
    lines: dict[str, list[tuple[float, float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


class Curves(NamedTuple):
    """A block that only the site shows."""

    metric: str
    plots: list[Plot]


def rate_curves(section: Section) -> dict[str, Curves]:
    """By method, a plot for each dataset and masking on which it has a score at several rates."""
    found: dict[str, Curves] = {}
    for metric in section.leading:
        scores = section.means[metric.name].dropna() * scale(metric)
        several_maskings = section.runs["masking"].nunique() > 1
        for (dataset, masking), cells in scores.groupby(["dataset", "masking"]):
            table = cells.droplevel(["dataset", "masking"]).unstack()
            best = table.max(axis=1) if metric.higher_is_better else table.min(axis=1)
            others = {"median": table.median(axis=1), "best": best}
            title = f"{dataset}, masking {masking}" if several_maskings else str(dataset)
            for method in table.columns[table.count() > 1]:
                plot = _plot(title, others | {"own": table[method].dropna()})
                found.setdefault(method, Curves(metric.name.upper(), [])).plots.append(plot)
    return found


def _plot(title: str, lines: dict[str, pd.Series]) -> Plot:
    rates, scores = list(lines["best"].index), [s for line in lines.values() for s in line]
    levels = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(scores) - 1e-3, max(scores) + 1e-3)

    def x(rate: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (rate - rates[0]) / (rates[-1] - rates[0]), 1)

    def y(score: float) -> float:
        return round(BOTTOM + (TOP - BOTTOM) * (score - levels[0]) / (levels[-1] - levels[0]), 1)

    return Plot(
        title,
        {name: list(zip(map(x, s.index), map(y, s), strict=True)) for name, s in lines.items()},
        [(x(rate), f"{rate:g}") for rate in rates[:: 1 + (len(rates) - 1) // _MAX_RATE_TICKS]],
        [(y(level), f"{level:g}") for level in levels],
    )
