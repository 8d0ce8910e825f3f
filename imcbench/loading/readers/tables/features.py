"""Turns a table's columns into features."""

from collections.abc import Iterable
from contextlib import suppress
from unicodedata import normalize

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import check_value_count
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers import numbers
from imcbench.loading.readers.checks import warn
from imcbench.loading.readers.tables.table import Table


def features(
    table: Table, columns: list[int], options: ReadOptions
) -> tuple[Array, list[tuple[str, int]]]:
    """The values, and each feature's name and column. A category becomes a 0/1 feature."""
    categorical = table.categorical(options)
    as_text = [c for c in columns if table.is_text(c) and c not in categorical]
    decimal = options.decimal or decimal_mark(table, as_text)
    if not as_text and categorical.isdisjoint(columns):
        values = numbers.erase_codes(table.values(columns), options.na_values)
        return values, [(table.columns[c] or str(c + 1), c) for c in columns]
    blocks = []
    origins: list[tuple[str, int]] = []
    for column in columns:
        name = table.columns[column] or str(column + 1)
        if column in categorical:
            answers = categories(table, column, options)[:, None]
            levels = sorted(set(answers.flat) - {""}) or [""]
            origins += [(f"{name}={level}", column) for level in levels]
            check_value_count(table.source, len(answers) * len(origins))
            blocks.append(np.where(answers == "", np.nan, answers == np.array(levels, object)))
        else:
            origins.append((name, column))
            blocks.append(_numbers(table, column, decimal, options))
    return np.column_stack(blocks), origins


def categories(table: Table, column: int, options: ReadOptions) -> Array:
    """The column as `spelt_alike` gives it, with a warning of answers that differ only in case."""
    answers = spelt_alike(table.text(column), options)
    if pair := near_twins(answers):
        warn(
            f"{table.place(answers.tolist().index(pair[1]), column)}: {pair[1]!r} and {pair[0]!r} "
            "count as two categories. If they are one, spell them alike."
        )
    return answers


def spelt_alike(cells: Array, options: ReadOptions) -> Array:
    """The cells with "" for a gap, and one spelling for 1 and 1.0, or for two codings of é."""
    codes, spelling = numbers.missing_codes(options.na_values), {}
    for cell in dict.fromkeys(cells):
        text = normalize("NFKC", cell)
        whole, _, fraction = text.replace(",", ".").partition(".")
        is_whole = whole.lstrip("-").isdecimal() and fraction in ("0", "00")
        is_gap = _is_gap(text, options) or numbers.parse(whole if is_whole else text) in codes
        spelling[cell] = "" if is_gap else whole if is_whole else text
    return np.array([spelling[cell] for cell in cells], object)


def near_twins(answers: Iterable[str]) -> tuple[str, str] | None:
    """The first pair such as Yes and yes. They stay two, since the genotypes Aa and AA are."""
    firsts: dict[str, str] = {}
    pairs = ((firsts.setdefault(a.casefold().rstrip("."), a), a) for a in answers if a)
    return next((pair for pair in pairs if pair[0] != pair[1]), None)


def _is_gap(text: str, options: ReadOptions) -> bool:
    return text.lower() in numbers.MISSING_WORDS or text in options.na_values


def _numbers(table: Table, column: int, decimal: str, options: ReadOptions) -> Array:
    if not table.is_text(column):
        return numbers.erase_codes(table.values([column]), options.na_values)
    cells, name = table.text(column), table.columns[column]
    values = _parse_column(cells, decimal)
    for row in np.flatnonzero(np.isnan(values)).tolist():
        if not _is_gap(cells[row], options):
            fix = (
                "If it marks a gap, add it to --na-values; if the column holds no numbers, give "
                f"--categorical {name!r} or --drop {name!r}"
            )
            if numbers.is_number(cells[row]):
                fix = f"The decimal mark is {decimal!r} elsewhere; --decimal sets it"
            elif table.transposed and row == 0 and table.id_column is not None:
                header = table.text(table.id_column)[row]
                fix += f"; if {header!r} is no sample, give --drop {header!r}"
            elif row == 0:
                fix += "; if this row is the header, give --header-row"
            raise InputError(f"{table.place(row, column)}: {cells[row]!r} is not a number. {fix}.")
    return numbers.erase_codes(values, options.na_values)


def _parse_column(cells: Array, decimal: str) -> Array:
    """The column as floats, with NaN for what is no number."""
    if decimal == "." and "_" not in "".join(cells):  # Python would read 1_000 as a number
        with suppress(ValueError):  # the quick way, for a column of plain numbers
            return np.where(cells == "", "nan", cells).astype(float)
    return np.array([numbers.parse(text, decimal) for text in cells], float)


def decimal_mark(table: Table, columns: list[int]) -> str:
    """The mark of the first number that can be read in one way only. 1,234 can in two."""
    # Where semicolons separate the columns, a point may well group thousands.
    doubtful = ",." if table.separator == ";" else ","
    if not any(mark in "".join(table.text(c)) for c in columns for mark in doubtful):
        return "."
    example = ""
    for column in columns:
        for row, text in enumerate(table.text(column)):
            point, comma = numbers.parse(text, "."), numbers.parse(text, ",")
            if (point is None) != (comma is None):
                return "." if comma is None else ","
            if point != comma and not example and any(mark in text for mark in doubtful):
                example = f"{table.place(row, column)}: {text!r} could be {point:g} or {comma:g}"
    if example:
        raise InputError(f"{example}. Give --decimal point or --decimal comma.")
    return "."
