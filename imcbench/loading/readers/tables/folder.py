"""Which tables a file or folder holds, and which of them has the labels."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from imcbench.errors import InputError, unknown
from imcbench.loading.limits import MAX_VIEWS, check_limit
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.checks import check_known, files_in, is_folder, split_name, warn
from imcbench.loading.readers.numbers import is_word
from imcbench.loading.readers.tables.cells import TABLE_SUFFIXES, VIEW_SUFFIXES
from imcbench.loading.readers.tables.long import widened
from imcbench.loading.readers.tables.parsing import Parser, tables_in
from imcbench.loading.readers.tables.roles import (
    ID_COLUMN,
    LABEL_TABLE,
    NOTES_TABLE,
    RESULT_COLUMNS,
)
from imcbench.loading.readers.tables.table import Table

_OTHER_DATA = (".xls", ".ods", ".mat", ".npz", ".h5ad", ".h5mu", ".gz")


@dataclass(frozen=True)
class Tables:
    """The tables of views, and at most one other: of `labels`, or of `records` of the samples.

    Records have the labels in some of their columns, and may list samples that have no view.
    """

    views: list[Table]
    labels: Table | None = None
    records: Table | None = None


def table_files(folder: Path) -> list[Path]:
    """The file itself, or a folder's tables: not `rna.npy` or `rna.csv.gz` beside an `rna.csv`."""
    if not is_folder(folder):
        return [folder]
    plain = files_in(folder, TABLE_SUFFIXES)
    names = {file.stem for file in plain}
    files = [
        f for f in files_in(folder, VIEW_SUFFIXES) if f in plain or split_name(f)[0] not in names
    ]
    return [file for file in files if not NOTES_TABLE.fullmatch(split_name(file)[0])]


def find_tables(path: Path, options: ReadOptions) -> Tables:
    parsers = _parsers(path, options)
    if len(parsers) == 1 and not is_folder(path):
        table = parsers.popitem()[1]()
        return Tables(widened([table], options))
    records = _named_records(parsers, options)
    wanted = _wanted([name for name in parsers if not records or name != records.name], options)
    tables = [parsers[name]() for name in wanted]
    records = records or _records_among(
        [p for n, p in parsers.items() if n not in wanted], tables, options
    )
    tables = widened(tables, options)
    for table in [table for table in tables if table.columns[1:] in RESULT_COLUMNS]:
        warn(f"{table.source} is a result of clustering, and is left out.")
        tables.remove(table)
    named = list(filter(_is_named_like_labels, tables))
    labels = None if records else _label_table(tables, named, options)
    if not (views := [table for table in tables if table not in [labels, *named]]):
        raise InputError(f"{path} has no table of features ({', '.join(VIEW_SUFFIXES)}).")
    return Tables(views, None if options.labels == NONE else labels, records)


def is_name_of(table_name: str, given: str) -> bool:
    """Whether `given` names the table, with or without the suffix of its file."""
    return table_name in (given, split_name(Path(given))[0])


def _parsers(path: Path, options: ReadOptions) -> dict[str, Parser]:
    files = table_files(path)
    if is_folder(path):
        data = files_in(path, [*VIEW_SUFFIXES, *_OTHER_DATA])
        if others := [f.name for f in data if f not in files and not NOTES_TABLE.fullmatch(f.stem)]:
            has_h5ad = any(name.endswith(".h5ad") for name in others)
            advice = " To read the .h5ad files, name only them with --views." if has_h5ad else ""
            warn(f"Left out of {path}, as copies or as no tables: {', '.join(others)}.{advice}")
    parsers: dict[str, Parser] = {}
    for file in files:
        for name, parse in tables_in(file, options, as_text=False).items():
            if parsers.setdefault(name, parse) is not parse:
                raise InputError(f"{path} has two tables called {name!r}. Rename or remove one.")
    return parsers


def _named_records(parsers: dict[str, Parser], options: ReadOptions) -> Table | None:
    """The table that `labels` names as TABLE:COLUMN, with those columns as its labels."""
    given, _, pattern = options.labels.partition(":")
    if not pattern or not (names := [name for name in parsers if is_name_of(name, given)]):
        return None
    table = parsers[names[0]]()
    table.label_columns = table.matching(pattern)
    if not table.label_columns:
        raise unknown(f"column in {table.source}:", pattern, table.columns[:30])
    return table


def _records_among(left_out: list[Parser], used: list[Table], options: ReadOptions) -> Table | None:
    """The table that has the column `labels`, if none that is used has it or bears its name."""
    name = options.labels
    if name in ("", NONE) or any(name in t.columns or is_name_of(t.name, name) for t in used):
        return None
    found = []
    for parse in left_out:
        with suppress(InputError):  # a table that is left out may hold anything
            found += [table for table in [parse()] if name in table.columns]
    if len(found) > 1:
        fix = " or ".join(f"--labels '{table.name}:{name}'" for table in found)
        raise InputError(f"More than one table has a column {name!r}. Give {fix}.")
    for table in found:
        table.label_columns = table.matching(name)
    return found[0] if found else None


def _wanted(names: list[str], options: ReadOptions) -> list[str]:
    """Tables that `views` leaves out are not parsed, so they may hold anything."""
    if options.views and not options.columns and len(options.long) < 4:
        check_known("view", options.views, names)
        labels = [n for n in names if is_name_of(n, options.labels) or LABEL_TABLE.fullmatch(n)]
        names = [name for name in names if name in options.views or name in labels]
    check_limit("The set of tables", len(names) - 1, MAX_VIEWS, "views or more")
    return names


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
        warn(f"{found[0].source} is taken as the labels; {fix}.")
    return found[0] if found else None


def _has_one_column(table: Table) -> bool:
    """Whether it has one column apart from IDs."""
    first, width = table.columns[0], len(table.columns)
    if width != 2:
        return width == 1
    return not first or bool(ID_COLUMN.fullmatch(first)) or is_word(table.text(0)[0])
