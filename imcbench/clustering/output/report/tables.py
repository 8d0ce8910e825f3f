"""The report's tables, as text."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from imcbench.clustering.covariates.hazards import ratio
from imcbench.clustering.covariates.survival import medians
from imcbench.clustering.evidence.markers import strongest
from imcbench.clustering.output.report.wording import number, p_is, p_value, percent
from imcbench.clustering.output.summary import shown
from imcbench.data.views import Array
from imcbench.text import counted

_MAX_CATEGORIES = 12  # more may well be the IDs of patients, and tell a reader little
_CLUSTERS_PER_TABLE = 6  # fit on a printed page
_MARKERS_PER_CLUSTER = 6
_MIN_VALUES = 5  # for quartiles. Those of fewer give single samples' values away


class Table(NamedTuple):
    """A row of one cell is a heading for the rows below it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def plain(frame: pd.DataFrame) -> Table:
    rows = [list(map(shown, row, frame.columns)) for row in frame.itertuples(index=False)]
    return Table([str(name).replace("_", " ") for name in frame.columns], rows)


def clusters(samples: pd.DataFrame, sure: float) -> Table:
    rows = [
        [
            str(cluster),
            f"{len(own):,}",
            percent(own["stability"].mean()),
            f"{(own['confidence'] < sure).sum():,}",
        ]
        for cluster, own in samples.groupby("cluster")
    ]
    return Table(["cluster", "samples", "kept their cluster", f"under {sure:.0%} certain"], rows)


def tree(groups: pd.DataFrame, parent: str | None = None) -> list[tuple[str, list[Any]]]:
    """Each group in words, with those within it."""
    inside = groups["parent"].isna() if parent is None else groups["parent"] == parent
    return [(_group(row), tree(groups, row["group"])) for row in groups[inside].to_dict("records")]


def _group(row: Mapping[Any, Any]) -> str:
    if row["kind"] == "cohort":
        return f"All {row['samples']:,} samples"
    kind = "Clusters" if row["kind"] == "family" else row["kind"].capitalize()
    facts = [counted(row["samples"], "sample")]
    if row["kind"] == "subgroup":
        facts.append("distinct" if row["confirmed"] else "not confirmed")
    if pd.notna(row["near_tie"]):
        facts.append(f"one group in a division into {row['near_tie']}")
    return f"{kind} {row['group']}: {'; '.join(facts)}"


def markers(table: pd.DataFrame) -> Table:
    """Of two clusters, the second would only mirror the first."""

    def cells(row: Mapping[Any, Any]) -> list[str]:
        means = map(percent if row["binary"] else number, (row["mean"], row["mean_of_others"]))
        return [f"{row['feature']} ({row['view']})", *means, p_value(row["fdr"])]

    if table["cluster"].max() == 1:
        first = strongest(table[table["cluster"] == 0], 2 * _MARKERS_PER_CLUSTER)
        header = ["measurement", "cluster 0", "cluster 1", "adjusted p"]
        return Table(header, list(map(cells, first.to_dict("records"))))
    rows = []
    for cluster, own in strongest(table, _MARKERS_PER_CLUSTER).groupby("cluster"):
        rows += [[f"Cluster {cluster}"], *map(cells, own.to_dict("records"))]
    return Table(["measurement", "in the cluster", "in the others", "adjusted p"], rows)


def covariates(
    table: pd.DataFrame,
    tests: pd.DataFrame,
    labels: Array,
    clustered_too: Mapping[str, str],
    hidden: Collection[str],
) -> list[Table]:
    """The tested covariates by cluster, a few clusters to a table. No category is `hidden`."""
    n_clusters, rows = labels.max() + 1, []
    for test in tests.dropna(subset="p").to_dict("records"):
        name = test["covariate"]
        also = f"; also clustered, in {clustered_too[name]}" if name in clustered_too else ""
        rows.append([f"{name} ({test['n']:,} samples; adjusted {p_is(test['fdr'])}{also})"])
        rows += _by_cluster(table[name], labels, hidden)
    header = ["", *(f"cluster {cluster}" for cluster in range(n_clusters))]

    n_tables = math.ceil(n_clusters / _CLUSTERS_PER_TABLE)
    each = math.ceil(n_clusters / n_tables)

    def part(row: list[str], start: int) -> list[str]:
        return [row[0], *row[1 + start : 1 + start + each]]

    starts = range(0, n_clusters if rows else 0, each)
    return [Table(part(header, start), [part(row, start) for row in rows]) for start in starts]


def _by_cluster(column: pd.Series, labels: Array, hidden: Collection[str]) -> Iterator[list[str]]:
    members = [column[labels == cluster].dropna() for cluster in range(labels.max() + 1)]
    if column.dtype != "category":
        middles, halves = zip(*map(_quartiles, members), strict=True)
        yield from (["median", *middles], ["middle half", *halves])
        return
    levels = column.cat.remove_unused_categories().cat.categories
    if len(levels) > _MAX_CATEGORIES or any(level in hidden for level in levels):
        yield [f"{len(levels)} categories", *[""] * len(members)]
        return
    for level in levels:
        counts = ((int((own == level).sum()), len(own)) for own in members)
        cells = (f"{count:,} ({count / size:.0%})" if size else "–" for count, size in counts)
        yield [level if isinstance(level, str) else f"{level:.15g}", *cells]


def _quartiles(values: pd.Series) -> tuple[str, str]:
    if len(values) < _MIN_VALUES:
        return f"too few ({len(values)})", "–"
    median, low, high = map(number, values.quantile([0.5, 0.25, 0.75]))
    return median, f"{low} to {high}"


def survival(curves: pd.DataFrame) -> Table:
    rows, halves = [], medians(curves).to_dict("index")
    for cluster, curve in curves.groupby("cluster"):
        half = halves[cluster]
        median = "too few left to tell" if half["reached"] else "not reached"
        if not np.isnan(half["median"]):
            upper = "not reached" if np.isnan(half["upper"]) else number(half["upper"])
            median = f"{number(half['median'])} ({number(half['lower'])} to {upper})"
        counts = curve["at_risk"].iloc[0], curve["events"].sum()
        rows.append([str(cluster), *(f"{count:,}" for count in counts), median])
    return Table(["cluster", "samples", "events", "median time (95% interval)"], rows)


def hazards(table: pd.DataFrame, adjust: Sequence[str]) -> Table:
    rows = []
    for adjusted, model in table.groupby("adjusted"):
        kind = f"Adjusted for {', '.join(adjust)}" if adjusted else "Unadjusted"
        rough = "; rough, with so few events" * bool(model["few_events"].any())
        counts = f"{model['events'].sum():,} events in {model['samples'].sum():,} samples"
        rows.append([f"{kind} ({counts}{rough})"])
        for row in model.to_dict("records"):
            rows.append([str(row["cluster"]), _hazard(row), p_value(row["p"])])
    return Table(["cluster", "hazard ratio (95% interval)", "p"], rows)


def _hazard(row: Mapping[Any, Any]) -> str:
    if row["reference"]:
        return "1 (the reference)"
    if np.isnan(row["hazard_ratio"]):
        return "cannot be estimated" if row["events"] else "no events"
    return f"{ratio(row['hazard_ratio'])} ({ratio(row['lower'])} to {ratio(row['upper'])})"
