"""The rankings, and what the tests say of their differences."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from imcbench.benchmark.report import figures, marks, significance
from imcbench.benchmark.report.blocks import (
    Aside,
    Block,
    Heading,
    Notes,
    Number,
    Picture,
    Table,
    number,
)
from imcbench.benchmark.report.protocol import PRESETS
from imcbench.benchmark.report.ranking import Ranking, is_excused
from imcbench.benchmark.report.ratings import MIN_DATASETS_FOR_INTERVAL
from imcbench.benchmark.report.score_blocks import lower_is_better, score, seconds
from imcbench.benchmark.report.scores import CELL, sign
from imcbench.benchmark.report.sections import Section
from imcbench.benchmark.report.significance import ALPHA, MIN_DATASETS
from imcbench.benchmark.results.schema import CASE, MetricColumn
from imcbench.plugin import registry
from imcbench.plugin.records import Method, Suite
from imcbench.text import counted, file_name

_MEANS_SHOWN = 2  # of the first metrics
_UNEQUAL_CELLS = "A method that did not run in the same cells as the others has no mean scores."
_TIERS = (
    "The datasets cannot tell the methods of a tier from its first, which beats the next tier's."
)
_TUNED_ON = "Tuned on counts the datasets whose scores chose a method's constants or setting."


def rankings_and_tests(section: Section, focus: str | None, tested: bool = True) -> Iterator[Block]:
    """Each ranking and, if `tested`, which differences are real. Only the overall one is drawn."""
    if not section.rankings and section.runs["method"][~is_excused(section.runs)].nunique() > 1:
        yield "There is no overall ranking: no two methods have a ranked score in the same cell."
    for ranking in section.rankings:
        yield Heading(f"{title(ranking)} ({section.preset})", 3)
        yield from ranking_with_remarks(ranking, section.preset)
        name = file_name(section.label)
        blocks = [*_time_picture(ranking, name), *(tests(ranking, name, focus) if tested else ())]
        yield from (block for block in blocks if not (ranking.scope and isinstance(block, Picture)))


def ranking_with_remarks(ranking: Ranking, preset: str = "") -> Iterator[Block]:
    yield " ".join([description(ranking), *_better_ranking(ranking, preset)])
    yield ranking_table(ranking)
    remarks = [_UNEQUAL_CELLS] * (len(ranking.common_cells().methods) < len(ranking.methods))
    remarks += [_TIERS] * bool(ranking.tiers.notna().any())
    remarks += [_TUNED_ON] * bool(ranking.methods["tuned_on"].any())
    remarks += marks.tuning_remarks(ranking.runs) + marks.timing_remarks(ranking.runs)
    remarks += marks.caveat_remarks(ranking.runs)
    if remarks:
        yield " ".join(remarks)
    for where, methods in ranking.gaps.items():
        yield f"{', '.join(methods)} {'have' if methods[1:] else 'has'} no run on {where}."
    for reason, datasets in ranking.left_out.items():
        yield f"{', '.join(datasets)} {'are' if datasets[1:] else 'is'} left out: {reason}."


def _better_ranking(ranking: Ranking, preset: str) -> Iterator[str]:
    """Where to look, if this one lacks equal tuning or has few datasets."""
    tuned = [s.name for s in registry.records(Suite).values() if s.runs and s.preset == "tuned"]
    where = f"leaderboard {' or '.join(tuned)}"
    if preset == "fast":
        yield f"{PRESETS['fast']} For equal tuning, see {where if tuned else 'preset tuned'}."
    elif tuned and preset == "tuned" and not ranking.scope and ranking.tiers.isna().all():
        yield f"For a ranking on many datasets, see {where}."


def title(ranking: Ranking) -> str:
    return f"Ranking on the {ranking.scope}" if ranking.scope else "Overall ranking"


def extent(runs: pd.DataFrame) -> str:
    cells = counted(runs.groupby(CASE).ngroups, "cell")
    return f"{counted(runs['dataset'].nunique(), 'dataset')}, in {cells}"


def seeds_per_cell(runs: pd.DataFrame) -> str:
    seeds = runs.groupby(CELL).size()
    fewer = f"{seeds.min()} to " * bool(seeds.min() < seeds.max())
    return fewer + counted(int(seeds.max()), "seed")


def description(ranking: Ranking) -> str:
    metrics = ", ".join(metric.name.upper() for metric in ranking.metrics)
    sentences = [f"Elo ratings by {metrics} over {extent(ranking.runs)}."]
    if ranking.flawed:
        sentences.append(f"It leaves out {', '.join(ranking.flawed)}.")
    if ranking.intervals["low"].isna().any():
        sentences.append(f"An interval needs {MIN_DATASETS_FOR_INTERVAL} datasets.")
    if not ranking.is_connected():
        sentences.append("Some groups of methods never met, so their ratings cannot be compared.")
    return " ".join(sentences)


def ranking_table(ranking: Ranking) -> Table:
    methods, n_datasets = ranking.methods, len(ranking.games)

    def of_all(count: int) -> Number:
        return Number(f"{count} of {n_datasets}", count)

    places = methods["rating"].rank(method="min", ascending=False)
    columns: dict[str, Any] = {
        "Place": [number(place, ".0f") for place in places],
        "Method": methods.index,
        "Elo": [number(rating, ".0f") for rating in methods["rating"]],
    }
    if ranking.intervals["low"].notna().any():
        columns["95 % interval"] = [_interval(*ends) for ends in ranking.intervals.to_numpy()]
        columns["Tier"] = [number(tier, ".0f") for tier in ranking.tiers]
    columns["Datasets"] = map(of_all, methods["datasets"])
    columns["Win rate"] = [number(100 * rate, ".0f", " %") for rate in methods["win_rate"]]
    common = ranking.common_cells()
    for metric in ranking.metrics[:_MEANS_SHOWN]:
        means = common.dataset_means(metric).mean(skipna=False).reindex(methods.index)
        columns[metric.name.upper()] = [score(metric, mean, decimals=1) for mean in means]
    timed_on = methods["elsewhere"], methods["on_gpu"]
    columns["Typical time"] = map(seconds, methods["cpu_seconds"], *timed_on)
    if n_datasets > 1:
        columns["Slowest"] = map(seconds, methods["slowest"], *timed_on)
    known = {name: record.year for name, record in registry.described(Method).items()}
    bases = ranking.runs.groupby("method")["base_method"].first()
    if any(years := [known.get(bases[name]) for name in methods.index]):
        columns["Year"] = [number(year or math.nan, ".0f") for year in years]
    if methods["tuned_on"].any():
        columns["Tuned on"] = map(of_all, methods["tuned_on"])
    if caveats := marks.caveats(ranking.runs):
        numbered = enumerate(caveats.items(), 1)
        notes = {name: {str(i): text} for i, (text, names) in numbered for name in names}
        columns["Note"] = [Notes(notes.get(name, {})) for name in methods.index]
    if len(submitted := ranking.runs[ranking.runs["submitted"]]):
        authors = submitted.groupby("method")["run_by"].first()
        columns["Run by"] = authors.reindex(methods.index, fill_value="")
    rows = list(zip(*columns.values(), strict=True))
    lowest_first = ["Place", "Tier", "Typical time", "Slowest", *lower_is_better(ranking.metrics)]
    return Table(list(columns), rows, left=2, lowest_first=lowest_first)


def _interval(low: float, high: float) -> Number:
    text = "–" if math.isnan(low) else f"{number(low, '.0f')} to {number(high, '.0f')}"
    return Number(text, number(low, ".0f").value)


def _focused(ranking: Ranking, focus: str | None) -> str | None:
    """The method asked for or, among borrowed runs, the best of the user's own."""
    borrowed = ranking.methods["borrowed"]
    if focus:
        return focus if focus in borrowed.index else None
    return borrowed.index[~borrowed][0] if borrowed.any() and not borrowed.all() else None


