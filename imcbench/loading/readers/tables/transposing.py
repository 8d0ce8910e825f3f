"""Tables with a column per sample."""

import re
from dataclasses import replace

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import listed, tell
from imcbench.loading.readers.numbers import is_gap, is_number, is_word, parse
from imcbench.loading.readers.tables.features import features
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.tables.names import like_gene_numbers
from imcbench.loading.readers.tables.roles import (
    ANNOTATION_COLUMN,
    FEATURE_COLUMN,
    PLACE_COLUMNS,
    QUANTITY_WORD,
    SAVED_INDEX,
)
from imcbench.loading.readers.tables.table import Table, matching

_TRIED_CELLS = 200
LEADING_COLUMNS = 10  # those that describe the rows are mostly among the first so many


def name_column(table: Table) -> int:
    """The column that would name the rows: the first, unless that counts or places them."""
    if any(pattern.fullmatch(table.columns[0]) for pattern, _ in PLACE_COLUMNS):
        first = enumerate(table.columns[:LEADING_COLUMNS])
        return next((column for column, name in first if FEATURE_COLUMN.fullmatch(name)), 0)
    if len(table.columns) > 2 and SAVED_INDEX.fullmatch(table.columns[0]) and table.is_text(1):
        counts = all(map(str.isdecimal, table.text(0, 20)))
        return int(counts and not any(map(is_number, table.text(1, 20))))
    return 0


def transposed(table: Table, options: ReadOptions) -> Table:
    """The table turned: its header holds the IDs, and its first column the features' names.

    Each second header becomes a column, which may hold labels but is no feature.
    """
    body, key = table.without_blank_rows(), name_column(table)
    names = body.text(key).tolist()
    is_known = table.layout or FEATURE_COLUMN.fullmatch(table.columns[key])
    has_names = any(map(is_word, names)) or like_gene_numbers(names)
    if not (named := bool(is_known or not table.columns[key] or has_names)):
        names = numbered(len(names))
    columns = list(range(key + named, len(table.columns)))
    dropped = table.matching(*(p for p in options.drop if not matching(names, p)))
    found = annotations(body, [c for c in columns if c not in dropped], options)
    if found:
        shown = [table.columns[c] for c in found]
        tell(
            f"{table.source}: left out as annotation: {listed(shown)}; --keep {shown[0]!r} makes "
            "that a sample."
        )
    if not (samples := sorted(set(columns) - {*dropped, *found})):
        raise InputError(f"{table.source} has no column of samples left.")
    if not table.layout and table.has_header:
        _check_one_quantity(table, [table.columns[column] for column in samples], options)
    headers = [table.columns, *table.second_headers] if table.has_header else []
    text = np.array([[row[c] for row in headers] for c in samples], object, ndmin=2)
    titles = ["id", *(row[key] for row in headers[1:])][: len(headers)]
    turned = replace(
        table,
        columns=[*titles, *names],
        rows=np.array(table.places or range(len(table.columns)))[samples] + 1,
        has_header=named or table.has_header,
        transposed=True,
        samples_in="rows",
        is_filled=None,
        second_headers=[],
        unused=list(range(1, len(headers))),
        left_out=[*table.left_out, *(table.columns[c] for c in sorted({*dropped, *found}))],
    )
    if (numbers := _numbers(body, samples, options)) is None:
        cells = np.hstack([text, body.with_columns(samples).all_text().T])
        return replace(turned, cells=cells, numbers=None, text_columns=[])
    return replace(turned, cells=text, numbers=numbers.T, text_columns=list(range(len(headers))))


def annotations(table: Table, columns: list[int], options: ReadOptions) -> list[int]:
    """Those of the columns that describe the rows: by their names, or because they hold text."""
    if table.layout and table.layout.values:
        return []
    names = table.columns
    found = {c for c in columns if table.has_header and ANNOTATION_COLUMN.fullmatch(names[c])}
    if not (options.categorical or table.describes_samples):
        wordy = [c for c in columns if table.is_text(c) and _is_wordy(table.text(c), options)]
        others = sorted(set(columns) - found - set(wordy))
        if others:
            found.update(wordy)
            # Between the names and a description, a few columns of numbers describe as well.
            last = max([c for c in wordy if c < others[len(others) // 3]], default=0)
            if len(leading := [c for c in others if c < last]) <= LEADING_COLUMNS:
                found.update(leading)
        found.update(_unlike_samples(table, [c for c in others if c not in found]))
    return sorted(c for c in found if not options.keeps(names[c]))


def _unlike_samples(table: Table, columns: list[int]) -> list[int]:
    """The columns before and after numbered samples that have no number, and other values."""
    samples = [c for c in columns if re.search(r"\d", table.columns[c])]
    outer = [c for c in columns if samples and not samples[0] <= c <= samples[-1]]
    if not table.has_header or not 0 < len(outer) <= len(samples) / 3 or len(table.rows) < 10:
        return []

    def profile(column: int) -> Array:
        values = np.array(
            [parse(c, table.decimal or ".") for c in table.text(column, _TRIED_CELLS)], float
        )
        values = values[np.isfinite(values)]
        return np.arcsinh(np.quantile(values if values.size else [0], [0.1, 0.5, 0.9]))

    usual = np.array([profile(column) for column in samples[:: 1 + len(samples) // 20]])
    centre, reach = np.median(usual, axis=0), 0.5 + np.ptp(usual, axis=0)
    return [column for column in outer if (abs(profile(column) - centre) > reach).any()]


def _check_one_quantity(table: Table, titles: list[str], options: ReadOptions) -> None:
    """Refuse columns such as s1_count and s1_tpm, which would make two samples of one."""
    seen: dict[str, tuple[str, str]] = {}
    for title in titles:
        if (word := QUANTITY_WORD.search(title)) and not options.keeps(title):
            sample = title[word.end() :] if title[word.end() :].strip() else title[: word.start()]
            first, quantity = seen.setdefault(sample.strip(" ._-:"), (title, word[0]))
            if quantity != word[0]:
                raise InputError(
                    f"{table.source}: {first!r} and {title!r} seem to be two quantities of one "
                    f"sample. Leave one out, as with --drop '*{word[0]}*', or give --keep '*'."
                )


def _is_wordy(cells: Array, options: ReadOptions) -> bool:
    """Whether it is text, and not numbers with a word or two for a gap."""
    filled = cells[cells != ""]
    tried = [
        c for c in filled[:: 1 + len(filled) // _TRIED_CELLS] if not is_gap(c, options.na_values)
    ]
    words = [cell for cell in tried if not is_number(cell)]
    return bool(words) and (len(words) == len(tried) or len(set(words)) > max(2, len(tried) / 4))


def _numbers(table: Table, columns: list[int], options: ReadOptions) -> Array | None:
    """The columns as numbers, if the table keeps numbers and none of these holds a word."""
    if table.numbers is None:
        return None
    if not {*columns} & {*table.text_columns}:
        return table.values(columns)
    try:
        return features(table, columns, replace(options, categorical=()))[0]
    except InputError:  # a row may be one of labels or categories
        return None
