"""Scores against the missing rate, as the pictures that pages, the paper and the site show."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from imcbench.benchmark.report import figures
from imcbench.benchmark.report.blocks import Block, Heading, Picture, even_groups
from imcbench.benchmark.report.scores import scale
from imcbench.benchmark.report.sections import Section

_PANELS_PER_PICTURE = 16


def rate_panels(
    section: Section, names: Mapping[str, str] | None = None
) -> dict[str, pd.DataFrame]:
    """By title, the tables for `figures.against_rate`: each dataset and masking with a curve.

    `names` has what the titles call the datasets.
    """
    panels: dict[str, Any] = {}
    several_maskings = section.runs["masking"].nunique() > 1
    for metric in section.leading:
        columns = {"mean": section.means[metric.name], "spread": section.spreads[metric.name]}
        scores = pd.DataFrame(columns) * scale(metric)
        for (dataset, masking), cells in scores.groupby(["dataset", "masking"]):
            table = cells.droplevel(["dataset", "masking"]).unstack()
            means = pd.DataFrame(table["mean"]).dropna(axis=1, how="all")
            if (means.count() > 1).any():
                name = names[str(dataset)] if names else str(dataset)
                title = f"{name}, {masking}" if several_maskings else name
                panels[title] = table.loc[:, table.columns.isin(means.columns, level="method")]
    return panels


def rate_curves(
    section: Section, panels: Mapping[str, pd.DataFrame], order: Sequence[str], name: str
) -> Iterator[Block]:
    """Under a heading. The first few methods in `order` are named, and the others are grey."""
    for part, titles in enumerate(even_groups(list(panels), _PANELS_PER_PICTURE)):
        [metric] = section.leading
        caption = (
            f"Mean {metric.name.upper()} against the missing rate ({section.title.lower()}). "
            "A band is ± one deviation over the seeds."
        )
        if part == 0:
            yield from (Heading(f"Against the missing rate ({section.preset})", 3), caption)
        label = metric.name.upper() + " (%)" * metric.percent
        draw = partial(figures.against_rate, {t: panels[t] for t in titles}, order, label)
        yield Picture(name + f"-part-{part + 1}" * (part > 0), caption, draw)
