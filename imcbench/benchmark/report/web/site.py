"""The pages of a static site. They load nothing from outside its folder."""

import math
from collections.abc import Sequence
from typing import Any

from imcbench.benchmark.report import tallies
from imcbench.benchmark.report.blocks import Block, Picture, Table, pictures_among
from imcbench.benchmark.report.page import PARTIAL, page_blocks
from imcbench.benchmark.report.protocol import explain_terms, protocol_blocks
from imcbench.benchmark.report.score_blocks import score_table
from imcbench.benchmark.report.scores import TIE, scale, sign
from imcbench.benchmark.report.sections import Section
from imcbench.benchmark.report.web import address, render
from imcbench.benchmark.report.web.choices import ranking_choices
from imcbench.benchmark.report.web.profiles import (
    HEAD_TO_HEAD,
    dataset_profiles,
    levels,
    method_profiles,
)
from imcbench.benchmark.results.schema import MetricColumn

GENERATOR = '<meta name="generator" content="imcbench">'  # in every page, to know them by
_ASSETS = ["style.css", "tables.js", "ranking.js", "head-to-head.js"]


def site_files(
    sections: Sequence[Section], partial: bool, focus: str | None
) -> dict[str, str | Picture]:
    """The content of each file, by name."""
    terms = explain_terms(sections)

    def page(template: str, title: str, blocks: Sequence[Block] = (), **values: Any) -> str:
        blocks = [*[PARTIAL] * partial, *blocks]
        return render(template, title=title, blocks=blocks, terms=terms, **values)

    files: dict[str, str | Picture] = {name: render(name) for name in _ASSETS}
    for kind, profiles in ("method", method_profiles), ("dataset", dataset_profiles):
        rows = []
        for name, blocks in profiles(sections).items():
            files[address(kind, name)] = page("page.html", name, blocks)
            files |= pictures_among(blocks, "svg")
            rows.append([name, blocks[0] if isinstance(blocks[0], str) else ""])
        index = Table([kind.title(), "About"], rows, left=2)
        if kind == "method" and (level := levels(sections)):
            rows = [[name, about, level.get(name, "–")] for name, about in rows]
            index = Table([*index.header, "Compared with its authors' code"], rows, left=3)
        files[f"{kind}s.html"] = page("page.html", f"{kind.title()}s", [index])
    files["scores.html"] = page("page.html", "All scores", [*page_blocks(sections, focus, True)])
    cells = {section.label: _cells(section) for section in sections if section.metrics}
    files[HEAD_TO_HEAD] = page(
        "head-to-head.html", "Head to head", sections=cells, tie=TIE, rule=tallies.RULE
    )
    front = {"choices": ranking_choices(sections), "protocol": protocol_blocks(sections)}
    files["index.html"] = page("ranking.html", "Incomplete multi-view clustering", (), **front)
    return files


def _cells(section: Section) -> dict[str, Any]:
    """What the head-to-head page needs. A cell is its place, its scores and its notes."""
    table: Any = score_table(section)
    cells: dict[str, list[Any]] = {method: [] for method in section.methods}
    for row in table.rows:
        scores = row[table.left : table.left + len(section.metrics)]
        values = [[str(s), None if math.isnan(s.value) else s.value] for s in scores]
        cells[row[0]].append([list(map(str, row[1 : table.left])), values, row[-1].meanings])
    metrics = [
        {
            "name": m.name.upper(),
            "sign": sign(m),
            "scale": scale(m),
            "outcomes": _outcomes(section, m),
        }
        for m in section.metrics
    ]
    return {
        "metrics": metrics,
        "leading": section.metrics.index(section.leading[0]),
        "methods": list(cells),
        "cells": list(cells.values()),
        "ranked": [name for ranking in section.rankings[:1] for name in ranking.names],
    }


def _outcomes(section: Section, metric: MetricColumn) -> list[tuple[str, list[str]]]:
    """Each dataset, with a text per ranked method that has a letter per rival: w, d, l or -."""
    letters = {1.0: "w", 0.0: "d", -1.0: "l"}
    return [
        (dataset, ["".join(letters.get(outcome, "-") for outcome in row) for row in table.tolist()])
        for ranking in section.rankings[: metric.ranked]
        for dataset, table in tallies.outcomes(ranking, metric).items()
    ]
