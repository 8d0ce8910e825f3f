"""Turns a table's columns into features."""

import re
from collections import Counter
from contextlib import suppress
from itertools import groupby
from typing import Any
from unicodedata import normalize

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import check_value_count
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers import numbers
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.tables.table import Table

_GENOTYPE = re.compile(r"(([a-z])/?\2)+", re.I)


def features(
    table: Table, columns: list[int], options: ReadOptions
) -> tuple[Any, list[str], list[int]]:
    """The values, and each feature's name and column. A category becomes a 0/1 feature."""
    categorical = table.categorical(options)
    textual = set(table.text_columns) if table.numbers is not None else set(columns)
    special = categorical | textual
    runs = [(is_special, list(run)) for is_special, run in groupby(columns, special.__contains__)]
    as_text = [c for is_special, run in runs if is_special for c in run if c not in categorical]
    decimal = options.decimal or table.decimal or decimal_mark(table, as_text)
    names: list[str] = []
    blocks, origins = [], []
    for is_special, run in runs:
        for part in [[column] for column in run] if is_special else [run]:
            own = [table.columns[column] or str(column + 1) for column in part]
            if part[0] in categorical:
                answers = categories(table, part[0], options)[:, None]
                levels = sorted(set(answers.flat) - {""}) or [""]
                own, part = [f"{own[0]}={level}" for level in levels], part * len(levels)
                check_value_count(table.source, len(answers) * (len(names) + len(own)))
                blocks.append(np.where(answers == "", np.nan, answers == np.array(levels, object)))
            else:
                values = _numbers(table, part[0], decimal, options) if is_special else None
                values = table.values(part) if values is None else values[:, None]
                blocks.append(numbers.erase_codes(values, options.na_values))
            names += own
            origins += part
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks), names, origins


def categories(table: Table, column: int, options: ReadOptions) -> Array:
    """The column as `spelt_alike` gives it, with one spelling for answers such as Yes and yes."""
    answers, name = spelt_alike(table.text(column), options), table.columns[column]
    counts = Counter(answers[answers != ""])
    known = options.known_features
    levels = sorted(f.removeprefix(f"{name}=") for f in known if f.startswith(f"{name}="))
    usual: dict[str, str] = {}
    for answer in [*levels, *(answer for answer, _ in counts.most_common())]:
        # The genotypes Aa and AA are two.
        key = answer if _GENOTYPE.fullmatch(answer) else answer.casefold().rstrip(".")
        if usual.setdefault(key, answer) != answer and answer not in levels:
            counts[answer] = -1
    spelling = {a: usual[a.casefold().rstrip(".")] for a, count in counts.items() if count < 0}
    if not spelling or options.keeps(name):
        return answers
    rare = next(iter(spelling))
    tell(
        f"{table.place(answers.tolist().index(rare), column)}: {rare!r} is read as "
        f"{spelling[rare]!r}; --keep {name!r} keeps them apart."
    )
    return np.array([spelling.get(answer, answer) for answer in answers], object)


def spelt_alike(cells: Array, options: ReadOptions) -> Array:
    """The cells with "" for a gap, and one spelling for 1 and 1.0, or for two codings of é."""
    codes, spelling = numbers.missing_codes(options.na_values), {}
    for cell in dict.fromkeys(cells):
        text = normalize("NFKC", cell)
        whole, _, fraction = text.replace(",", ".").partition(".")
        is_whole = whole.lstrip("-").isdecimal() and fraction in ("0", "00")
        is_gap = text.lower() in numbers.MISSING_WORDS or text in options.na_values
        is_gap |= numbers.parse(whole if is_whole else text) in codes
        spelling[cell] = "" if is_gap else whole if is_whole else text
    return np.array([spelling[cell] for cell in cells], object)


def _numbers(table: Table, column: int, decimal: str, options: ReadOptions) -> Array:
    cells, name = table.text(column), table.columns[column]
    values = _parse_column(cells, decimal)
    for row in np.flatnonzero(np.isnan(values)).tolist():
        if not numbers.is_gap(cells[row], options.na_values):
            fix = (
                "If it marks a gap, add it to --na-values; if the column holds no numbers, give "
                f"--categorical {name!r} or --drop {name!r}"
            )
            if numbers.is_number(cells[row]):
                fix = f"The decimal mark is {decimal!r} elsewhere; --decimal sets it"
            elif np.isnan(values).all() and 1 < len(set(cells)) <= len(cells) / 2:
                fix += f"; if it holds the true classes, give --labels {name!r}"
            elif np.isnan(values).all() and len(set(cells)) == len(cells) > 2:
                fix += f"; if it names the samples, give --id-column {name!r}"
            elif table.transposed and row == 0 and table.id_column is not None:
                header = table.text(table.id_column)[row]
                fix += f"; if {header!r} is no sample, give --drop {header!r}"
            elif row == 0:
                fix += "; if this row is the header, give --header-row"
            raise InputError(f"{table.place(row, column)}: {cells[row]!r} is not a number. {fix}.")
    return values


def _parse_column(cells: Array, decimal: str) -> Array:
    """The column as floats, with NaN for what is no number."""
    if decimal == "." and "_" not in "".join(cells):  # Python would read 1_000 as a number
        with suppress(ValueError):  # the quick way, for a column of plain numbers
            return np.where(cells == "", "nan", cells).astype(float)
    return np.array([numbers.parse(text, decimal) for text in cells], float)


def decimal_mark(table: Table, columns: list[int], default: str = ".") -> str:
    """The mark of the first number that can be read in one way only. 1,234 can in two."""
    # Where semicolons separate the columns, a point may well group thousands.
    doubtful = ",." if table.separator == ";" else ","
    example = ""
    for column in columns:
        cells = table.text(column)
        for row, text in enumerate(cells if {*".,"} & {*"".join(cells)} else []):
            point, comma = numbers.parse(text, "."), numbers.parse(text, ",")
            if (point is None) != (comma is None):
                return "." if comma is None else ","
            if point != comma and not example and any(mark in text for mark in doubtful):
                example = f"{table.place(row, column)}: {text!r} could be {point:g} or {comma:g}"
    if example:
        raise InputError(f"{example}. Give --decimal point or --decimal comma.")
    return default
