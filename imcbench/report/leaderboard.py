"""The leaderboard, as a page and for the terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from imcbench.report.entries import settings
from imcbench.report.overall import overall
from imcbench.report.parts import MARKS, Part, parts_of
from imcbench.report.styles import Markdown, Plain
from imcbench.report.tables import cell_tables, published_table

WEB_PAGE = "leaderboard.html"
PROTOCOL = [
    "Every method meets the same data, masks and seeds. Each seed changes both the mask and the "
    "model.",
    "A method gets shuffled rows with the hidden values erased, and the number of clusters. It "
    "never sees a label, and its last epoch counts.",
    "Under masking `view`, the rate is the share of complete samples that lose some of their "
    "views. Under `entry`, it is the share of observed values that are hidden.",
    "Scores are percentages: mean ± sample standard deviation over the seeds, with the best in "
    "bold. Time is the mean wall-clock time of one fit on one thread, and CPU its processor time. "
    "In a ranking, CPU is the geometric mean over the datasets.",
    "Ranks compare mean scores on common cells only, and each dataset weighs the same. A failure "
    "or time-out ranks last in its cell, and in the tests last on its dataset.",
    "The win rate is the share of comparisons with another method, in one cell under one metric, "
    "that a method wins. The interval is a bootstrap over the datasets, and is too narrow where "
    "they are few. Datasets are the unit of the tests too: rates and seeds are not independent.",
    *(f"Note `{mark}`: {meaning}." for mark, meaning in MARKS.items()),
]
_STABILITY = (
    "These data have no labels. Each score is the agreement of a method's clusters under masking "
    "with its own clusters without it, so it measures stability, not truth. Rate 0 is not ranked."
)


def page(parts: Sequence[Part], style: Markdown, interrupted: bool, focus: str | None) -> str:
    """leaderboard.md."""
    blocks = [
        "# Leaderboard",
        f"Generated from runs.csv by imcbench. Do not edit it. [{WEB_PAGE}]({WEB_PAGE}) has the "
        "same scores to sort and filter.",
        *partial_notice(parts, style, interrupted),
    ]
    for part in parts:
        blocks += opening(part, style)
        blocks += overall(part, style, focus)
        blocks += cell_tables(part, style)
        blocks += published_table(part, style)
    blocks += problems(parts, style)
    blocks += _parameters(parts, style)
    blocks += ["## Protocol", "\n".join(f"- {rule}" for rule in PROTOCOL), *_commands(parts)]
    return joined(blocks) + "\n"


def summary(runs: pd.DataFrame, focus: str | None = None) -> str:
    """The tables as plain text, with * for the best. The rankings come last, in sight."""
    style, parts = Plain(), parts_of(runs)
    blocks = list(partial_notice(parts, style, False))
    for part in parts:
        blocks += [*opening(part, style), *cell_tables(part, style)]
    blocks += problems(parts, style)
    for part in parts:
        blocks += overall(part, style, focus)
    if any(part.runs["borrowed"].any() for part in parts):
        blocks.append("† Timed on another machine.")
    return joined(blocks)


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def opening(part: Part, style: Plain) -> Iterator[str]:
    yield style.heading(part.title, 2)
    if part.stability:
        yield style.paragraph(_STABILITY)


def partial_notice(parts: Sequence[Part], style: Plain, interrupted: bool) -> Iterator[str]:
    if interrupted or any((part.runs["unfinished"] > 0).any() for part in parts):
        yield style.paragraph(
            "This leaderboard is partial: a command has not finished. Repeat it to resume."
        )


def problems(parts: Sequence[Part], style: Plain) -> Iterator[str]:
    rows = []
    alike = ["status", "method", "preset", "dataset", "masking", "message"]
    for part in parts:
        for names, group in part.runs[part.runs["status"] != "ok"].groupby(alike):
            status, method, preset, dataset, masking, message = map(str, names)
            rates = ", ".join(f"{rate:g}" for rate in sorted(group["rate"].unique()))
            log = f" (see {first})" if (first := group["log"].iloc[0]) else ""
            where = f"{dataset}, {masking} at {rates} ({preset})"
            rows.append([style.text(text) for text in (status, method, where, message + log)])
            rows[-1].insert(3, str(len(group)))
    if rows:
        yield style.heading("Skips and failures", 2)
        yield style.table(["Status", "Method", "Where", "Runs", "Reason"], rows, left=5)


def _parameters(parts: Sequence[Part], style: Plain) -> Iterator[str]:
    rows = []
    for part in parts:
        ran = part.runs[(part.runs["status"] != "skipped") & ~part.runs["external"]]
        for names, group in ran.groupby(["method", "preset", "precision", "params"]):
            method, preset, precision, params = map(str, names)
            datasets = ", ".join(sorted(group["dataset"].unique()))
            row = method, preset, datasets, precision, settings(params) or "the class's defaults"
            rows.append([style.text(text) for text in row])
    if rows:
        yield style.heading("Parameters", 2)
        yield style.table(["Method", "Preset", "Datasets", "Precision", "Set"], rows, left=5)


def _commands(parts: Sequence[Part]) -> Iterator[str]:
    distinct = dict.fromkeys(command for part in parts for command in part.runs["command"].unique())
    if commands := "\n".join(filter(None, distinct)):
        fence = "`" * (1 + max(map(len, re.findall("`+", commands + " ``"))))
        yield "## Reproduce"
        yield f"{fence}sh\n{commands}\n{fence}"
