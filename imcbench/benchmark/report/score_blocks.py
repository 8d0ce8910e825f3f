"""The scores of each cell, and those that papers report for it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from imcbench.benchmark.report.blocks import Block, Heading, Notes, Number, Row, Table, number
from imcbench.benchmark.report.marks import MARKS, time_marks
from imcbench.benchmark.report.scores import CELL, scale
from imcbench.benchmark.report.sections import UNSCORED, Section
from imcbench.benchmark.results.schema import BROKEN, MetricColumn

_NO_SCORE = Number("n/a", math.nan)
_PUBLISHED = (
    "The published figures are not ours, and are never ranked. Their authors drew other masks, "
    "and may have chosen settings or epochs by the true labels. Δ is ours minus theirs."
)


def score(metric: MetricColumn, value: float, sign: str = "", decimals: int = 2) -> Number:
    """A percentage with so many decimals, or else four significant digits."""
    return number(value * scale(metric), sign + (f".{decimals}f" if metric.percent else "#.4g"))


def seconds(value: float, elsewhere: bool, on_gpu: bool = False) -> Number:
    unit = " s" + time_marks(elsewhere, on_gpu)
    return number(value, ".2f" if value < 10 else ".0f", unit)


@lru_cache(maxsize=2)  # each format asks for them
def cell_scores(section: Section) -> dict[Any, list[Number]]:
    """Per cell, each metric's mean ± deviation; n/a if its runs finished but one has no score."""
    tables = section.means, section.spreads, section.places
    means, spreads, places = (table.to_dict("index") for table in tables)

    def mean_and_spread(cell: Any, metric: MetricColumn) -> Number:
        mean, spread = (score(metric, table[cell][metric.name]) for table in (means, spreads))
        if math.isnan(mean.value) and section.cells[cell]["ok"] == section.cells[cell]["runs"]:
            return _NO_SCORE
        place = places[cell].get(metric.name, math.nan)
        return mean._replace(place=place, spread="" if math.isnan(spread.value) else spread.text)

    return {cell: [mean_and_spread(cell, m) for m in section.metrics] for cell in section.cells}


def failure(counts: Mapping[str, int]) -> str:
    """What a compact table shows in place of a cell's score, if one of its runs broke."""
    return next((status for status in BROKEN if counts[status]), "")


@lru_cache(maxsize=2)
def score_table(section: Section) -> Table:
    """All the cells in one table."""
    unscored = section.runs[section.runs["status"] != "ok"]
    reasons = unscored.groupby([*CELL, "status"])["message"].first().to_dict()
    rows = []
    for cell, scores in cell_scores(section).items():
        (dataset, masking, rate, method), counts = cell, section.cells[cell]
        times = [seconds(counts[name], counts["elsewhere"]) for name in ("seconds", "cpu_seconds")]
        notes = {
            f"{status} {counts[status]}/{counts['runs']}": reasons[*cell, status]
            for status in UNSCORED
            if counts[status]
        }
        notes |= {name: mark.meaning for name, mark in MARKS.items() if counts[name]}
        names: Row = [method, dataset, masking, Number(f"{rate:g}", rate)]
        rows.append([*names, *scores, *times, number(counts["ok"], ".0f"), Notes(notes)])
    metrics = [metric.name.upper() for metric in section.metrics]
    header = ["Method", "Dataset", "Masking", "Rate", *metrics, "Time", "CPU", "Seeds", "Notes"]
    return Table(
        header, rows, 4, metrics, ["Rate", "Time", "CPU", *lower_is_better(section.metrics)]
    )


def lower_is_better(metrics: Sequence[MetricColumn]) -> list[str]:
    return [metric.name.upper() for metric in metrics if not metric.higher_is_better]


def tables_by_case(section: Section) -> Iterator[Block]:
    """A table for each dataset, masking and rate."""
    tables = score_table(section).split_by("Dataset", "Masking", "Rate")
    for (dataset, masking), runs in section.runs.groupby(["dataset", "masking"]):
        for rate, at_rate in runs.groupby("rate"):
            yield Heading(f"{dataset}, masking {masking}, rate {rate:g} ({section.preset})", 3)
            if remarks := [*_gaps(at_rate), *floor(runs)]:
                yield " ".join(remarks)
            yield tables[str(dataset), str(masking), f"{rate:g}"]


def beside_published(section: Section) -> Iterator[Block]:
    """Our means beside the papers'."""
    rows, sources = [], dict[str, int]()
    for cell, paper in sorted(section.published(), key=lambda found: found[0]):
        dataset, _, rate, method = cell
        row: list[str | Number] = [dataset, Number(f"{rate:g}", rate), method]
        for metric in section.metrics:
            ours, theirs = section.means[metric.name][cell], paper.scores.get(metric.name, math.nan)
            row.append(_NO_SCORE if math.isnan(ours) else score(metric, ours))
            row += score(metric, theirs), score(metric, ours - theirs, "+", decimals=1)
        rows.append([*row, number(sources.setdefault(paper.source, len(sources) + 1), ".0f")])
    if rows:
        names = [metric.name.upper() for metric in section.metrics]
        header = [text for name in names for text in (name, f"{name} published", "Δ")]
        yield Heading(f"Beside published scores ({section.preset})", 3)
        yield _PUBLISHED
        yield Table(["Dataset", "Rate", "Method", *header, "Source"], rows, left=3)
        yield "Sources: " + " ".join(f"({n}) {source}." for source, n in sources.items())


def _gaps(runs: pd.DataFrame) -> Iterator[str]:
    def shares(prefix: str) -> str:
        means = {of: runs[f"{prefix}_{of}"].mean() for of in ("samples", "views", "entries")}
        return ", ".join(f"{number(100 * share, '.1f')} % of {of}" for of, share in means.items())

    if runs["missing_entries"].any():
        native = runs["native_missing_entries"].any()
        own = f" The data came with gaps in {shares('native_missing')}." if native else ""
        yield f"Gaps are in {shares('missing')}.{own}"


def floor(runs: pd.DataFrame) -> Iterator[str]:
    if (share := runs["largest_class"].max()) > 0:
        yield f"One cluster for everyone has an accuracy of {number(100 * share)}."
