"""Blocks as terminal text and as Markdown."""

import re
from collections.abc import Callable, Iterable

from imcbench.benchmark.report.blocks import Block, Commands, Heading, Item, Number, Picture, Table
from imcbench.text import markdown_safe, one_line, plain_table


def plain(blocks: Iterable[Block]) -> str:
    """The headings, paragraphs and tables."""
    texts = []
    for block in blocks:
        match block:
            case str(text) | Heading(text):
                texts.append(one_line(text))
            case Table():
                texts.append(_table(block, "simple", one_line, "*{}"))
    return "\n\n".join(texts)


def markdown(blocks: Iterable[Block]) -> str:
    texts = []
    for block in blocks:
        match block:
            case str(text):
                texts.append(markdown_safe(text))
            case Heading(text, level):
                texts.append(f"{'#' * level} {markdown_safe(text)}")
            case Table():
                texts.append(_table(block, "pipe", markdown_safe, "**{}**"))
            case list(points):
                texts.append("\n".join(f"- {point}" for point in points))
            case Commands(text):
                fence = "`" * (1 + max(map(len, re.findall("`+", text + " ``"))))
                texts.append(f"{fence}sh\n{text}\n{fence}")
            case Picture():
                texts.append(f"![{markdown_safe(block.caption)}]({block.path('png')})")
    return "\n\n".join(texts)


def _table(table: Table, form: str, escape: Callable[[str], str], best: str) -> str:
    def text(item: Item) -> str:
        is_best = isinstance(item, Number) and item.place == 1
        return best.format(item) if is_best else escape(str(item))

    header, *rows = ([text(item) for item in row] for row in [table.header, *table.rows])
    return plain_table(header, rows, table.left, form, escape=str)
