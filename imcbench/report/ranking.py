"""Ranks over cells that all the ranked methods have in common."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from imcbench.report.entries import CASE

_DRAW = [*CASE, "seed"]


@dataclass(frozen=True)
class Ranking:
    """Per method, its mean rank under each metric over `n_cells` cells, best method first."""

    ranks: pd.DataFrame
    n_cells: int
    everyone: bool


def rankings(runs: pd.DataFrame, metrics: Mapping[str, bool]) -> list[Ranking]:
    """All methods on their common cells and, if that loses cells, those that ran in every one."""
    tried = runs[runs["status"] != "skipped"]
    coverage = tried.groupby("method").size()
    everywhere = list(coverage.index[coverage == tried.groupby(_DRAW).ngroups])
    fields = [list(coverage.index)] + [everywhere] * (1 < len(everywhere) < len(coverage))
    found = [_rank(tried, methods, metrics, len(methods) == len(coverage)) for methods in fields]
    return [ranking for ranking in found if ranking]


def _rank(
    tried: pd.DataFrame, methods: list[str], metrics: Mapping[str, bool], everyone: bool
) -> Ranking | None:
    tried = tried[tried["method"].isin(methods)]
    common = tried[tried.groupby(_DRAW)["method"].transform("size") == len(methods)]
    ok = common["status"] == "ok"
    # A metric that some finished run lacks would rank methods on different cells.
    usable = {name: higher for name, higher in metrics.items() if common[name][ok].notna().all()}
    if common.empty or not usable:
        return None
    by = [common[name] for name in [*CASE, "method"]]
    broke = (~ok).groupby(by).any()
    ranks = pd.DataFrame()
    for name, higher in usable.items():
        cost = (common[name] * (-1 if higher else 1)).groupby(by).mean().round(12)
        in_cell = cost.mask(broke, np.inf).groupby(CASE).rank()
        ranks[name] = in_cell.groupby("method").mean()
    order = ranks.mean(axis=1).sort_values(kind="stable").index
    return Ranking(ranks.loc[order], common.groupby(CASE).ngroups, everyone)
