"""The blocks that a page is made of. They hold plain text, which each format escapes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")


class Number(NamedTuple):
    """A table shows `text` ± `spread`, sorts by the `value`, and highlights a `place` of 1."""

    text: str
    value: float
    place: float = math.nan
    spread: str = ""

    def __str__(self) -> str:
        return f"{self.text} ± {self.spread}" if self.spread else self.text


class Notes(NamedTuple):
    """Short marks, each with its meaning. A web page opens the meaning where the mark stands."""

    meanings: Mapping[str, str]

    def __str__(self) -> str:
        return ", ".join(self.meanings)


class Link(NamedTuple):
    text: str
    address: str

    def __str__(self) -> str:
        return self.text


Item = str | Number | Notes | Link
Row = Sequence[Item]


class Table(NamedTuple):
    """The first `left` columns align left.

    Attributes:
        metrics: columns of scores. With them, a web page gets menus to filter the table by.
        lowest_first: the columns of numbers that a web page sorts upwards at the first click.
    """

    header: Sequence[str]
    rows: Sequence[Row]
    left: int = 1
    metrics: Sequence[str] | None = None
    lowest_first: Sequence[str] = ()

    def split_by(self, *columns: str) -> dict[tuple[str, ...], "Table"]:
        """A table for each value of some left columns, without those columns."""
        keys = [self.header.index(name) for name in columns]
        kept = [i for i in range(len(self.header)) if i not in keys]
        groups: dict[tuple[str, ...], list[Row]] = {}
        for row in self.rows:
            groups.setdefault(tuple(str(row[i]) for i in keys), []).append([row[i] for i in kept])
        rest = self._replace(header=[self.header[i] for i in kept], left=self.left - len(keys))
        return {key: rest._replace(rows=rows) for key, rows in groups.items()}


class Heading(NamedTuple):
    text: str
    level: int


class Picture(NamedTuple):
    """`draw` is a `partial` of a function in `figures`, so that its numbers can be hashed."""

    name: str
    caption: str
    draw: Callable[[], "Figure"]

    def path(self, form: str) -> str:
        return f"figures/{self.name}.{form}"


class Aside(str):
    """A paragraph that a table's caption leaves out."""


class Commands(NamedTuple):
    text: str


# A str is a paragraph. A list is bullet points: our own words, with `code` in backticks.
Block = str | list[str] | Table | Heading | Picture | Commands


def number(value: float, form: str = ".2f", unit: str = "") -> Number:
    """The value formatted by the spec `form`, or a dash for NaN."""
    value = round(float(value), 9) + 0.0  # so that the last bits of a sum cannot change a digit
    return Number("–" if math.isnan(value) else f"{value:{form}}".rstrip(".") + unit, value)


def even_groups(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """As few groups as possible, of about the same size."""
    size = math.ceil(len(items) / math.ceil(len(items) / most)) if items else 1
    return [items[start : start + size] for start in range(0, len(items), size)]


def pictures_among(blocks: Iterable[object], form: str) -> dict[str, Picture]:
    """By the paths of their files."""
    return {block.path(form): block for block in blocks if isinstance(block, Picture)}
