"""Writes a leaderboard's files from its runs, and gives its summary for the terminal.

In each function, `partial` says that rows are still to come, and `focus` is the method that the
paired tests set against the rest.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from imcbench.benchmark.report.blocks import Block, Picture
from imcbench.benchmark.report.brief import DETAILS, brief_blocks, terminal_blocks
from imcbench.benchmark.report.figures import png
from imcbench.benchmark.report.kept_studies import KeptStudy
from imcbench.benchmark.report.latex import paper_files
from imcbench.benchmark.report.markup import FIGURES, markdown, plain
from imcbench.benchmark.report.page import PARTIAL, page_blocks
from imcbench.benchmark.report.sections import sections_of
from imcbench.benchmark.report.web import render
from imcbench.benchmark.report.web.site import GENERATOR, site_files
from imcbench.files import write_atomically

PAGE, WEB_PAGE, SITE = "leaderboard.md", "leaderboard.html", "site"
_GENERATED = "Generated from [runs.csv](runs.csv) by imcbench. Do not edit it."
_TOPS = {
    PAGE: f"# Leaderboard\n\n{_GENERATED} [{DETAILS}]({DETAILS}) has the tests, every cell, the "
    f"skips, the protocol and the commands. [{WEB_PAGE}]({WEB_PAGE}) sorts and filters the scores.",
    DETAILS: f"# Leaderboard in full\n\n{_GENERATED} [{PAGE}]({PAGE}) is the short version.",
}


def write_pages(
    folder: Path, runs: pd.DataFrame, partial: bool, interrupted: bool, focus: str | None
) -> None:
    """Write the pages and, unless the command was `interrupted`, the figures, which are slow."""
    sections, notice = sections_of(runs), [PARTIAL] * partial
    files: dict[str, str] = {}
    pictures: dict[str, Picture] = {}

    def add_markdown(name: str, blocks: Iterable[Block]) -> None:
        kept = (block for block in blocks if not (interrupted and isinstance(block, Picture)))
        text, linked = markdown([*notice, *kept])
        files[name] = f"{_TOPS[name]}\n\n{text}\n"
        pictures.update(linked)

    add_markdown(PAGE, brief_blocks(sections))
    add_markdown(DETAILS, page_blocks(sections, focus, web=False))
    blocks = [*notice, *page_blocks(sections, focus, web=True)]
    files[WEB_PAGE] = render("leaderboard.html", title="Leaderboard", blocks=blocks)
    for path in _linked_figures(folder) - pictures.keys():
        (folder / path).unlink(missing_ok=True)
    _write(folder, files)
    _write(folder, {path: png(picture.draw) for path, picture in pictures.items()})


def write_latex(
    folder: Path,
    runs: pd.DataFrame,
    partial: bool,
    focus: str | None,
    studies: Sequence[KeptStudy],
    earlier_commands: Sequence[str],
) -> list[Path]:
    """Returns the paths, with leaderboard.tex and leaderboard.bib first."""
    return _write(folder, paper_files(sections_of(runs), partial, focus, studies, earlier_commands))


def write_site(folder: Path, runs: pd.DataFrame, partial: bool, focus: str | None) -> Path:
    """Returns the front page. Pages of an earlier site go, and other files stay."""
    files = site_files(sections_of(runs), partial, focus)
    for path in (folder / SITE).glob("*.html"):
        if path.name not in files and GENERATOR.encode() in path.read_bytes():
            path.unlink()
    _write(folder / SITE, files)
    return folder / SITE / "index.html"


def summary(runs: pd.DataFrame, partial: bool, focus: str | None, tested: bool = False) -> str:
    """Plain text, with * for the best. `tested` adds which differences are real."""
    return plain([*[PARTIAL] * partial, *terminal_blocks(sections_of(runs), focus, tested)])


def _write(folder: Path, files: Mapping[str, str | bytes]) -> list[Path]:
    for name, content in files.items():
        encoded = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        write_atomically(folder / name, encoded)
    return [folder / name for name in files]


def _linked_figures(folder: Path) -> set[str]:
    """The figures of the present pages. Other files in their folder may be the user's."""
    pages = [folder / name for name in _TOPS if (folder / name).is_file()]
    text = "\n".join(page.read_text("utf-8", "replace") for page in pages)
    return set(re.findall(rf"^!\[.*\]\(({FIGURES}/[\w-]+\.png)\)$", text, re.M))
