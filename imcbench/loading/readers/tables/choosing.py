"""Which of the tables are views, which has the labels, and which are left out."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from imcbench.errors import InputError, unknown
from imcbench.loading.limits import MAX_VIEWS, check_limit
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.checks import check_known, is_folder, split_name, tell
from imcbench.loading.readers.numbers import is_word
from imcbench.loading.readers.tables.direction import oriented
from imcbench.loading.readers.tables.files import VIEW_SUFFIXES
from imcbench.loading.readers.tables.folder import matrix_files, read_matrices, sources_in
from imcbench.loading.readers.tables.long import widened
from imcbench.loading.readers.tables.parsing import Source
from imcbench.loading.readers.tables.roles import (
    CLINICAL_TABLE,
    EVENT_COLUMN,
    ID_COLUMN,
    LABEL_COLUMN,
    LABEL_TABLE,
    MASK_TABLE,
    OUTCOME_COLUMN,
    RESULT_COLUMNS,
    SAVED_INDEX,
    TIME_COLUMN,
)
from imcbench.loading.readers.tables.table import Table

_MAX_CLINICAL_COLUMNS = 100  # a wider table with an outcome among its columns is still a view
_OUTCOME_ROLES = OUTCOME_COLUMN, TIME_COLUMN, EVENT_COLUMN
_DESCRIBES, _OUTCOMES = "describes the samples", "holds outcomes"


@dataclass(frozen=True)
class Tables:
    """The tables of views, and at most one other: of `labels`, or of `records` of the samples.

    Records have the labels in some of their columns, and may list samples that have no view.
    `label_names` are the names that the labels' columns go by, and `notes` say what is left out.
    """

    views: list[Table]
    labels: Table | None = None
    records: Table | None = None
    label_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def find_tables(path: Path, options: ReadOptions) -> Tables:
    sources, files = sources_in(path, options), matrix_files(path, options)
    chosen = options.views if not options.columns and len(options.long) < 4 else ()
    matrices = [] if chosen and set(chosen) <= set(sources) else read_matrices(files)
    if len(sources) == 1 and not is_folder(path):
        return Tables(widened(oriented([sources.popitem()[1].read(options)], options), options))
    check_known("view", chosen, [*sources, *(table.name for table in matrices)])
    given = options.labels.partition(":")[0]
    holder = next((n for n in sources if ":" in options.labels and is_name_of(n, given)), None)
    labelled = [n for n in sources if is_name_of(n, options.labels) or LABEL_TABLE.fullmatch(n)]
    wanted = [n for n in sources if n != holder and (not chosen or n in [*chosen, *labelled])]
    check_limit("The set of tables", len(wanted) - 1, MAX_VIEWS, "views or more")

    asked = [*chosen, *labelled, *options.categorical, *options.known]
    free = [name for name in wanted if name not in asked]
    aside = {name: why for name in free if (why := _by_name(name, sources[name]))}
    if len(aside) == 1 and not matrices and set(wanted) <= {*aside, *labelled}:
        aside = {}  # the only table is the view, whatever it holds
    tables = [sources[name].read(options) for name in wanted if name not in aside]
    names = [table.name for table in [*tables, *matrices] if table.name not in labelled]
    for table in [table for table in tables if table.name in free or _is_result(table)]:
        if why := _by_content(table, [name for name in names if name not in [*aside, table.name]]):
            aside[table.name] = why
            tables.remove(table)
    tables += [table for table in matrices if not chosen or table.name in chosen]
    unused = {n: s for n, s in sources.items() if n not in [table.name for table in tables]}
    tables = widened(oriented(tables, options, lambda: _peeked(unused.values())), options)

    records = _records(unused, holder, aside, tables, options)
    notes = [f"{sources[name].place} {why}, and is left out" for name, why in aside.items()]
    for name, note in zip(aside, notes, strict=True):
        tell(
            f"{note}; --views {','.join([*(n for n in names if n not in aside), name])!r} uses it."
        )
    named = list(filter(_is_named_like_labels, tables))
    labels = None if records else _label_table(tables, named, options)
    if not (views := [table for table in tables if table not in [labels, *named]]):
        raise InputError(f"{path} has no table of features ({', '.join(VIEW_SUFFIXES)}).")
    if not (options.labels or options.views or options.known or labels or records):
        _check_for_classes(views)
    holders = [table for table in [labels, *named] if table and table.has_header]
    label_names = [table.columns[-1] for table in holders if _has_one_column(table)]
    labels = None if options.labels == NONE else labels
    return Tables(views, labels, records, tuple(label_names), tuple(notes))


def is_name_of(table_name: str, given: str) -> bool:
    """Whether `given` names the table, with or without the suffix of its file."""
    return table_name in (given, split_name(Path(given))[0])


def _by_name(name: str, source: Source) -> str:
    """Why the table is no view, as far as that shows before it is parsed; or else ""."""
    if source.is_hidden:
        return "is hidden"
    if source.layout and not source.layout.is_view:
        return f"has layout {source.layout.name}"
    is_measured = source.layout and source.layout.kind
    return _DESCRIBES if CLINICAL_TABLE.fullmatch(name) and not is_measured else ""


def _by_content(table: Table, others: list[str]) -> str:
    """Why the table is no view beside the `others`; or else ""."""
    if _is_result(table):
        return "is a result of clustering"
    if not others or table.layout:
        return ""
    # Its first column counts too, since it may yet be turned.
    lists = [table.columns, table.text(0, _MAX_CLINICAL_COLUMNS + 1).tolist()]
    for names in [names for names in lists if len(names) <= _MAX_CLINICAL_COLUMNS]:
        outcome, time, event = (any(map(role.fullmatch, names)) for role in _OUTCOME_ROLES)
        if outcome or (time and event):
            return _OUTCOMES
    width = len(others)
    names_views = {name.removeprefix("has_") for name in table.columns[-width:]} == set(others)
    is_like = MASK_TABLE.fullmatch(table.name) and len(table.columns) <= width + 2
    if MASK_TABLE.fullmatch(table.name) and "mask" in table.name.lower():  # perhaps of entries
        is_like, width = True, max(1, len(table.columns) - 1)
    if names_views or is_like:
        last = range(len(table.columns))[-width:][:_MAX_CLINICAL_COLUMNS]
        marks = {cell.lower() for column in last for cell in table.text(column, 1000)}
        if marks <= {"0", "1", "0.0", "1.0", "true", "false", ""}:
            return "marks what is observed"
    return ""


def _is_result(table: Table) -> bool:
    return any(table.columns[1 : len(columns) + 1] == columns for columns in RESULT_COLUMNS)


def _peeked(sources: Iterable[Source]) -> list[Table]:
    tables = []
    for source in sources:
        with suppress(InputError):  # a table that is left out may hold anything
            tables += [] if source.is_hidden else [source.peek()]
    return tables


def _records(
    unused: Mapping[str, Source],
    holder: str | None,
    aside: Mapping[str, str],
    used: list[Table],
    options: ReadOptions,
) -> Table | None:
    """The table that is no view and has the labels among its columns, which it is given as such."""
    name = options.labels

    def read(source: Source) -> Table:
        table = replace(source.read(options), describes_samples=True)
        return oriented([table, *(replace(t, samples_in="rows") for t in used)], options)[0]

    if holder:
        table, pattern = read(unused[holder]), name.partition(":")[2]
        table.label_columns = table.matching(pattern)
        if not table.label_columns:
            raise unknown(f"column in {table.source}:", pattern, table.columns[:30])
        return table
    if name == NONE or not unused or any(_has_labels(table, name) for table in used):
        return None
    found = []
    for key, source in unused.items():
        if name or aside.get(key) in (_DESCRIBES, _OUTCOMES):
            with suppress(InputError):
                table = read(source)
                called = table.called(LABEL_COLUMN)
                table.label_columns = table.matching(name) if name else called[:1]
                found += [table] if table.label_columns else []
    if len(found) > 1:
        fix = " or ".join(f"--labels '{t.name}:{t.columns[t.label_columns[0]]}'" for t in found)
        raise InputError(f"More than one table has a column {name or 'of labels'!r}. Give {fix}.")
    return found[0] if found else None


def _has_labels(table: Table, name: str) -> bool:
    if name:
        return name in table.columns or is_name_of(table.name, name)
    return _is_named_like_labels(table) or bool(table.called(LABEL_COLUMN))


def _is_named_like_labels(table: Table) -> bool:
    """A name such as y.csv counts only for a single column: a wide y.csv is a view."""
    named = LABEL_TABLE.fullmatch(table.name)
    return bool(named) and ("label" in table.name.lower() or _has_one_column(table))


def _label_table(tables: list[Table], named: list[Table], options: ReadOptions) -> Table | None:
    """The one that is given, or else named like labels, or else a single column of words."""
    given = [table for table in tables if is_name_of(table.name, options.labels)]
    if given and options.labels != NONE:
        return given[0]
    words = [
        t
        for t in tables
        if _has_one_column(t) and all(map(is_word, t.text(len(t.columns) - 1)[t.filled]))
    ]
    found = named or [table for table in words if not table.categorical(options)]
    if len(found) > 1 and options.labels != NONE:
        fix = " or ".join(f"--labels {table.name!r}" for table in found)
        raise InputError(f"More than one table could hold the labels. Give {fix}.")
    if found and not named and options.labels != NONE:
        fix = f"--categorical {found[0].name!r} makes it a view"
        tell(f"{found[0].source} is taken as the labels; {fix}.")
    return found[0] if found else None


def _check_for_classes(views: list[Table]) -> None:
    """Stop at one column of whole numbers, with ten samples or more to a number."""
    for table in filter(_has_one_column, views if len(views) > 1 else []):
        cells = table.text(len(table.columns) - 1)[table.filled]
        numbers = {cell.removesuffix(".0") for cell in np.unique(cells)}
        if 1 < len(numbers) <= len(cells) / 10 and all(n.lstrip("-").isdecimal() for n in numbers):
            raise InputError(
                f"{table.source} is one column of a few whole numbers. Give --labels "
                f"{table.name!r} if they are the true classes, or --labels none if it is a view."
            )


def _has_one_column(table: Table) -> bool:
    """Whether it has one column apart from IDs."""
    first, width = table.columns[0], len(table.columns)
    if width != 2:
        return width == 1
    is_named = SAVED_INDEX.fullmatch(first) or ID_COLUMN.fullmatch(first)
    return bool(is_named) or is_word(table.text(0, 1)[0])