def _time_picture(ranking: Ranking, name: str) -> Iterator[Picture]:
    points = ranking.methods[["rating", "cpu_seconds", "elsewhere", "on_gpu"]].dropna()
    if len(points) > 1:
        draw = partial(figures.against_time, points, f"Ratings over {extent(ranking.runs)}")
        yield Picture(f"time-{name}", "Rating against time, with the Pareto front", draw)


def tests(ranking: Ranking, name: str, focus: str | None) -> Iterator[Block]:
    """By the first metric that every finished run has, among methods with the same cells."""
    focused = _focused(ranking, focus)
    common = ranking.common_cells(focused)
    finished = common.runs[common.runs["status"] == "ok"]
    metrics = [metric for metric in ranking.metrics if finished[metric.name].notna().all()]
    if len(common.methods) < 2 or finished.empty or not metrics:
        return
    if len(common.methods) < len(ranking.methods):
        yield (
            f"The tests are on {extent(common.runs)}, among the {len(common.methods)} methods "
            "that ran in all of those."
        )
    means = common.dataset_means(metrics[0])
    yield from _friedman(means, metrics[0], name)
    yield from _wilcoxon(means, metrics[0], focused)


def _friedman(means: pd.DataFrame, metric: MetricColumn, name: str) -> Iterator[Block]:
    n_datasets, n_methods = means.shape
    if n_methods < 3:
        return
    if n_datasets < MIN_DATASETS:
        there = "is 1" if n_datasets == 1 else f"are {n_datasets}"
        yield f"Friedman's test needs {MIN_DATASETS} datasets; there {there}."
        return
    test = significance.friedman(means * sign(metric))
    verdict = (
        f"The methods differ. Nemenyi's test tells two apart if their mean ranks differ by "
        f"{test.critical_difference:.2f} or more."
        if test.p < ALPHA
        else "It shows no difference between the methods."
    )
    yield (
        f"Friedman's test on each dataset's mean {metric.name.upper()}: χ²({n_methods - 1}) = "
        f"{number(test.statistic, '.1f')}, p = {test.p:.2g}. {verdict}"
    )
    ranks = ", ".join(f"{method} {number(rank)}" for method, rank in test.ranks.items())
    yield Aside(f"Its mean ranks, where 1 is best: {ranks}.")
    draw = partial(figures.critical_differences, test, metric.name.upper(), n_datasets)
    yield Picture(f"ranks-{name}", "Critical-difference diagram", draw)


