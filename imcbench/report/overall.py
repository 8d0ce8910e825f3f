"""The overall rankings, and what the tests say of their differences."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from imcbench.report import figures, significance
from imcbench.report.parts import Part
from imcbench.report.ranking import Ranking
from imcbench.report.significance import ALPHA, MIN_DATASETS
from imcbench.report.styles import Plain
from imcbench.report.tables import number, seconds


def overall(part: Part, style: Plain, focus: str | None = None) -> Iterator[str]:
    """Each ranking. The one of a scope with the most cells also gets the tests and figures."""
    if not part.rankings and part.runs["method"][part.runs["status"] != "skipped"].nunique() > 1:
        yield style.paragraph("There is no overall ranking: no cell is common to these methods.")
    for ranking in part.rankings:
        yield style.heading(f"{title(ranking)} ({part.preset})", 3)
        yield style.paragraph(f"Mean rank over {extent(ranking)}; 1 is best.")
        yield style.table(*ranking_table(ranking, style), left=2)
        if ranking is tested(part, ranking.scope, focus):
            name = f"{ranking.scope.partition(',')[0]} {part.preset}"
            yield _time_figure(ranking, name, style)
            yield from _friedman(ranking, name, style)
            yield from _paired(ranking, _chosen(ranking, focus), style)


def title(ranking: Ranking) -> str:
    who = "Overall ranking" if ranking.everyone else "Ranking of the methods that ran everywhere"
    return f"{who}: {ranking.scope}" if ranking.scope else who


def extent(ranking: Ranking) -> str:
    cells = _counted(ranking.n_cells, "common cell")
    return f"{_counted(ranking.runs['dataset'].nunique(), 'dataset')}, in {cells}"


def ranking_table(ranking: Ranking, style: Plain) -> tuple[list[str], list[list[str]]]:
    means = ranking.ranks.mean(axis=1).round(9)
    by_dataset = ranking.ranks_by_dataset
    columns = {
        "Place": means.rank(method="min").map("{:.0f}".format),
        "Method": means.index.map(style.text),
        "Mean rank": means.map(number),
    }
    if len(by_dataset) > 1:
        ends = significance.intervals(by_dataset).map(number)
        columns["95 % interval"] = ends["low"] + " to " + ends["high"]
    columns["Win rate"] = ranking.win_rates.map(lambda rate: f"{number(100 * rate, '.0f')} %")
    columns |= {f"{m.upper()} rank": ranking.ranks[m].map(number) for m in ranking.metrics}
    times = list(map(seconds, ranking.cpu_seconds, ranking.borrowed))
    rows = [list(row) for row in zip(*columns.values(), times, strict=True)]
    return [*map(style.text, columns), "CPU"], rows


def tested(part: Part, scope: str, focus: str | None) -> Ranking:
    """The ranking with the most cells, of those that have the chosen method."""
    widest_first = [ranking for ranking in part.rankings[::-1] if ranking.scope == scope]
    return next((r for r in widest_first if _chosen(r, focus)), widest_first[0])


def _chosen(ranking: Ranking, focus: str | None) -> str | None:
    """The method asked for or, among borrowed runs, the best of the user's own."""
    if focus:
        return focus if focus in ranking.ranks.index else None
    own = ranking.ranks.index[~ranking.borrowed]
    return own[0] if ranking.borrowed.any() and len(own) else None


def _friedman(ranking: Ranking, name: str, style: Plain) -> Iterator[str]:
    merits, metric = ranking.merits_by_dataset, ranking.metric.upper()
    n_datasets, n_methods = merits.shape
    if n_methods < 3:
        return
    if n_datasets < MIN_DATASETS:
        yield style.paragraph(
            f"There are too few datasets for Friedman's test: {n_datasets}, of {MIN_DATASETS}."
        )
        return
    test = significance.friedman(merits)
    verdict = (
        f"The methods differ. Nemenyi's test tells two apart if their mean ranks differ by "
        f"{test.critical_difference:.2f} or more."
        if test.p < ALPHA
        else "It shows no difference between the methods."
    )
    yield style.paragraph(
        f"Friedman's test on each dataset's mean {style.text(metric)}: χ²({n_methods - 1}) = "
        f"{number(test.statistic, '.1f')}, p = {test.p:.2g}. {verdict}"
    )
    draw = partial(figures.critical_differences, test, metric, n_datasets)
    yield style.figure(f"ranks {name}", "Critical-difference diagram", draw)


def _paired(ranking: Ranking, chosen: str | None, style: Plain) -> Iterator[str]:
    merits, method = ranking.merits_by_dataset, chosen or ranking.ranks.index[0]
    n_datasets, n_rivals = len(merits), len(merits.columns) - 1
    least = significance.least_p(n_datasets, n_rivals)
    if least >= ALPHA:
        yield style.paragraph(
            f"There are too few datasets to tell one method from the rest: with {n_datasets}, and "
            f"{_counted(n_rivals, 'rival')}, no corrected Wilcoxon p can be below {least:.3g}."
        )
        if not chosen:
            return
    why = "" if chosen else " It was chosen for leading these same runs, which flatters it."
    yield style.paragraph(
        f"{style.text(method)} against each rival, by Wilcoxon's two-sided signed-rank test on "
        f"each dataset's mean {style.text(ranking.metric.upper())}, with Holm's correction.{why}"
    )
    rows = []
    for rival, test in significance.paired_tests(merits, method).iterrows():
        direction = "better" if test["side"] > 0 else "worse"
        verdict = direction if test["holm"] < ALPHA else "cannot tell"
        counts = [f"{test[name]:.0f}" for name in ("wins", "losses")]
        numbers = [number(100 * test["lead"], "+.2f"), *(f"{test[p]:.2g}" for p in ("p", "holm"))]
        rows.append([style.text(str(rival)), *counts, *numbers, verdict])
    header = ["Rival", "Wins", "Losses", "Mean lead", "p", "Corrected p", "Verdict"]
    yield style.table(header, rows)


def _time_figure(ranking: Ranking, name: str, style: Plain) -> str:
    """A method that broke has no mean, and is left out."""
    higher, metric = ranking.metrics[ranking.metric], ranking.metric.upper()
    means = ranking.merits_by_dataset.mean().replace(-np.inf, np.nan) * (100 if higher else -100)
    points = pd.DataFrame(
        {"seconds": ranking.cpu_seconds, "score": means, "borrowed": ranking.borrowed}
    ).dropna()
    if len(points) < 2:
        return ""
    draw = partial(figures.against_time, points, metric, higher, f"Mean over {extent(ranking)}")
    return style.figure(f"time {name}", f"{metric} against time, with the Pareto front", draw)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
