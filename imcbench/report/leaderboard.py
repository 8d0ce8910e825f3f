"""The leaderboard, as a page and for the terminal. Both depend on the rows alone."""

import re
from collections.abc import Iterator

import pandas as pd

from imcbench.report.entries import disambiguated, settings
from imcbench.report.styles import Markdown, Plain
from imcbench.report.tables import MARKS, sections

_PROTOCOL = """\
- Every method meets the same data, masks and seeds. Each seed changes both the mask and the model.
- A method gets shuffled rows with the hidden values erased, and the number of clusters. It never
  sees a label, and its last epoch counts.
- Under masking `view`, the rate is the share of complete samples that lose some of their views.
  Under `entry`, it is the share of observed values that are hidden.
- Scores are percentages: mean ± sample standard deviation over the seeds, with the best in bold.
  Time is the mean wall-clock time of one fit on one thread, and CPU its processor time.
- Ranks compare mean scores on common cells only. A failure or time-out ranks last in its cell."""


def page(runs: pd.DataFrame, interrupted: bool = False) -> str:
    """leaderboard.md."""
    style, runs = Markdown(), disambiguated(runs)
    blocks = [
        "# Leaderboard",
        "Generated from runs.csv by imcbench. Do not edit it.",
        *_partial(runs, interrupted),
        *sections(runs, style),
        *_problems(runs, style),
        *_parameters(runs, style),
        "## Protocol",
        _PROTOCOL,
        "\n".join(f"- Note *{mark}*: {meaning}." for mark, meaning in MARKS.items()),
        *_commands(runs),
    ]
    return "\n\n".join(blocks) + "\n"


def summary(runs: pd.DataFrame) -> str:
    """The tables as plain text, with * for the best."""
    style, runs = Plain(), disambiguated(runs)
    return "\n\n".join([*_partial(runs, False), *sections(runs, style), *_problems(runs, style)])


def _partial(runs: pd.DataFrame, interrupted: bool) -> Iterator[str]:
    if interrupted or (runs["unfinished"] > 0).any():
        yield "This leaderboard is partial: a command has not finished. Repeat it to resume."


def _problems(runs: pd.DataFrame, style: Plain) -> Iterator[str]:
    rows = []
    alike = ["status", "method", "preset", "dataset", "masking", "message"]
    for names, group in runs[runs["status"] != "ok"].groupby(alike):
        status, method, preset, dataset, masking, message = map(str, names)
        rates = ", ".join(f"{rate:g}" for rate in sorted(group["rate"].unique()))
        log = f" (see {first})" if (first := group["log"].iloc[0]) else ""
        where = f"{dataset}, {masking} at {rates} ({preset})"
        rows.append([style.text(text) for text in (status, method, where, message + log)])
        rows[-1].insert(3, str(len(group)))
    if rows:
        yield style.heading("Skips and failures", 2)
        yield style.table(["Status", "Method", "Where", "Runs", "Reason"], rows, left=5)


def _parameters(runs: pd.DataFrame, style: Plain) -> Iterator[str]:
    ran = runs[(runs["status"] != "skipped") & ~runs["external"]]
    rows = []
    for names, group in ran.groupby(["method", "preset", "precision", "params"]):
        method, preset, precision, params = map(str, names)
        datasets = ", ".join(sorted(group["dataset"].unique()))
        row = method, preset, datasets, precision, settings(params) or "the class's defaults"
        rows.append([style.text(text) for text in row])
    if rows:
        yield style.heading("Parameters", 2)
        yield style.table(["Method", "Preset", "Datasets", "Precision", "Set"], rows, left=5)


def _commands(runs: pd.DataFrame) -> Iterator[str]:
    if commands := "\n".join(filter(None, runs["command"].unique())):
        fence = "`" * (1 + max(map(len, re.findall("`+", commands + " ``"))))
        yield "## Reproduce"
        yield f"{fence}sh\n{commands}\n{fence}"
