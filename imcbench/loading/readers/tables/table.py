"""One table: its column names, its cells, and where each is in the file."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from scipy import sparse

from imcbench.data.views import Array
from imcbench.loading.read_options import ReadOptions
from imcbench.plugin.records import Layout


@dataclass(eq=False)
class Table:
    """`cells` is text, and `rows` has the number of each row in the file.

    A table may hold columns as `numbers`, even sparse ones. `cells` then has only the
    `text_columns`, and `numbers` has the others.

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
    numbers: Any = None
    text_columns: list[int] = field(default_factory=list)
    decimal: str = ""  # the mark with which `numbers` were written
    is_filled: Array | None = None  # for rows of NA, which `numbers` cannot tell from blank ones
    # What else the file holds.
    layout: Layout | None = None
    places: list[int] = field(default_factory=list)  # of the columns, counted from 0
    width: int = 0  # the cells in a row of the file
    header_row: int = 0
    second_headers: list[list[str]] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)  # rows among the others that hold no data
    left_out: list[str] = field(default_factory=list)  # annotations and totals
    facts: list[str] = field(default_factory=list)
    # The roles of its parts.
    samples_in: str = ""  # if that needs no evidence
    transposed: bool = False
    describes_samples: bool = False
    flag_columns: list[int] = field(default_factory=list)
    unused: list[int] = field(default_factory=list)  # columns that are features only if named
    id_column: int | None = None
    samples: Array = field(default_factory=lambda: np.empty(0, int))
    label_columns: list[int] = field(default_factory=list)

    @cached_property
    def filled(self) -> Array:
        """True at each row that is not blank."""
        if self.is_filled is not None:
            return self.is_filled
        filled = (self.cells != "").any(axis=1)
        if self.numbers is None or filled.all():
            return filled
        return filled | ~np.isnan(self.numbers).all(axis=1)

    @property
    def value_columns(self) -> list[int]:
        """The columns other than the IDs and an unnamed row counter before them."""
        has_counter = bool(self.id_column and self.columns[0] == "")
        return without(list(range(has_counter, len(self.columns))), [self.id_column])

    def called(self, pattern: re.Pattern[str], most: int | None = None) -> list[int]:
        """The columns, or those of the first `most`, whose names the pattern matches in full."""
        return list(compress(range(len(self.columns)), map(pattern.fullmatch, self.columns[:most])))

    def is_text(self, column: int) -> bool:
        return self.numbers is None or column in self.text_columns

    def text(self, column: int, most: int | None = None) -> Array:
        """The column's cells, or its first. Numbers are in their shortest form, and gaps ""."""
        if self.is_text(column):
            place = self.text_columns.index(column) if self.text_columns else column
            return self.cells[:most, place]
        values = self.values([column])[:most]
        values = values.toarray() if sparse.issparse(values) else values
        written = (repr(value).removesuffix(".0") for value in values[:, 0].tolist())
        mark = self.decimal or "."
        return np.array(["" if t == "nan" else t.replace(".", mark) for t in written], object)

    def values(self, columns: list[int]) -> Any:
        """Columns that are not text. A run of them is not copied."""
        places = np.array(columns)
        places -= np.searchsorted(self.text_columns, places)
        is_run = (np.diff(places) == 1).all()
        if is_run and len(places) == self.numbers.shape[1]:
            return self.numbers
        return self.numbers[:, slice(places[0], places[-1] + 1) if is_run else places]

    def all_text(self) -> Array:
        if self.numbers is None:
            return self.cells
        return np.column_stack([self.text(column) for column in range(len(self.columns))])

    def only(self, kept: Any) -> Self:
        """The table with the rows at which `kept` is true."""
        if kept.all():
            return self
        if kept[: (count := kept.sum())].all():
            kept = slice(count)  # which needs no copy
        numbers = None if self.numbers is None else self.numbers[kept]
        table = replace(self, cells=self.cells[kept], rows=self.rows[kept], numbers=numbers)
        table.is_filled = None if self.is_filled is None else self.is_filled[kept]
        return table

    def with_columns(self, columns: list[int]) -> Self:
        """The table with these columns, in this order."""
        table = replace(
            self,
            columns=[self.columns[c] for c in columns],
            places=[self.places[c] for c in columns] if self.places else [],
            second_headers=[[row[c] for c in columns] for row in self.second_headers],
        )
        if self.numbers is None:
            return replace(table, cells=self.cells[:, columns])
        text = [place for place, column in enumerate(columns) if self.is_text(column)]
        cells = self.cells[:, [self.text_columns.index(columns[place]) for place in text]]
        others = [column for column in columns if not self.is_text(column)]
        numbers = self.values(others) if others else None
        return replace(table, cells=cells, numbers=numbers, text_columns=text if others else [])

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


def without(columns: list[int], others: Iterable[int | None]) -> list[int]:
    """Of the sorted `columns`, those that are none of the `others`."""
    rest = columns.copy()
    for other in others:
        if other is not None and rest[(at := bisect_left(rest, other)) : at + 1] == [other]:
            del rest[at]
    return rest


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
