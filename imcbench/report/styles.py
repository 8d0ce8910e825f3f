"""The same text for a terminal, Markdown and HTML. Only `text` and `heading` take raw words."""

import html
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tabulate import tabulate

from imcbench.text import markdown_safe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[[], "Figure"]
FIGURES = "figures"


class Plain:
    table_format = "simple"

    def text(self, text: str) -> str:
        return " ".join(text.split())

    def best(self, text: str) -> str:
        return f"*{text}"

    def heading(self, text: str, level: int) -> str:
        return self.text(text)

    def paragraph(self, text: str) -> str:
        return text

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> str:
        """The first `left` columns are text, and the rest are aligned as numbers."""
        align = ["left"] * left + ["right"] * (len(header) - left)
        return tabulate(rows, header, self.table_format, disable_numparse=True, colalign=align)

    def figure(self, name: str, caption: str, draw: Drawing) -> str:
        """Nothing, in a style without pictures."""
        return ""


class Markdown(Plain):
    table_format = "pipe"

    def text(self, text: str) -> str:
        return markdown_safe(text)

    def best(self, text: str) -> str:
        return f"**{text}**"

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * level} {self.text(text)}"


class Illustrated(Markdown):
    """Links to figures, and remembers by path how to draw each."""

    def __init__(self) -> None:
        self.drawings: dict[str, Drawing] = {}

    def figure(self, name: str, caption: str, draw: Drawing) -> str:
        stem = f"{FIGURES}/{re.sub('[^a-z0-9]+', '-', name.lower())[:80].strip('-')}"
        if f"{stem}.png" in self.drawings:
            stem += f"_{len(self.drawings)}"
        self.drawings[f"{stem}.png"] = draw
        return f"![{self.text(caption)}]({stem}.png)"


class Html(Plain):
    def text(self, text: str) -> str:
        return html.escape(super().text(text))

    def best(self, text: str) -> str:
        return f"<b>{text}</b>"

    def heading(self, text: str, level: int) -> str:
        return f"<h{level}>{self.text(text)}</h{level}>"

    def paragraph(self, text: str) -> str:
        return f"<p>{text}</p>"

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> str:
        names = "".join(f"<th><button>{name}</button></th>" for name in header)
        body = "".join(f"<tr><td>{'<td>'.join(row)}\n" for row in rows)
        return f'<table data-left="{left}"><thead><tr>{names}<tbody>\n{body}</table>'
