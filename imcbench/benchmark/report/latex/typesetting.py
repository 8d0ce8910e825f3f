"""Sets text and tables so that they never overflow a page of two columns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jinja2

from imcbench.benchmark.report.blocks import even_groups
from imcbench.text import latex_safe

_LINES_PER_PAGE = 52  # of a table, below a long caption
_PIECE = re.compile(r".{0,23}?[,/]|.{1,24}")  # of a word: a line may break after it
_TEMPLATES = jinja2.Environment(  # Jinja's usual marks are all LaTeX
    *("<%", "%>", "<<", ">>", "<#", "#>"),
    line_statement_prefix="%%",
    line_comment_prefix="%#",
    loader=jinja2.PackageLoader(__package__, "."),
    undefined=jinja2.StrictUndefined,
)
Rows = tuple[str, Sequence[Sequence[str]]]  # with their heading, which may be empty


class Part(NamedTuple):
    """The columns of a table that fit across a page. `groups` stand above the `header`."""

    columns: str
    header: Sequence[str]
    blocks: Sequence[Rows]
    groups: Sequence[str] = ()

    def pages(self) -> Iterator[list[Rows]]:
        """A block is cut only if it is longer than a page."""
        page, lines = list[Rows](), 0
        for heading, rows in self.blocks:
            for group in even_groups(rows, _LINES_PER_PAGE - 2):
                if lines + (more := 1 + bool(heading) + len(group)) > _LINES_PER_PAGE:
                    yield page
                    page, lines = [], 0
                page, lines = [*page, (heading, group)], lines + more
        yield page


def typeset(macro: str, *arguments: Any, **options: Any) -> str:
    """Call a macro of paper.tex."""
    macros = _TEMPLATES.get_template("paper.tex").module
    return str(getattr(macros, macro)(*arguments, **options)).strip()


def breakable(text: str) -> str:
    """Plain text as LaTeX, in which even a very long word can be broken."""
    words = map(_PIECE.findall, text.split())
    return " ".join(r"\allowbreak{}".join(map(latex_safe, pieces)) for pieces in words)
