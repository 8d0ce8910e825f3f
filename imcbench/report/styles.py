"""The same tables for a terminal and for Markdown."""

from collections.abc import Sequence

from tabulate import tabulate

from imcbench.text import markdown_safe


class Plain:
    table_format = "simple"

    def text(self, text: str) -> str:
        return " ".join(text.split())

    def best(self, text: str) -> str:
        return f"*{text}"

    def heading(self, text: str, level: int) -> str:
        return self.text(text)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> str:
        """The first `left` columns are text, and the rest are aligned as numbers."""
        align = ["left"] * left + ["right"] * (len(header) - left)
        return tabulate(rows, header, self.table_format, disable_numparse=True, colalign=align)


class Markdown(Plain):
    table_format = "pipe"

    def text(self, text: str) -> str:
        return markdown_safe(text)

    def best(self, text: str) -> str:
        return f"**{text}**"

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * level} {self.text(text)}"
