"""The committed leaderboards, and their list."""

from generator.common import BOARDS, runs_of, table
from generator.staleness import stale_methods
from imcbench.benchmark.commands.submissions.joining import with_submissions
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
from imcbench.benchmark.report.ranking_blocks import seeds_per_cell
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.partial import is_partial
from imcbench.text import markdown_safe

INTRODUCTIONS = {
    "arena": "[The arena's page](../../docs/arena.md) has its rules, what it cannot show, and each "
    "method's rating on the development data beside its rating here."
}


def write_leaderboard(board):
    """Check the submissions, add their rows to the board's runs.csv, and write its page."""
    if (rows := with_submissions(board)) != runs_file.read(board):
        runs_file.write(board, rows)
    files = files_of(board.name, rows)
    remove_figures([board / PAGE], but=files)
    write_files(board, files)


def files_of(name, rows):
    """What is committed of a leaderboard, by path: its page, and its pictures, not yet drawn."""
    runs = runs_file.to_frame(rows).assign(log="")  # logs are not committed
    blocks = Report(runs, is_partial(rows)).brief()
    opening = (
        f"{GENERATED} `imcbench report leaderboards/{name} --out {name}` writes the rest: "
        f"details.md, with {IN_DETAILS}, and leaderboard.html, which sorts and filters the scores."
    )
    introduction = [INTRODUCTIONS[name]] if name in INTRODUCTIONS else []
    paragraphs = ["# Leaderboard", *out_of_date_notice(rows), *introduction, opening]
    paragraphs.append(markdown(blocks))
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
