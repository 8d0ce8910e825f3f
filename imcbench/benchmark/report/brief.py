"""A leaderboard in brief: for leaderboard.md, and for the terminal."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from imcbench.benchmark.report import marks
from imcbench.benchmark.report.blocks import Block, Heading, Number, Row, Table
from imcbench.benchmark.report.damage import losses_by_masking
from imcbench.benchmark.report.page import opening, skips_and_failures
from imcbench.benchmark.report.protocol import explain_terms
from imcbench.benchmark.report.ranking_blocks import rankings_and_tests, seeds_per_cell
from imcbench.benchmark.report.score_blocks import cell_scores, failure, score_table
from imcbench.benchmark.report.sections import Section

DETAILS = "details.md"
_SCORES_ACROSS = 9  # with more columns than this, a table has only the first metric's means
_ALL_CELLS_UP_TO = 24  # with more cells than this, the terminal shows only one method's
_PROBLEMS_SHOWN = 10


def brief_blocks(sections: Sequence[Section]) -> Iterator[Block]:
    yield explain_terms(sections)
    for section in sections:
        yield from opening(section)
        yield from rankings_and_tests(section, None, tested=False)
        yield from losses_by_masking(section)
        yield from _tables_by_rate(section)
    yield from _problems(sections, skips_of=())


def terminal_blocks(
    sections: Sequence[Section], focus: str | None, tested: bool
) -> Iterator[Block]:
    """The rankings come last, to stay in sight."""
    shown: set[str] = set()
    for section in sections:
        yield from opening(section)
        table, methods = score_table(section), section.methods
        if len(table.rows) > _ALL_CELLS_UP_TO and len(methods) > 1:
            methods = [section.focus(focus)]
            yield f"The cells of {methods[0]}. Those of the other methods are in {DETAILS}."
        yield table._replace(rows=[row for row in table.rows if row[0] in methods])
        shown.update(methods)
    yield from _problems(sections, skips_of=shown)
    for section in sections:
        yield from losses_by_masking(section)
        yield from rankings_and_tests(section, focus, tested)


def _tables_by_rate(section: Section) -> Iterator[Block]:
    """Methods × datasets, with every metric and its deviation if they fit."""
    if not section.metrics:
        return
    scores, names = cell_scores(section), [metric.name.upper() for metric in section.metrics]
    is_wide = section.runs["dataset"].nunique() * len(names) > _SCORES_ACROSS
    first = section.metrics.index(section.leading[0])
    shown = [first] if is_wide else range(len(names))

    def entry(cell: Any, metric: int) -> str | Number:
        if cell not in scores:
            return "–"
        score, counts = scores[cell][metric], section.cells[cell]
        text = score.text if is_wide else str(score)
        letters = marks.letters(counts) if metric == shown[0] else ""
        return failure(counts) or score._replace(text=f"{text} {letters}".strip(), spread="")

    what = f"Mean {names[first]}" if is_wide else "Mean ± deviation"
    key = [
        f"{what} over {seeds_per_cell(section.runs)}, with the best in bold. –: not run.",
        *marks.legend(section.runs),
    ]
    yield from (Heading(f"Scores ({section.preset})", 3), " ".join(key))
    for (masking, rate), runs in section.runs.groupby(["masking", "rate"]):
        columns = [(dataset, i) for dataset in sorted(runs["dataset"].unique()) for i in shown]
        header = [dataset if is_wide else f"{dataset} {names[i]}" for dataset, i in columns]
        present = set(runs["method"].unique())
        rows: list[Row] = [
            [method, *(entry((dataset, masking, rate, method), i) for dataset, i in columns)]
            for method in section.methods
            if method in present
        ]
        yield Heading(f"Masking {masking}, rate {rate:g}", 4)
        yield Table(["Method", *header], rows)


def _problems(sections: Sequence[Section], skips_of: Collection[str]) -> Iterator[Block]:
    """The first few failures, and the skips of some methods."""
    table = skips_and_failures(sections)
    rows = [row for row in table.rows if row[0] != "skipped" or row[1] in skips_of]
    rows.sort(key=lambda row: row[0] == "skipped")
    if rows:
        yield Heading("Skips and failures" if skips_of else "Failures", 2)
        yield table._replace(rows=rows[:_PROBLEMS_SHOWN])
    if more := len(rows[_PROBLEMS_SHOWN:]):
        yield f"{more} more are in {DETAILS}."
