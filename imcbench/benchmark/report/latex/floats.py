"""Tables and figures that never overflow a page of two columns. Arguments are LaTeX already."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from imcbench.benchmark.report.blocks import even_groups
from imcbench.text import latex_safe

_LINES_PER_PAGE = 52  # of a table, below a long caption
_TALLEST_FIGURE = 7.5  # in inches
_PIECE = re.compile(r".{0,23}?[,/]|.{1,24}")  # of a word: a line may break after it
_AT_MOST_A_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


class Part(NamedTuple):
    """The columns that fit across a page. A block is a heading, which may be empty, and rows."""

    columns: str
    header: Sequence[str]
    blocks: Sequence[tuple[str, Sequence[Sequence[str]]]]


def table(parts: Sequence[Part], caption: str, label: str, narrow_up_to: int = 7) -> str:
    """One table. What does not fit on a page is continued under the same number.

    With more columns than `narrow_up_to`, it spans the page.
    """
    pieces: list[str] = []
    for part in parts:
        kind = "table*" if len(part.columns) > narrow_up_to else "table"
        for lines in _pages(part):
            first = rf"\caption{{{caption}}}\label{{tab:{label}}}"
            top = rf"Table~\ref{{tab:{label}}}, continued.\par" if pieces else first
            body = "\n".join([r"\toprule", *part.header, *lines, r"\bottomrule"])
            pieces.append(
                f"\\begin{{{kind}}}[tp]\n\\centering\n{top}\n"
                "\\smallskip\\scriptsize\\setlength{\\tabcolsep}{3pt}\n"
                f"{_AT_MOST_A_LINE}{{\\begin{{tabular}}{{{part.columns}}}\n{body}\n"
                f"\\end{{tabular}}}}\n\\end{{{kind}}}"
            )
    return "\n\n".join(pieces)


def figure(path: str, caption: str, label: str, inches: float = _TALLEST_FIGURE) -> str:
    """At its own height of so many `inches`, unless the page is too small for that."""
    size = rf"width=\linewidth,height={min(inches, _TALLEST_FIGURE):.2f}in,keepaspectratio"
    return (
        f"\\begin{{figure*}}[tp]\n\\centering\n\\includegraphics[{size}]{{{path}}}\n"
        f"\\caption{{{caption}}}\\label{{fig:{label}}}\n\\end{{figure*}}"
    )


def row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def breakable(text: str) -> str:
    """Plain text as LaTeX, in which even a very long word can be broken."""
    words = map(_PIECE.findall, text.split())
    return " ".join(r"\allowbreak{}".join(map(latex_safe, pieces)) for pieces in words)


def _pages(part: Part) -> Iterator[list[str]]:
    """A block is cut only if it is longer than a page."""
    lines: list[str] = []
    for heading, rows in part.blocks:
        top = [rf"\multicolumn{{{len(part.columns)}}}{{l}}{{\textit{{{heading}}}}} \\"]
        for group in even_groups(rows, _LINES_PER_PAGE - 2):
            block = [r"\midrule", *top * bool(heading), *map(row, group)]
            if len(lines) + len(block) > _LINES_PER_PAGE:
                yield lines
                lines = []
            lines += block
    yield lines
