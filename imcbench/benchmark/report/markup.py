"""Blocks as terminal text and as Markdown. `imcbench list` imports this, so it loads no pandas."""

import re
from collections.abc import Callable, Iterable, Sequence

from tabulate import tabulate

from imcbench.benchmark.report.blocks import (
    Block,
    Commands,
    Heading,
    Item,
    Number,
    Picture,
    Row,
    Table,
)
from imcbench.text import markdown_safe

FIGURES = "figures"


def plain_table(header: Sequence[str], rows: Sequence[Row], left: int = 1) -> str:
    """A table for the terminal. The first `left` columns align left, and the others right."""
    return _table(Table(header, rows, left), "simple", _one_line, "*{}")


def markdown_table(header: Sequence[str], rows: Sequence[Row], left: int = 1) -> str:
    """`plain_table` in Markdown, with its text escaped."""
    return _table(Table(header, rows, left), "pipe", markdown_safe, "**{}**")


def plain(blocks: Iterable[Block]) -> str:
    """The headings, paragraphs and tables."""
    texts = []
    for block in blocks:
        match block:
            case str(text) | Heading(text):
                texts.append(_one_line(text))
            case Table(header, rows, left):
                texts.append(plain_table(header, rows, left))
    return "\n\n".join(texts)


def markdown(blocks: Iterable[Block]) -> tuple[str, dict[str, Picture]]:
    """The text, and the pictures that it links to, by path."""
    texts, pictures = [], dict[str, Picture]()
    for block in blocks:
        match block:
            case str(text):
                texts.append(markdown_safe(text))
            case Heading(text, level):
                texts.append(f"{'#' * level} {markdown_safe(text)}")
            case Table(header, rows, left):
                texts.append(markdown_table(header, rows, left))
            case list(points):
                texts.append("\n".join(f"- {point}" for point in points))
            case Commands(text):
                fence = "`" * (1 + max(map(len, re.findall("`+", text + " ``"))))
                texts.append(f"{fence}sh\n{text}\n{fence}")
            case Picture(name, caption):
                stem = f"{FIGURES}/{re.sub('[^a-z0-9]+', '-', name.lower())[:80].strip('-')}"
                if f"{stem}.png" in pictures:
                    stem += f"_{len(pictures)}"
                pictures[f"{stem}.png"] = block
                texts.append(f"![{markdown_safe(caption)}]({stem}.png)")
    return "\n\n".join(texts), pictures


def _table(table: Table, form: str, escape: Callable[[str], str], best: str) -> str:
    def text(item: Item) -> str:
        is_best = isinstance(item, Number) and item.place == 1
        return best.format(item) if is_best else escape(str(item))

    header, *rows = ([text(item) for item in row] for row in [table.header, *table.rows])
    align = ["left"] * table.left + ["right"] * (len(header) - table.left)
    return tabulate(rows, header, form, disable_numparse=True, colalign=align)


def _one_line(text: str) -> str:
    return " ".join(text.split())
