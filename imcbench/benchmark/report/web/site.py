"""The pages of a static site. They load nothing from outside its folder."""

import math
from collections.abc import Sequence
from typing import Any

from imcbench.benchmark.report.blocks import Link, Picture, Table, pictures_among
from imcbench.benchmark.report.page import PARTIAL, page_blocks
from imcbench.benchmark.report.protocol import protocol_blocks
from imcbench.benchmark.report.score_blocks import score_table
from imcbench.benchmark.report.scores import TIE, scale, sign
from imcbench.benchmark.report.sections import Section
from imcbench.benchmark.report.web import render
from imcbench.benchmark.report.web.choices import ranking_choices
from imcbench.benchmark.report.web.profiles import (
    HEAD_TO_HEAD,
    address,
    dataset_profiles,
    method_profiles,
)

GENERATOR = '<meta name="generator" content="imcbench">'  # in every page, to know them by
_NAVIGATION = {
    "index.html": "Ranking",
    "methods.html": "Methods",
    "datasets.html": "Datasets",
    HEAD_TO_HEAD: "Head to head",
    "scores.html": "All scores",
}
_ASSETS = ["style.css", "tables.js", "ranking.js", "head-to-head.js"]
_KIND_IN_COLUMN = {"Method": "method", "Rival": "method", "Dataset": "dataset"}
_TIME_BUDGETS = [0.1, 0.3, 1, 3, 10, 30, 100, 300]


def site_files(
    sections: Sequence[Section], partial: bool, focus: str | None
) -> dict[str, str | Picture]:
    """The content of each file, by name."""

    def page(template: str, title: str, blocks: Sequence[Any] = (), **values: Any) -> str:
        blocks = _linked([*[PARTIAL] * partial, *blocks])
        return render(template, title=title, blocks=blocks, navigation=_NAVIGATION, **values)

    files: dict[str, str | Picture] = {name: render(name) for name in _ASSETS}
    for kind, profiles in ("method", method_profiles), ("dataset", dataset_profiles):
        rows = []
        for name, blocks in profiles(sections).items():
            files[address(kind, name)] = page("page.html", name, blocks)
            files |= pictures_among(blocks, "svg")
            opening = blocks[0] if isinstance(blocks[0], str) else ""
            rows.append([name, opening.removeprefix("Idea: ").removeprefix("Content: ")])
        index = Table([kind.title(), "About"], rows, left=2)
        files[f"{kind}s.html"] = page("page.html", f"{kind.title()}s", [index])
    files["scores.html"] = page("page.html", "All scores", [*page_blocks(sections, focus, True)])
    cells = {section.label: _cells(section) for section in sections if section.metrics}
    files[HEAD_TO_HEAD] = page("head-to-head.html", "Head to head", sections=cells, tie=TIE)
    choices = ranking_choices(sections)
    files["index.html"] = page(
        "ranking.html",
        "Incomplete multi-view clustering",
        choices=choices._replace(rankings=list(map(_linked, choices.rankings))),
        budgets=_TIME_BUDGETS,
        protocol=[*protocol_blocks(sections)],
    )
    return files


def _linked(blocks: Sequence[Any]) -> list[Any]:
    """The blocks, with each name in a table as a link to its page."""

    def with_links(table: Table) -> Table:
        kinds = [_KIND_IN_COLUMN.get(name) for name in table.header]
        rows = [
            [
                Link(item, address(kind, item)) if kind and isinstance(item, str) else item
                for kind, item in zip(kinds, row, strict=True)
            ]
            for row in table.rows
        ]
        return table._replace(rows=rows)

    return [with_links(block) if isinstance(block, Table) else block for block in blocks]


def _cells(section: Section) -> dict[str, Any]:
    """What the head-to-head page needs. A cell is its place, its scores and its notes."""
    table: Any = score_table(section)
    cells: dict[str, list[Any]] = {method: [] for method in section.methods}
    for row in table.rows:
        scores = row[table.left : table.left + len(section.metrics)]
        values = [[str(s), None if math.isnan(s.value) else s.value] for s in scores]
        cells[row[0]].append([list(map(str, row[1 : table.left])), values, row[-1].meanings])
    metrics = [
        {"name": m.name.upper(), "sign": sign(m), "scale": scale(m)} for m in section.metrics
    ]
    return {"metrics": metrics, "methods": list(cells), "cells": list(cells.values())}
