"""Writes a leaderboard's files from its runs, and gives its summary for the terminal."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from imcbench.benchmark.report.blocks import Block, Picture, pictures_among
from imcbench.benchmark.report.brief import DETAILS, brief_blocks, terminal_blocks
from imcbench.benchmark.report.figure_files import draw_if_changed, is_drawn
from imcbench.benchmark.report.kept_studies import KeptStudy
from imcbench.benchmark.report.latex import paper_files
from imcbench.benchmark.report.markup import markdown, plain
from imcbench.benchmark.report.page import PARTIAL, page_blocks
from imcbench.benchmark.report.sections import sections_of
from imcbench.benchmark.report.web import render
from imcbench.benchmark.report.web.site import GENERATOR, site_files
from imcbench.files import write_atomically

PAGE, WEB_PAGE, SITE = "leaderboard.md", "leaderboard.html", "site"
GENERATED = "Generated from [runs.csv](runs.csv) by imcbench. Do not edit it."
IN_DETAILS = "the tests, every cell, the skips, the protocol and the commands"
_TOPS = {
    PAGE: f"# Leaderboard\n\n{GENERATED} [{DETAILS}]({DETAILS}) has {IN_DETAILS}.",
    DETAILS: f"# Leaderboard in full\n\n{GENERATED} [{PAGE}]({PAGE}) is the short version.",
}
_WEB_LINK = f" [{WEB_PAGE}]({WEB_PAGE}) sorts and filters the scores."
_NOT_DRAWN = "A figure belongs here. The command imcbench report draws it."
_SHOWN_FIGURE = re.compile(r'^(?:!\[.*\]\(|<img src=")(figures/[\w-]+\.(?:png|svg))[)"]', re.M)


class Report:
    """The numbers are worked out once, for all the formats.

    Args:
        partial: rows are still to come.
        focus: the method that the paired tests set against the rest.
    """

    def __init__(self, runs: pd.DataFrame, partial: bool, focus: str | None = None) -> None:
        self.sections, self.partial, self.focus = sections_of(runs), partial, focus
        self._notice = [PARTIAL] * partial

    def summary(self, focus: str | None, tested: bool = False) -> str:
        """Plain text, with * for the best. `tested` adds which differences are real."""
        return plain([*self._notice, *terminal_blocks(self.sections, focus, tested)])

    def brief(self) -> list[Block]:
        """The blocks of leaderboard.md."""
        return [*self._notice, *brief_blocks(self.sections)]

    def write_markdown(self, folder: Path, draw: bool, with_web_link: bool) -> None:
        """Unless they are to `draw`, the pages show only the figures that are up to date."""

        def shown(block: Block) -> Block:
            if draw or not isinstance(block, Picture) or is_drawn(folder, block.path("png"), block):
                return block
            return _NOT_DRAWN

        details = [*self._notice, *page_blocks(self.sections, self.focus, web=False)]
        files: dict[str, str | Picture] = {}
        for name, blocks in (PAGE, self.brief()), (DETAILS, details):
            top = _TOPS[name] + _WEB_LINK * (with_web_link and name == PAGE)
            files[name] = f"{top}\n\n{markdown(map(shown, blocks))}\n"
            files |= pictures_among(blocks, "png") if draw else {}
        if draw:
            remove_figures([folder / name for name in _TOPS], but=files)
        write_files(folder, files)

    def write_html(self, folder: Path) -> None:
        blocks = [*self._notice, *page_blocks(self.sections, self.focus, web=True)]
        write_files(folder, {WEB_PAGE: render(WEB_PAGE, title="Leaderboard", blocks=blocks)})

    def write_latex(self, folder: Path, studies: Sequence[KeptStudy], tuning: list[str]) -> None:
        """`tuning` has the commands that came before the runs."""
        files = paper_files(self.sections, self.partial, self.focus, studies, tuning)
        write_files(folder, files)

    def write_site(self, folder: Path) -> Path:
        """Returns the front page. Pages of an earlier site go, and other files stay."""
        files = site_files(self.sections, self.partial, self.focus)
        pages = (folder / SITE).glob("*.html")
        earlier = [page for page in pages if GENERATOR.encode() in page.read_bytes()]
        remove_figures(earlier, but=files)
        for page in earlier:
            if page.name not in files:
                page.unlink()
        write_files(folder, {f"{SITE}/{name}": content for name, content in files.items()})
        return folder / SITE / "index.html"


def write_files(folder: Path, files: Mapping[str, str | bytes | Picture]) -> None:
    """The figures come first, so that a new page never shows an old one."""
    for path, file in sorted(files.items(), key=lambda item: not isinstance(item[1], Picture)):
        if isinstance(file, Picture):
            draw_if_changed(folder, path, file)
        else:
            content = file.encode(errors="backslashreplace") if isinstance(file, str) else file
            write_atomically(folder / path, content)


def remove_figures(pages: Iterable[Path], but: Collection[str]) -> None:
    """Those that these pages show. Other files in their folder may be the user's."""
    for page in filter(Path.is_file, pages):
        for path in _SHOWN_FIGURE.findall(page.read_text("utf-8", "replace")):
            if path not in but:
                (page.parent / path).unlink(missing_ok=True)
