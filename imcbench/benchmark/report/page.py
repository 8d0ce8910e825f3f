"""A leaderboard in full: the order of its blocks, and those around the scores and rankings."""

from collections.abc import Iterator, Sequence

from imcbench.benchmark.report.blocks import Block, Commands, Heading, Row, Table, number
from imcbench.benchmark.report.marks import MARKS
from imcbench.benchmark.report.ranking_blocks import rankings_and_tests
from imcbench.benchmark.report.score_blocks import beside_published, score_table, tables_by_case
from imcbench.benchmark.report.sections import Section
from imcbench.benchmark.results.display_names import describe_params

PARTIAL = "This leaderboard is partial: a command has not finished. Repeat it to resume."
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
    "Two methods play a game in each cell and under each metric that both have, on their means "
    "over the same seeds. A failure, a time-out or a refusal that the method's record does not "
    "declare loses its games, and ranks last on its dataset in the tests. Scores within 1e-6 "
    "(0.0001 points) are a draw. `n/a` means that a finished run has no such score.",
    "The Elo rating is a Bradley–Terry fit to the games, in which each dataset weighs the same. "
    "A lead of 400 means odds of ten to one. Each method also has one draw against a reference "
    "rated 1000. The win rate is the share of its games that a method wins. Mean scores are given "
    "only for the methods that ran in the same cells.",
    "The interval is a bootstrap over the datasets. Datasets are the unit of the tests too: rates "
    "and seeds are not independent.",
    *(f"Note `{name}`: {mark.meaning}." for name, mark in MARKS.items()),
]
STABILITY = (
    "These data have no labels. Each score is the agreement of a method's clusters under masking "
    "with its own clusters without it, so it measures stability, not truth. Rate 0 is not ranked."
)


def page_blocks(sections: Sequence[Section], focus: str | None, web: bool) -> Iterator[Block]:
    """The Markdown page or the `web` page, which has one table of scores to filter."""
    for section in sections:
        yield from opening(section)
        if web:
            yield score_table(section)
        yield from rankings_and_tests(section, focus)
        if not web:
            yield from tables_by_case(section)
        yield from beside_published(section)
    if (unscored := skips_and_failures(sections)).rows:
        yield from (Heading("Skips and failures", 2), unscored)
    if (settings := parameters(sections)).rows and not web:
        yield from (Heading("Parameters", 2), settings)
    yield from (Heading("Protocol", 2), PROTOCOL)
    if not web and (lines := commands(sections)):
        yield from (Heading("Reproduce", 2), Commands("\n".join(lines)))


def commands(sections: Sequence[Section]) -> list[str]:
    return list(dict.fromkeys(c for s in sections for c in s.runs["command"].unique() if c))


def opening(section: Section) -> Iterator[Block]:
    yield Heading(section.title, 2)
    if remarks := [STABILITY] * section.stability + section.metric_remarks():
        yield " ".join(remarks)


def skips_and_failures(sections: Sequence[Section]) -> Table:
    """Also the finished runs whose message says why a score is missing."""
    rows: list[Row] = []
    for section in sections:
        runs = section.runs[(section.runs["status"] != "ok") | (section.runs["message"] != "")]
        for names, group in runs.groupby(["status", "method", "dataset", "masking", "message"]):
            status, method, dataset, masking, message = map(str, names)
            rates = ", ".join(f"{rate:g}" for rate in sorted(group["rate"].unique()))
            log = f" (see {first})" if (first := group["log"].iloc[0]) else ""
            where = f"{dataset}, {masking} at {rates} ({section.preset})"
            rows.append([status, method, where, number(len(group), ".0f"), message + log])
    return Table(["Status", "Method", "Where", "Runs", "Reason"], rows, left=5)


def parameters(sections: Sequence[Section]) -> Table:
    rows = []
    for section in sections:
        ran = section.runs[(section.runs["status"] != "skipped") & ~section.runs["external"]]
        for names, group in ran.groupby(["method", "precision", "params"]):
            method, precision, params = map(str, names)
            datasets = ", ".join(sorted(group["dataset"].unique()))
            setting = describe_params(params) or "the class's defaults"
            rows.append([method, section.preset, datasets, precision, setting])
    return Table(["Method", "Preset", "Datasets", "Precision", "Set"], rows, left=5)
