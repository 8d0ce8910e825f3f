"""One table: its column names, its cells, and where each is in the file."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

import numpy as np

from imcbench.data.views import Array
from imcbench.loading.read_options import ReadOptions


@dataclass(eq=False)
class Table:
    """`cells` is text, and `rows` has the number of each row in the file.

    A table may hold columns as `numbers`. `cells` then has only the `text_columns`, and `numbers`
    has the others.

    Without a header, the columns are called 1, 2 and so on. `join` sets `id_column`, and the
    sample in each row; `find_labels` sets `label_columns`.
    """

    name: str
    source: str
    columns: list[str]
    cells: Array
    rows: Array
    has_header: bool
    separator: str = ""
    numbers: Array | None = None
    text_columns: list[int] = field(default_factory=list)
    transposed: bool = False
    left_out: list[str] = field(default_factory=list)  # columns of the file that are no samples
    id_column: int | None = None
    samples: Array = field(default_factory=lambda: np.empty(0, int))
    label_columns: list[int] = field(default_factory=list)

    @cached_property
    def filled(self) -> Array:
        """True at each row that is not blank."""
        filled = (self.cells != "").any(axis=1)
        if self.numbers is None or filled.all():
            return filled
        return filled | ~np.isnan(self.numbers).all(axis=1)

    @property
    def value_columns(self) -> list[int]:
        """The columns other than the IDs and an unnamed row counter before them."""
        counter = 0 if self.id_column and self.columns[0] == "" else None
        return [c for c in range(len(self.columns)) if c not in (self.id_column, counter)]

    def is_text(self, column: int) -> bool:
        return self.numbers is None or column in self.text_columns

    def text(self, column: int) -> Array:
        """The column's cells. Numbers are written in their shortest form, and gaps as ""."""
        if self.is_text(column):
            return self.cells[:, self.text_columns.index(column) if self.text_columns else column]
        written = (repr(value).removesuffix(".0") for value in self.values([column])[:, 0].tolist())
        return np.array(["" if text == "nan" else text for text in written], object)

    def values(self, columns: list[int]) -> Array:
        """Columns that are not text. A run of them is not copied."""
        assert self.numbers is not None
        places = np.array(columns) - np.searchsorted(self.text_columns, columns)
        is_run = (np.diff(places) == 1).all()
        return self.numbers[:, slice(places[0], places[-1] + 1) if is_run else places]

    def all_text(self) -> Array:
        if self.numbers is None:
            return self.cells
        return np.column_stack([self.text(column) for column in range(len(self.columns))])

    def only(self, kept: Array) -> Self:
        """The table with the rows at which `kept` is true."""
        if kept.all():
            return self
        numbers = None if self.numbers is None else self.numbers[kept]
        return replace(self, cells=self.cells[kept], rows=self.rows[kept], numbers=numbers)

    def without_blank_rows(self) -> Self:
        return self.only(self.filled)

    def matching(self, *patterns: str) -> list[int]:
        return matching(self.columns, *patterns)

    def categorical(self, options: ReadOptions) -> set[int]:
        """The columns that the option names, or all of them if it names the table."""
        by_table = self.name in options.categorical and self.name not in self.columns
        return set(range(len(self.columns)) if by_table else self.matching(*options.categorical))

    def place(self, row: int, column: int | None = None) -> str:
        along, across = ("column", "row") if self.transposed else ("row", "column")
        place = f"{self.source}, {along} {self.rows[row]}"
        if column is None:
            return place
        name = self.columns[column]
        return f"{place}, {across} {repr(name) if self.has_header and name else column + 1}"


def matching(names: list[str], *patterns: str) -> list[int]:
    """The positions that names, ranges such as `q1:q9` or patterns such as `q*` stand for."""
    found: list[int] = []
    for pattern in filter(None, patterns):
        first, colon, last = pattern.partition(":")
        if pattern in names:
            found += [c for c, name in enumerate(names) if name == pattern]
        elif colon and first in names and last in names:
            found += range(names.index(first), names.index(last) + 1)
        else:
            found += [c for c, name in enumerate(names) if name and fnmatchcase(name, pattern)]
    return found
