"""A clustering in words and small tables, for a terminal or a notebook."""

from typing import Any

import numpy as np
import pandas as pd

from imcbench.clustering.evidence.markers import in_words
from imcbench.clustering.findings import Findings
from imcbench.text import plain_table

_SURE = 0.8
_LISTED_COUNTS, _LISTED_COVARIATES, _LISTED_SAMPLES = 8, 10, 30


def summary(result: Findings) -> str:
    parts = ["\n".join(result.preparation), _wild(result), headline(result), _counts(result)]
    if result.n_clusters > 1:
        parts += [_tree(result), _views(result), _methods(result)]
        parts += [*_clusters(result), *_covariates(result)]
    return "\n\n".join(filter(None, parts))


def describe_confidence(table: pd.DataFrame) -> str:
    return f"Samples with a confidence under {_SURE}: {(table.confidence < _SURE).sum():,}."


def headline(result: Findings) -> str:
    names = list(result.labels_by_method)
    who = names[0] if len(names) == 1 else f"The consensus of {', '.join(names)}"
    start = f"{who} put {len(result.labels):,} samples in"
    if result.n_clusters == 1:
        return f"{start} one group."
    chosen = f", a number chosen by {result.chosen_by}" if result.chosen_by else ""
    lines = [
        f"{start} {result.n_clusters} clusters{chosen}.",
        f"Stability under subsampling (ARI): {result.stability}.",
    ]
    if result.stability.shuffled:
        lines.append(f"Valley between the clusters: {result.stability.describe_separation()}.")
    return "\n".join([*lines, describe_confidence(result.table())])


def _wild(result: Findings) -> str:
    wild = result.wild_samples()
    if wild.empty:
        return ""
    title = "Samples that get no confident cluster"
    if len(wild) > _LISTED_SAMPLES:
        title += f" (the first {_LISTED_SAMPLES} of {len(wild):,} rows)"
    return _table(title, wild.head(_LISTED_SAMPLES), left=3)


def _counts(result: Findings) -> str:
    counts = result.counts()
    if len(counts) == 1:
        return ""
    listed = counts.sort_values(["chosen", "evidence"], ascending=False).head(_LISTED_COUNTS)
    listed = listed.sort_values("clusters")
    marks = listed.chosen.map({True: "chosen", False: ""}).mask(listed.runner_up, "runner-up")
    marks = marks.mask(listed.near_tie, marks.where(marks == "", marks + ", ") + "near tie")
    title = "Evidence for each number of clusters"
    if len(listed) < len(counts):
        title += f" (the best {len(listed)} of {len(counts)})"
    return _table(title, listed[["clusters", "evidence"]].assign(**{"": marks}), left=0)


def _tree(result: Findings) -> str:
    tree = result.tree()
    if tree.depth.max() < 2:
        return ""
    lines = ["The clusters as a tree:"]
    for row in tree[1:].to_dict("records"):
        line = f"{'  ' * row['depth']}{row['kind']} {row['group']}: {row['samples']:,} samples"
        if pd.notna(row["near_tie"]):
            line += f", in the near tie of {row['near_tie']} clusters"
        if row["kind"] == "subgroup":
            verdict = "confirmed" if row["confirmed"] else "not confirmed"
            line += f"; {verdict} (separation {row['separation']:.1f})"
        lines.append(line)
    return "\n".join(lines)


def _views(result: Findings) -> str:
    title = "How well each view alone, and the others, tell the clusters (0 is chance, 1 perfect)"
    return _table(title, result.contributions().dropna(axis=1, how="all"))


def _methods(result: Findings) -> str:
    agreement = result.agreement()
    return _table("Agreement (ARI)", agreement.reset_index()) if len(agreement) > 1 else ""


def _clusters(result: Findings) -> list[str]:
    found, samples, parts = result.traits().to_dict("records"), result.table(), []
    for cluster in range(result.n_clusters):
        members = samples.stability[samples.cluster.isin([cluster])]
        tested = f", stability {members.mean():.2f}" if result.stability.shuffled else ""
        traits = [f"  {in_words(t)}" for t in found if t["cluster"] == cluster]
        traits = traits or ["  no marker is confirmed"]
        parts.append("\n".join([f"Cluster {cluster}: {len(members):,} samples{tested}", *traits]))
    return parts


def _covariates(result: Findings) -> list[str]:
    if result.covariates is None:
        return []
    parts, table = ["\n".join(result.covariates.notes)], result.associations()
    if len(table):
        title = "Covariates against the clusters (the effect is from 0 to 1)"
        if len(table) > _LISTED_COVARIATES:
            title += f", the strongest {_LISTED_COVARIATES} of {len(table):,}"
        listed = table[["covariate", "n", "test", "effect", "p", "fdr"]].head(_LISTED_COVARIATES)
        parts.append(_table(title, listed))
    return [*parts, *result.covariates.survival_lines(result.labels)]


def _table(title: str, table: pd.DataFrame, left: int = 1) -> str:
    rows = (list(map(shown, row, table.columns)) for row in table.itertuples(index=False))
    return f"{title}:\n{plain_table(list(table), rows, left)}"


def shown(value: Any, column: str = "") -> str:
    """A value of a table, as text."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if column in ("p", "fdr"):
        return f"{value:.2g}" if value > 1e-300 else "< 1e-300"
    if isinstance(value, int | np.integer) or 1000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    in_own_units = column in ("mean", "mean_of_others", "median time")
    return format(value, ".4g" if in_own_units else ".3f" if column == "evidence" else ".2f")
