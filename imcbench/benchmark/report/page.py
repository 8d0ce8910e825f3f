"""A leaderboard in full: the order of its blocks, and those around the scores and rankings."""

from collections.abc import Iterator, Sequence

from imcbench.benchmark.report.blocks import Block, Commands, Heading, Picture, Row, Table, number
from imcbench.benchmark.report.damage import losses_by_masking
from imcbench.benchmark.report.protocol import STABILITY, explain_terms, protocol_blocks
from imcbench.benchmark.report.ranking_blocks import rankings_and_tests
from imcbench.benchmark.report.rate_curves import rate_curves, rate_panels
from imcbench.benchmark.report.score_blocks import beside_published, score_table, tables_by_case
from imcbench.benchmark.report.sections import Section
from imcbench.benchmark.results.display_names import describe_params
from imcbench.text import file_name

PARTIAL = "This leaderboard is partial: a command has not finished. Repeat it to resume."


def page_blocks(sections: Sequence[Section], focus: str | None, web: bool) -> Iterator[Block]:
    """The Markdown page or the `web` page, which has one table to filter, and no pictures."""
    yield explain_terms(sections)
    for section in sections:
        yield from opening(section)
        if web:
            yield score_table(section)
            yield from (b for b in rankings_and_tests(section, focus) if not isinstance(b, Picture))
        else:
            yield from rankings_and_tests(section, focus)
            order, name = [section.focus(None), *section.methods], file_name(section.label)
            yield from rate_curves(section, rate_panels(section), order, f"rates-{name}")
            yield from tables_by_case(section)
        yield from losses_by_masking(section)
        yield from beside_published(section)
    if (unscored := skips_and_failures(sections)).rows:
        yield from (Heading("Skips and failures", 2), unscored)
    if (settings := parameters(sections)).rows and not web:
        yield from (Heading("Parameters", 2), settings)
    yield from protocol_blocks(sections)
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
