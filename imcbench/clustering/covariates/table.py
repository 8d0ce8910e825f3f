"""Reads a table of covariates, and matches its rows to the samples."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers import numbers
from imcbench.loading.readers.checks import check_file
from imcbench.loading.readers.ids import matched_id
from imcbench.loading.readers.tables.cells import VIEW_SUFFIXES
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.tables.parsing import read_table
from imcbench.loading.readers.tables.roles import ID_COLUMN


def file_text(path: Path, options: ReadOptions) -> pd.DataFrame:
    """The file as text. Covariates need names, so where no header shows, it is the first row."""
    check_file(path, VIEW_SUFFIXES, "Covariates")
    given = {name: value for name in ("encoding", "separator") if (value := getattr(options, name))}
    try:
        text = read_table(path, **given)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if list(text.columns) == numbered(text.shape[1]):
        return text.iloc[1:].set_axis(text.iloc[0].tolist(), axis=1)
    return text


def frame_text(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame as text, with its index as the first column unless that only counts the rows."""
    counts_rows = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    frame = frame if counts_rows else frame.reset_index(allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), "").map(_cell_text)
    return cells.set_axis([str(name) for name in frame.columns], axis=1)


def matched(
    text: pd.DataFrame, ids: Sequence[str], source: str, options: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """A row per sample, without the IDs and with "" for a gap; and notes on how it was matched.

    The IDs are in the column that holds most of them, or in the header if that holds more.
    """
    wanted, notes = set(ids), []
    keys = _id_columns(text, wanted, options)
    in_header = wanted.intersection(_as_ids(text.columns[1:], wanted, options))
    if len(in_header) > max(keys.values(), default=0):
        header = ["id", *text.iloc[:, 0]]
        text = pd.DataFrame(text.T.reset_index().to_numpy()[1:], columns=header)
        keys, notes = {0: 1}, ["a sample per column"]
    if keys:
        key = max(keys, key=keys.__getitem__)
        notes = notes or [f"IDs in {text.columns[key]!r}"]
        found = _as_ids(text.iloc[:, key], wanted, options)
        text = text.set_axis(found).iloc[:, np.arange(text.shape[1]) != key]
    elif list(ids) == numbered(len(text)):
        text, notes = text.set_axis(list(ids)), ["no IDs, so matched by position"]
    else:
        example = f"it starts with {text.iloc[0, 0]!r}" if text.size else "it is empty"
        raise InputError(
            f"No ID in {source} matches a sample: {example}, where the data has {ids[0]!r}. "
            "IDs are compared as text, so spell them alike, or give --id-pattern."
        )
    rows = text.loc[text.index.isin(wanted), text.columns != ""]
    for kind, names in ("ID", rows.index), ("covariate", rows.columns):
        if names.has_duplicates:
            raise InputError(f"{source} has the {kind} {names[names.duplicated()][0]!r} twice.")
    if rows.columns.empty:
        raise InputError(f"{source} has IDs, but no covariate.")
    notes.append(f"{len(rows):,} of the {len(ids):,} samples found")
    if absent := [name for name in ids if name not in rows.index]:
        notes.append(f"{len(absent):,} not found, such as {absent[0]!r}")
    if others := [name for name in text.index if name not in wanted]:
        notes.append(f"{len(others):,} of its IDs are no sample, such as {others[0]!r}")
    rows = rows.reindex(list(ids), fill_value="").map(lambda cell: normalize("NFKC", cell))
    return rows.map(lambda cell: "" if _is_gap(cell, options) else cell), notes


def as_numbers(text: pd.DataFrame, source: str, options: ReadOptions) -> dict[str, pd.Series]:
    """The columns that hold only numbers and gaps."""
    marks = [options.decimal] if options.decimal else [".", ","]
    readings = {
        name: {mark: values for mark in marks if (values := _parse(cells, mark)) is not None}
        for name, cells in ((str(name), cells) for name, cells in text.items())
    }
    # 1,234 can be read in two ways, so it takes the mark that other columns show.
    shown = {mark for by_mark in readings.values() if len(by_mark) == 1 for mark in by_mark}
    columns = {}
    for name, by_mark in readings.items():
        if len(by_mark) == 2 and len(shown) == 1:
            columns[name] = by_mark[min(shown)]
        elif len(by_mark) == 2 and (commas := [cell for cell in text[name] if "," in cell]):
            raise InputError(
                f"{source}, {name!r}: the comma in {commas[0]!r} could mark decimals or "
                "thousands. Give --decimal point or --decimal comma."
            )
        elif by_mark:
            columns[name] = next(iter(by_mark.values()))
    return columns


def spelling_notes(text: pd.DataFrame) -> list[str]:
    """Yes and yes may be one answer, but the genotypes Aa and AA are two, so this only tells."""
    notes = []
    for name, cells in text.items():
        firsts: dict[str, str] = {}
        for cell in cells.unique():
            if (first := firsts.setdefault(cell.casefold().rstrip("."), cell)) != cell and first:
                notes.append(f"In {name!r}, {first!r} and {cell!r} count as two categories")
                break
    return notes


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
        if hits and (named or leads or any(map(numbers.is_word, hits))):
            found[position] = len(hits)
    return found


def _as_ids(cells: Iterable[str], wanted: set[str], options: ReadOptions) -> list[str]:
    """Each cell's part that `id_pattern` finds, unless the cell is an ID as it stands."""
    names = list(cells)
    for position, name in enumerate(names):
        if options.id_pattern and name not in wanted:
            with suppress(InputError):  # it then counts as no sample
                names[position] = matched_id(name, "", options)
    return names


def _cell_text(value: object) -> str:
    """Whole floats lose their .0, as pandas makes floats of integers that have gaps."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _is_gap(cell: str, options: ReadOptions) -> bool:
    codes = numbers.missing_codes(options.na_values)
    is_code = cell in options.na_values or (bool(codes) and numbers.parse(cell) in codes)
    return is_code or cell.lower() in numbers.MISSING_WORDS


def _parse(cells: pd.Series, mark: str) -> pd.Series | None:
    values = {"": np.nan}
    for cell in set(cells) - {""}:
        if (value := numbers.parse(cell, mark)) is None:
            return None
        values[cell] = value
    return cells.map(values).astype(float)