def _wilcoxon(means: pd.DataFrame, metric: MetricColumn, focused: str | None) -> Iterator[Block]:
    n_datasets, n_methods = means.shape
    if (least := significance.least_p(n_datasets, n_methods - 1)) >= ALPHA:
        yield (
            f"There are too few datasets to tell one method from the rest: with {n_datasets}, and "
            f"{counted(n_methods - 1, 'rival')}, no corrected Wilcoxon p can be below {least:.3g}."
        )
        if not focused:
            return
    method = focused or means.columns[0]
    why = "" if focused else " It was chosen for leading these same runs, which flatters it."
    yield (
        f"{method} against each rival, by Wilcoxon's two-sided signed-rank test on "
        f"each dataset's mean {metric.name.upper()}, with Holm's correction.{why}"
    )
    rows: list[Any] = []
    tests = significance.paired_tests(means * sign(metric), method)
    for rival, test in tests.iterrows():
        direction = "better" if test["side"] > 0 else "worse"
        verdict = direction if test["holm"] < ALPHA else "cannot tell"
        counts = [number(test[name], ".0f") for name in ("wins", "losses")]
        p_values = [Number(f"{test[name]:.2g}", test[name]) for name in ("p", "holm")]
        rows.append([rival, *counts, score(metric, test["lead"], "+"), *p_values, verdict])
    yield Table(["Rival", "Datasets won", "Lost", "Mean lead", "p", "Corrected p", "Verdict"], rows)
