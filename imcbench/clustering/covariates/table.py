"""Reads a table of covariates, and matches its rows to the samples."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import check_file, opening
from imcbench.loading.readers.gaps import erase_far_codes
from imcbench.loading.readers.ids import check_unique, matched_id, twins
from imcbench.loading.readers.numbers import is_word, parse
from imcbench.loading.readers.tables.binary import frame_table
from imcbench.loading.readers.tables.features import decimal_mark
from imcbench.loading.readers.tables.folder import table_suffixes
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.tables.parsing import read_table
from imcbench.loading.readers.tables.roles import ID_COLUMN
from imcbench.loading.readers.tables.table import Table

_FOR_THE_FILE = "encoding", "separator", "na_values", "keep"


def as_table(source: str | Path | pd.DataFrame, options: ReadOptions) -> Table:
    """Covariates need names, so where no header shows in a file, it is the first row."""
    if isinstance(source, pd.DataFrame):
        return frame_table(source, "covariates", "the table of covariates")
    check_file(path := Path(source).expanduser(), table_suffixes(), "Covariates")
    with opening(path):
        shared = {name: getattr(options, name) for name in _FOR_THE_FILE}
        table = read_table(path, **shared)
    if table.has_header:
        return table
    named = replace(table, columns=table.all_text()[0].tolist(), has_header=True)
    return named.only(table.rows > table.rows[0])


def matched(table: Table, ids: Sequence[str], options: ReadOptions) -> tuple[Table, list[str]]:
    """A row per sample, blank if it has none, without the IDs; and notes on how it was matched.

    The IDs are in the column that holds most of them, or in the header if that holds more.
    """
    if not table.columns:
        raise InputError(f"{table.source} is empty.")
    text = pd.DataFrame(table.all_text(), columns=table.columns, dtype=object)
    wanted, notes, source = set(ids), [], table.source
    keys = _id_columns(text, wanted, options)
    in_header = wanted.intersection(_as_ids(text.columns[1:], wanted, options))
    if turned := len(in_header) > max(keys.values(), default=0):
        header = ["id", *text.iloc[:, 0]]
        text = pd.DataFrame(text.T.reset_index().to_numpy()[1:], columns=header)
        keys, notes = {0: 1}, ["a sample per column"]
    if keys:
        key = max(keys, key=keys.__getitem__)
        notes = notes or [f"IDs in {text.columns[key]!r}"]
        found = _as_ids(text.iloc[:, key], wanted, options, source)
        if not options.id_pattern and (count := (text.iloc[:, key] != found).sum()):
            notes.append(f"{count:,} IDs are joined to the samples that they match one to one")
        text = text.set_axis(found).iloc[:, np.arange(text.shape[1]) != key]
    elif list(ids) == numbered(len(text)):
        text, notes = text.set_axis(list(ids)), ["no IDs, so matched by position"]
    else:
        example = f"it starts with {text.iloc[0, 0]!r}" if text.size else "it is empty"
        raise InputError(
            f"No ID in {source} matches a sample: {example}, where the data has {ids[0]!r}. "
            "IDs are compared as text, so spell them alike, or check --id-pattern and "
            "--samples-in."
        )
    rows = text.loc[text.index.isin(wanted), text.columns != ""]
    check_unique(list(rows.index), source)
    check_unique(names := list(rows.columns), source, "covariate")
    if not names:
        raise InputError(f"{source} has IDs, but no covariate.")
    notes.append(f"{len(rows):,} of the {len(ids):,} samples found")
    if absent := [name for name in ids if name not in rows.index]:
        notes.append(f"{len(absent):,} not found, such as {absent[0]!r}")
    if others := [name for name in text.index if name not in wanted]:
        notes.append(f"{len(others):,} of its IDs are no sample, such as {others[0]!r}")
    cells = rows.reindex(list(ids), fill_value="").to_numpy(object)
    places = np.array([f"of sample {name!r}" for name in ids])
    return Table("", source, names, cells, places, True, table.separator, transposed=turned), notes


def as_numbers(table: Table, text: pd.DataFrame, options: ReadOptions) -> dict[str, pd.Series]:
    """The columns that hold only numbers and gaps. `text` is the table with "" for each gap.

    A code such as -999 becomes a gap in both.
    """
    numeric = [c for c, name in enumerate(text) if not any(map(is_word, text[name].unique()))]
    found = {}
    for column in numeric:
        try:
            mark = options.decimal or decimal_mark(table, [column])
        except InputError:  # 1,234 takes the mark that other columns show
            mark = decimal_mark(table, [column, *numeric])
        cells = text.iloc[:, column]
        values = cells.map(partial(parse, decimal=mark)).astype(float)
        if values.notna().equals(cells != ""):
            found[table.columns[column]] = _without_codes(table, column, values, options)
            text.iloc[:, column] = cells.mask(found[table.columns[column]].isna(), "")
    return found


def _without_codes(table: Table, column: int, values: pd.Series, options: ReadOptions) -> pd.Series:
    own = values.to_numpy(copy=True)
    options = replace(options, keep=[*options.keep, "99"])  # which may be an age or a batch
    erase_far_codes(own[:, None], options, lambda row, _: table.place(row, column))
    return pd.Series(own, values.index, name=values.name)


def _id_columns(text: pd.DataFrame, wanted: set[str], options: ReadOptions) -> dict[int, int]:
    """How many of the wanted IDs each column holds that could be the column of IDs."""
    found = {}
    for position, (name, cells) in enumerate(text.items()):
        hits = wanted.intersection(_as_ids(cells.unique(), wanted, options))
        # Ages match numbered samples by chance, and so does a row counter, one row off.
        named = (name and name == options.id_column) or ID_COLUMN.fullmatch(str(name))
        is_counter = cells.tolist() == numbered(len(cells), 0) and "0" not in wanted
        mostly = len(hits) > min(len(cells), len(wanted)) / 2
        leads = position == 0 and cells.is_unique and mostly and not is_counter
        is_exact = not wanted.isdisjoint(cells.unique())
        if hits and (named or leads or (any(map(is_word, hits)) and (is_exact or mostly))):
            found[position] = len(hits)
    return found


def _as_ids(
    cells: Iterable[str], wanted: set[str], options: ReadOptions, source: str = ""
) -> list[str]:
    """Each cell as the samples spell it, or its part that `id_pattern` finds.

    A cell that could be two samples is an error if the `source` is given.
    """
    names = list(cells)
    for position, name in enumerate(names):
        if options.id_pattern and name not in wanted:
            with suppress(InputError):  # it then counts as no sample
                names[position] = matched_id(name, "", options)
    if "ids" in options.keep or not any(map(is_word, [*names[:20], *islice(wanted, 20)])):
        return names
    pairs = twins(names, wanted, source, is_strict=bool(source))
    return [pairs.get(name, name) for name in names]
