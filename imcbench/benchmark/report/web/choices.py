"""The front page's filters. Each choice of them is ranked here, so the browser only selects."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from imcbench.benchmark.report.blocks import Block
from imcbench.benchmark.report.ranking import Ranking
from imcbench.benchmark.report.ranking_blocks import ranking_with_remarks
from imcbench.benchmark.report.sections import Section
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset

ALL, FLAW = "all", "Known flaw"


class Choices(NamedTuple):
    """The filters, and the rankings that they choose between.

    Attributes:
        menus: the values of each filter, by its name.
        rankings: the blocks of each distinct ranking. The first has no filter set.
        chosen: the index of the ranking, by the menus' values joined with line breaks.
    """

    menus: dict[str, list[str]]
    rankings: list[list[Block]]
    chosen: dict[str, int]


def ranking_choices(sections: Sequence[Section]) -> Choices:
    values = [_filter_values(section.ranked_runs) for section in sections]
    menus = {name: [ALL, *sorted(set(column))] for name, column in pd.concat(values).items()}
    if "yes" not in menus[FLAW]:
        del menus[FLAW]
    presets = [section.label for section in sections]
    choices = Choices({"Preset": presets, **{str(n): v for n, v in menus.items()}}, [], {})
    for section, preset, own in zip(sections, presets, values, strict=True):
        matches = [{v: (own[name] == v) | (v == ALL) for v in menus[name]} for name in menus]
        known: dict[bytes, int] = {}
        for choice in product(*menus.values()):
            passes = [rows[value] for rows, value in zip(matches, choice, strict=True)]
            selected = np.all(passes, axis=0)
            if selected.any() and selected.tobytes() not in known:
                ranking = Ranking("", section.ranked_runs[selected], section.ranked)
                if len(ranking.runs):
                    known[selected.tobytes()] = len(choices.rankings)
                    choices.rankings.append(list(ranking_with_remarks(ranking, section.preset)))
            if selected.tobytes() in known:
                choices.chosen["\n".join([preset, *choice])] = known[selected.tobytes()]
    return choices


def _filter_values(runs: pd.DataFrame) -> pd.DataFrame:
    domains = {name: r.domain for name, r in registry.records(Dataset).items() if r.domain}
    views = runs["n_views"].clip(upper=3).map({1: "1", 2: "2", 3: "3 or more"})
    columns = {
        "Field": runs["given_dataset"].map(domains).fillna("other"),
        "Views": views.fillna("unknown"),
        "Rate": runs["rate"].map("{:g}".format),
        FLAW: runs["flawed"].map({True: "yes", False: "no"}),
    }
    return pd.DataFrame(columns)
