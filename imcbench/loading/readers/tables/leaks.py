"""Columns that are no features: saved row indexes, totals, outcomes and copies of the labels."""

from imcbench.data.views import Array
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.checks import listed, tell
from imcbench.loading.readers.copies import is_renaming
from imcbench.loading.readers.numbers import is_word
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.tables.names import like_features
from imcbench.loading.readers.tables.roles import (
    DESIGN_COLUMN,
    OUTCOME_COLUMN,
    PERSON_COLUMN,
    SAVED_INDEX,
)
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.readers.tables.totals import total_columns

_INDEX_COLUMNS = 3  # an index is among the first so many, or the last
_MANY_FEATURES = 20
_MIN_COUNTED = 10  # rows that show that a column of any name only counts them


def without_leaks(
    table: Table, columns: list[int], names: set[str], labels: Array | None, options: ReadOptions
) -> list[int]:
    """`names` are those of the labels' columns, and `labels` has each sample's, or ""."""
    categorical = table.categorical(options)
    ends = dict.fromkeys(columns[:_INDEX_COLUMNS] + columns[-1:])
    found = {
        "a saved row index": [c for c in ends if _is_index(table, c, options)],
        "a summary of other columns": [] if options.columns else total_columns(table, columns),
        "a fact about the samples": _facts(table, columns, options),
        "a copy of the labels": [c for c in columns if table.columns[c] in names] if names else [],
    }
    if labels is not None:  # `copies` finds those that are numbers, in data of any format
        text = [c for c in columns if c in categorical or _starts_with_word(table, c)]
        own = labels[table.samples]
        found["a copy of the labels"] += [c for c in text if _is_copy(table.text(c), own)]
    for role, leaks in found.items():
        leaks = sorted({column for column in leaks if not options.keeps(table.columns[column])})
        if shown := [table.columns[column] for column in leaks]:
            tell(
                f"{table.source}: column {listed(shown)} is {role}, and is left out; "
                f"--keep {shown[0]!r} makes it a feature."
            )
            columns = [column for column in columns if column not in leaks]
    return columns


def _facts(table: Table, columns: list[int], options: ReadOptions) -> list[int]:
    """Outcomes and batches at either end of many features, and age and sex beside genes."""
    if len(columns) < _MANY_FEATURES or options.columns or table.name in options.views:
        return []
    roles = [OUTCOME_COLUMN, DESIGN_COLUMN, *[PERSON_COLUMN] * like_features(table.columns)]
    ends = {*columns[:_MANY_FEATURES], *columns[-_MANY_FEATURES:]} - table.categorical(options)
    return [c for c in ends if any(role.fullmatch(table.columns[c]) for role in roles)]


def _is_index(table: Table, column: int, options: ReadOptions) -> bool:
    if table.transposed or table.layout or len(table.columns) == 1:
        return False
    is_named = table.has_header and SAVED_INDEX.fullmatch(table.columns[column])
    start = table.text(column, _MIN_COUNTED).tolist()
    if not all(map(str.isdecimal, start)):
        return False
    if is_named:
        cells = table.text(column)
        return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    if options.id_column == NONE or start not in (
        numbered(_MIN_COUNTED, 0),
        numbered(_MIN_COUNTED),
    ):
        return False
    return table.text(column).tolist() == numbered(len(table.rows), int(start[0]))


def _starts_with_word(table: Table, column: int) -> bool:
    return table.is_text(column) and any(map(is_word, table.text(column, 3)))


def _is_copy(cells: Array, labels: Array) -> bool:
    both = (cells != "") & (labels != "")
    return is_renaming(cells[both], labels[both])
