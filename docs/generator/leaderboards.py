"""The committed leaderboards, their list, and the README's headline."""

from generator.common import BOARDS, ROOT, runs_of, table
from generator.staleness import stale_methods
from imcbench.benchmark.commands.submissions.joining import with_submissions
from imcbench.benchmark.report import marks
from imcbench.benchmark.report.blocks import pictures_among
from imcbench.benchmark.report.markup import markdown
from imcbench.benchmark.report.output import (
    GENERATED,
    IN_DETAILS,
    PAGE,
    Report,
    remove_figures,
    write_files,
)
from imcbench.benchmark.report.ranking_blocks import extent, ranking_table, seeds_per_cell
from imcbench.benchmark.report.sections import sections_of
from imcbench.benchmark.report.significance import ALPHA, paired_tests
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.partial import is_partial
from imcbench.text import markdown_safe

TOP = 6  # methods in the README's table


def write_leaderboard(board):
    """Check the submissions, add their rows to the board's runs.csv, and write its page."""
    if (rows := with_submissions(board)) != runs_file.read(board):
        runs_file.write(board, rows)
    files = files_of(board.name, rows)
    remove_figures([board / PAGE], but=files)
    write_files(board, files)


def files_of(name, rows):
    """What is committed of a leaderboard, by path: its page, and its pictures, not yet drawn."""
    blocks = Report(runs_file.to_frame(rows), is_partial(rows)).brief()
    opening = (
        f"{GENERATED} `imcbench report leaderboards/{name} --out {name}` writes the rest: "
        f"details.md, with {IN_DETAILS}, and leaderboard.html, which sorts and filters the scores."
    )
    paragraphs = ["# Leaderboard", *out_of_date_notice(rows), opening, markdown(blocks)]
    return {PAGE: "\n\n".join(paragraphs) + "\n", **pictures_among(blocks, "png")}


def out_of_date_notice(rows):
    if stale := stale_methods(rows):
        yield (
            "**Out of date.** The code, preparation or setting of these methods has changed since "
            "some of their runs, so their scores may differ today: "
            f"{markdown_safe(', '.join(stale))}."
        )


def leaderboards():
    def some(values, noun):
        names = sorted(set(values))
        return ", ".join(names) if len(names) <= 3 else f"{len(names)} {noun}"

    def row(board, preset, runs):
        return [
            f"[{board}]({board}/leaderboard.md)",
            preset,
            some(runs["method"], "methods"),
            some(runs["dataset"], "datasets"),
            some(runs["masking"], "maskings"),
            ", ".join(f"{rate:g}" for rate in sorted(runs["rate"].unique())),
            seeds_per_cell(runs),
        ]

    rows = [row(b.name, *part) for b in BOARDS for part in runs_of(b.name).groupby("preset")]
    header = ["Leaderboard", "Preset", "Methods", "Datasets", "Masking", "Rates", "Seeds"]
    return table(header, rows, len(header))


def headline():
    [section] = sections_of(runs_of("arena"))
    overall, _, unflawed = section.rankings
    header, rows, *_ = ranking_table(overall)
    kept = [[markdown_safe(str(cell)) for cell in row] for row in [header, *rows[:TOP]]]
    common, leaders = overall.common_cells(), overall.methods.index[:TOP]
    seeds = seeds_per_cell(common.runs)
    caption = f"The first {TOP} of {len(rows)} methods, over {extent(overall.runs)}, with {seeds}:"
    notes = zip(
        marks.caveats(overall.runs).values(), marks.caveat_remarks(overall.runs), strict=True
    )
    tests = paired_tests(common.dataset_means(overall.metrics[0]), leaders[0])
    is_beaten = (tests["holm"] < ALPHA) & (tests["side"] > 0)
    first_three = unflawed.methods["rating"][:3].items()
    remarks = [
        f"Among the {len(common.methods)} methods that take any number of views, the lead of "
        f"{leaders[0]} in ACC is significant against all but: "
        f"{', '.join(tests.index[~is_beaten]) or 'none'} "
        "(Wilcoxon's test, with Holm's correction). The same runs chose the leader, which "
        "flatters it.",
        f"Without the {len(unflawed.flawed)} datasets that have a known flaw, the first three are "
        f"{', '.join(f'{name} ({rating:.0f})' for name, rating in first_three)}.",
        *(note for methods, note in notes if leaders.isin(methods).any()),
    ]
    if stale := stale_methods(runs_file.read(ROOT / "leaderboards/arena")):
        among = ", ".join(leaders[leaders.isin(stale)]) or "none"
        remarks.append(
            f"Out of date: {len(stale)} of the methods have changed since these runs. "
            f"Of those in this table: {among}."
        )
    bullets = "\n".join(f"- {markdown_safe(remark)}" for remark in remarks)
    return f"{caption}\n\n{table(kept[0], kept[1:], 2)}\n\n{bullets}"
