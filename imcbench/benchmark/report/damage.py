"""What each kind of damage costs each method."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from imcbench.benchmark.report.blocks import Block, Heading, Number, Row, Table
from imcbench.benchmark.report.score_blocks import score
from imcbench.benchmark.report.scores import TIE, complete_means, sign
from imcbench.benchmark.report.sections import Section
from imcbench.plugin import registry
from imcbench.plugin.records import Method

_NOT_ABOVE_FLOOR = "↓"


def losses_by_masking(section: Section) -> Iterator[Block]:
    """Where a section has several maskings, and rate 0 to set them against.

    It takes the datasets that have every case, so that the columns compare.
    """
    if section.stability or not section.ranked or section.runs["masking"].nunique() < 2:
        return
    metric = section.ranked[0]
    cells = section.means[[metric.name]].dropna().reset_index()
    cells.loc[cells["rate"] == 0, "masking"] = ""  # undamaged, whatever the masking
    by_case = cells.pivot_table(metric.name, ["method", "dataset"], ["rate", "masking"])
    cases: list[Any] = list(by_case.columns)  # each is a rate and a masking
    if len({masking for _, masking in cases}) < 3 or cases[0][0] != 0:
        return
    datasets = by_case.dropna().index.unique("dataset")
    everywhere = pd.MultiIndex.from_product([section.methods, datasets], names=by_case.index.names)
    means = complete_means(by_case.reindex(everywhere), ["method"]).dropna(how="all")
    if means.empty:
        return
    floors = [m.name for m in registry.described(Method).values() if m.floor]
    floor = next((name for name in floors if name in means.index), None)

    def loss(method: str, case: tuple[float, str]) -> Number:
        own = means[case][method]
        change = score(metric, own - means[cases[0]][method], "+", decimals=1)
        if floor not in (None, method) and (own - means[case][floor]) * sign(metric) <= TIE:
            return change._replace(text=f"{change.text} {_NOT_ABOVE_FLOOR}")
        return change

    rows: list[Row] = [
        [m, score(metric, means[cases[0]][m], decimals=1), *(loss(m, case) for case in cases[1:])]
        for m in section.methods
        if m in means.index
    ]
    yield Heading(f"The cost of each masking ({section.preset})", 3)
    yield (
        f"Mean {metric.name.upper()} at rate 0, and its change under each masking, over "
        f"{', '.join(datasets)}. A mean that lacks one of these is left out."
        + f" {_NOT_ABOVE_FLOOR}: it does not beat {floor} under that masking."
        * bool(floor)
    )
    yield Table(["Method", "Rate 0", *(f"{name} {rate:g}" for rate, name in cases[1:])], rows)
