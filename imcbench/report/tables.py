"""The score table of each cell, and the overall rankings."""

from collections.abc import Iterator, Mapping

import pandas as pd

from imcbench.report.entries import CASE
from imcbench.report.ranking import rankings
from imcbench.report.runs_file import shown
from imcbench.report.styles import Plain

MARKS = {
    "tuned": "the method's constants were chosen by its scores on this dataset",
    "filled": "the method cannot take these gaps, so they were filled with column means",
    "fewer clusters": "a run found fewer clusters than were asked for",
    "external": "the labels came from outside, through `imcbench score`",
}
_STABILITY = (
    "These data have no labels. Each score is the agreement of a method's clusters under masking "
    "with its own clusters without it, so it measures stability, not truth. Rate 0 is not ranked."
)


def sections(runs: pd.DataFrame, style: Plain) -> Iterator[str]:
    """Per preset, the rankings and then the cells. Scores against labels stand apart."""
    runs = runs.assign(
        stability=runs["truth"] == "own clusters",
        **{"fewer clusters": runs["clusters_found"] < runs["n_clusters"]},
    )
    for (preset, stability), part in runs.groupby(["preset", "stability"]):
        yield style.heading(f"Preset {preset}" + (": stability" if stability else ""), 2)
        if stability:
            yield _STABILITY
        metrics = shown(part)
        for (dataset, masking, rate), cell in part.groupby(CASE):
            yield style.heading(f"{dataset}, masking {masking}, rate {rate:g} ({preset})", 3)
            yield from _missing(cell)
            yield _scores(cell, metrics, style)
        yield from _rankings(part[part["rate"] > 0] if stability else part, metrics, style)


def _rankings(runs: pd.DataFrame, metrics: Mapping[str, bool], style: Plain) -> Iterator[str]:
    found = rankings(runs, metrics)
    if not found:
        yield "There is no overall ranking: no cell is common to these methods."
    for ranking in found:
        who = (
            "Overall ranking" if ranking.everyone else "Ranking of the methods that ran everywhere"
        )
        yield style.heading(f"{who} ({runs['preset'].iloc[0]})", 3)
        cells = f"{ranking.n_cells} common cell{'s' * (ranking.n_cells > 1)}"
        yield f"Mean rank over {cells}; 1 is best."
        places = ranking.ranks.mean(axis=1).round(9).rank(method="min")
        rows = [
            [f"{places[method]:.0f}", style.text(method), *map("{:.2f}".format, ranks)]
            for method, *ranks in ranking.ranks.itertuples()
        ]
        names = [f"{style.text(name.upper())} rank" for name in ranking.ranks.columns]
        yield style.table(["Place", "Method", *names], rows, left=2)


def _missing(cell: pd.DataFrame) -> Iterator[str]:
    def shares(prefix: str) -> str:
        means = {of: cell[f"{prefix}_{of}"].mean() for of in ("samples", "views", "entries")}
        return ", ".join(f"{100 * share:.1f} % of {of}" for of, share in means.items())

    if cell["missing_entries"].any():
        native = cell["native_missing_entries"].any()
        own = f" The data came with gaps in {shares('native_missing')}." if native else ""
        yield f"Gaps are in {shares('missing')}.{own}"


def _scores(cell: pd.DataFrame, metrics: Mapping[str, bool], style: Plain) -> str:
    """One row per method, best first. A method that broke on any seed gets no mean."""
    by_method = dict(iter(cell.groupby("method")))
    broke = cell["method"][cell["status"].isin(["failed", "timeout"])]
    scored = cell[(cell["status"] == "ok") & ~cell["method"].isin(broke)].groupby("method")
    means, spreads = 100 * scored[list(metrics)].mean(), 100 * scored[list(metrics)].std()
    merits = means * [1 if higher else -1 for higher in metrics.values()]

    def score(method: str, name: str) -> str:
        if method not in means.index or pd.isna(means[name][method]):
            return "–"
        spread = spreads[name][method]
        text = f"{means[name][method]:.2f}" + ("" if pd.isna(spread) else f" ± {spread:.2f}")
        return style.best(text) if merits[name][method] >= merits[name].max() - 1e-9 else text

    leaders = list(merits.sort_values(list(metrics), ascending=False, kind="stable").index)
    rows = []
    for method in map(str, leaders + [m for m in by_method if m not in leaders]):
        runs = by_method[method]
        ok = runs[runs["status"] == "ok"]
        times = [_seconds(ok[name].mean()) for name in ("seconds", "cpu_seconds")]
        scores = [score(method, name) for name in metrics]
        rows.append([style.text(method), *scores, *times, str(len(ok)), _notes(runs)])
    names = [style.text(name.upper()) for name in metrics]
    return style.table(["Method", *names, "Time", "CPU", "Seeds", "Notes"], rows)


def _notes(runs: pd.DataFrame) -> str:
    counts = runs["status"][runs["status"] != "ok"].value_counts().sort_index()
    problems = [f"{status} {count}/{len(runs)}" for status, count in counts.items()]
    tried = runs[runs["status"] != "skipped"]
    return ", ".join(problems + [mark for mark in MARKS if tried[mark].any()])


def _seconds(seconds: float) -> str:
    if pd.isna(seconds):
        return "–"
    return f"{seconds:.{2 if seconds < 10 else 0}f} s"
