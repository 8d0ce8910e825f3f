"""Turns a table's columns into features."""

import warnings
from fnmatch import fnmatchcase
from unicodedata import normalize

import numpy as np

from imcbench.data.readers import numbers
from imcbench.data.readers.draft import erase_codes
from imcbench.data.readers.limits import check_values
from imcbench.data.readers.options import Options
from imcbench.data.readers.table import Table
from imcbench.data.views import Array
from imcbench.errors import InputError


def matching(table: Table, pattern: str) -> list[int]:
    """The columns that a name, a range `first:last` or a pattern such as `q*` stands for."""
    names = table.columns
    if pattern and (exact := [c for c, name in enumerate(names) if name == pattern]):
        return exact
    first, colon, last = pattern.partition(":")
    if colon and first in names and last in names:
        return list(range(names.index(first), names.index(last) + 1))
    return [c for c, name in enumerate(names) if name and fnmatchcase(name, pattern)]


def categorical_columns(table: Table, options: Options) -> set[int]:
    """Those that `categorical` names, or all of them if it names the table."""
    found = {column for pattern in options.categorical for column in matching(table, pattern)}
    by_table = table.name in options.categorical and table.name not in table.columns
    return set(range(len(table.columns))) if by_table else found


def features(
    table: Table, columns: list[int], options: Options
) -> tuple[Array, list[str], list[int]]:
    """The values, and each feature's name and column. A category becomes a 0/1 feature."""
    categorical = categorical_columns(table, options)
    numeric = [column for column in columns if column not in categorical]
    decimal = options.decimal or _decimal_mark(table, numeric)
    blocks, origins = [], []
    names: list[str] = []
    for column in columns:
        name = table.columns[column] or str(column + 1)
        if column in categorical:
            answers = categories(table, column, options)
            levels = sorted(set(answers) - {""}) or [""]
            check_values(table.source, len(answers) * (len(names) + len(levels)))
            flags = answers[:, None] == np.array(levels, object)
            blocks.append(np.where(answers[:, None] == "", np.nan, flags))
            added = [f"{name}={level}" for level in levels]
        else:
            blocks.append(_numbers(table, column, decimal, options))
            added = [name]
        names += added
        origins += [column] * len(added)
    return np.column_stack(blocks), names, origins


def categories(table: Table, column: int, options: Options) -> Array:
    """The cells with "" for a gap, and one spelling for 1 and 1.0, or for two codings of é."""
    cells, codes, spelling = table.cells[:, column], numbers.codes(options.na_values), {}
    for cell in dict.fromkeys(cells):
        text = normalize("NFKC", cell)
        number = numbers.parse(text)
        whole, _, fraction = text.replace(",", ".").partition(".")
        is_whole = whole.lstrip("-").isdecimal() and fraction in ("0", "00")
        is_gap = _is_gap(text, options) or (int(whole) if is_whole else number) in codes
        spelling[cell] = "" if is_gap else whole if is_whole else text
    answers = np.array([spelling[cell] for cell in cells], object)
    _report_lookalikes(table, column, answers)
    return answers


def _report_lookalikes(table: Table, column: int, answers: Array) -> None:
    """Yes and yes may be one answer, but the genotypes Aa and AA are two."""
    firsts: dict[str, str] = {}
    for row, answer in enumerate(answers):
        if (first := firsts.setdefault(answer.casefold().rstrip("."), answer)) != answer:
            warnings.warn(
                f"{table.place(row, column)}: {answer!r} and {first!r} count as two categories. "
                "If they are one, spell them alike.",
                stacklevel=1,
            )
            return


def _is_gap(text: str, options: Options) -> bool:
    return text.lower() in numbers.MISSING or text in options.na_values


def _numbers(table: Table, column: int, decimal: str, options: Options) -> Array:
    cells = table.cells[:, column]
    values = numbers.parse_column(cells, decimal)
    for row in np.flatnonzero(np.isnan(values)).tolist():
        if not _is_gap(cells[row], options):
            name = table.columns[column]
            fix = (
                "If it marks a gap, add it to --na-values; if the column holds no numbers, give "
                f"--categorical {name!r} or --drop {name!r}"
            )
            if numbers.is_number(cells[row]):
                fix = f"The decimal mark is {decimal!r} elsewhere; --decimal sets it"
            elif row == 0:
                fix += "; if this row is the header, give --header-row"
            raise InputError(f"{table.place(row, column)}: {cells[row]!r} is not a number. {fix}.")
    return erase_codes(values, options)


def _decimal_mark(table: Table, columns: list[int]) -> str:
    """The mark of the first number that can be read in one way only. 1,234 can in two."""
    # Where semicolons separate the columns, a point may well group thousands.
    doubtful = ",." if table.separator == ";" else ","
    if not any(mark in "".join(table.cells[:, c]) for c in columns for mark in doubtful):
        return "."
    example = ""
    for column in columns:
        for row, text in enumerate(table.cells[:, column]):
            point, comma = numbers.parse(text, "."), numbers.parse(text, ",")
            if (point is None) != (comma is None):
                return "." if comma is None else ","
            if point != comma and not example and any(mark in text for mark in doubtful):
                example = f"{table.place(row, column)}: {text!r} could be {point:g} or {comma:g}"
    if example:
        raise InputError(f"{example}. Give --decimal point or --decimal comma.")
    return "."
