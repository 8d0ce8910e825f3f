"""Which tables a path holds, and which of them has the labels."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path

from imcbench.data.readers.cells import TABLE_SUFFIXES
from imcbench.data.readers.columns import categorical_columns
from imcbench.data.readers.ids import names_ids
from imcbench.data.readers.limits import MAX_VIEWS, check_limit
from imcbench.data.readers.numbers import is_word
from imcbench.data.readers.options import NONE, Options
from imcbench.data.readers.table import PROSE, Table, tables_in
from imcbench.errors import InputError, unknown

# What `imcbench cluster` writes after the ID. Such a table is a result, never data.
RESULT_COLUMNS = ["cluster", "stability"]

_LABEL_TABLE = re.compile(r"(.*[\W_])?labels?|y|gt|(ground.?)?truth|class(es)?|targets?", re.I)
_OTHER_DATA = (".xls", ".ods", ".mat", ".npz", ".npy", ".gz", ".parquet")


def table_files(folder: Path) -> list[Path]:
    """A folder's tables, with `view2` before `view10`."""
    files = [file for file in _visible(folder) if file.suffix.lower() in TABLE_SUFFIXES]
    return [file for file in files if not PROSE.fullmatch(file.stem)]


def find_tables(path: Path, options: Options) -> tuple[list[Table], Table | None]:
    """The tables of views, and the table of labels."""
    parsers: dict[str, Callable[[], Table]] = {}
    for file in _files(path) if path.is_dir() else [path]:
        for name, parse in tables_in(file, options).items():
            if parsers.setdefault(name, parse) is not parse:
                raise InputError(f"{path} has two tables called {name!r}. Rename or remove one.")
    if len(parsers) == 1 and not path.is_dir():
        return [parsers.popitem()[1]()], None
    tables = [parsers[name]() for name in _wanted(list(parsers), options)]
    for table in [table for table in tables if table.columns[1:] == RESULT_COLUMNS]:
        warnings.warn(f"{table.source} is a result of clustering, and is left out.", stacklevel=1)
        tables.remove(table)
    named = [table for table in tables if _is_named_labels(table)]
    labels = _label_table(tables, named, options)
    views = [table for table in tables if table not in [labels, *named]]
    if not views:
        raise InputError(f"{path} has no table of features ({', '.join(TABLE_SUFFIXES)}).")
    return views, None if options.labels == NONE else labels


def _visible(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if file.is_file() and file.name[0] not in ".~"]
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda m: m[0].zfill(20), f.name.lower()))


def _files(folder: Path) -> list[Path]:
    if others := [file.name for file in _visible(folder) if file.suffix.lower() in _OTHER_DATA]:
        warnings.warn(
            f"Of a folder, only {', '.join(TABLE_SUFFIXES)} files are read, so not "
            f"{', '.join(others)}.",
            stacklevel=1,
        )
    return table_files(folder)


def _wanted(names: list[str], options: Options) -> list[str]:
    """Tables that `views` leaves out are not parsed, so they may hold anything."""
    if options.views and not options.columns:
        if absent := [name for name in options.views if name not in names]:
            raise unknown("view", absent[0], names)
        given = [*options.views, options.labels, Path(options.labels).stem]
        names = [name for name in names if name in given or _LABEL_TABLE.fullmatch(name)]
    check_limit("The set of tables", len(names) - 1, MAX_VIEWS, "views or more")
    return names


def _is_named_labels(table: Table) -> bool:
    """Beside x.csv, a wide y.csv is a second view."""
    named = _LABEL_TABLE.fullmatch(table.name)
    return bool(named) and ("label" in table.name.lower() or _is_narrow(table))


def _label_table(tables: list[Table], named: list[Table], options: Options) -> Table | None:
    if options.labels not in ("", NONE):
        names = options.labels, Path(options.labels).stem
        if given := [table for table in tables if table.name in names]:
            return given[0]
    words = [t for t in tables if _is_narrow(t) and all(map(is_word, t.cells[~t.blank, -1]))]
    found = named or [table for table in words if not categorical_columns(table, options)]
    if len(found) > 1 and options.labels != NONE:
        fix = " or ".join(f"--labels {table.name!r}" for table in found)
        raise InputError(f"More than one table could hold the labels. Give {fix}.")
    if found and not named and options.labels != NONE:
        warnings.warn(
            f"{found[0].source} is taken as the labels; --categorical {found[0].name!r} makes it "
            "a view.",
            stacklevel=1,
        )
    return found[0] if found else None


def _is_narrow(table: Table) -> bool:
    """Whether it has one column, apart from IDs."""
    first, width = table.columns[0], len(table.columns)
    return width == 1 or (
        width == 2 and (names_ids(first) or not first or is_word(table.cells[0, 0]))
    )
