"""Reads the covariates, and keeps their file out of the views.

A caller loads the data with the options that `without_covariates` returns, and then calls
`read_covariates`, both before any fit.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from imcbench.clustering.covariates.findings import BATCH, MAX_CODES, Covariates
from imcbench.clustering.covariates.table import as_numbers, as_table, matched
from imcbench.errors import InputError, unknown
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import files_in, is_folder
from imcbench.loading.readers.numbers import is_word
from imcbench.loading.readers.tables.features import near_twins, spelt_alike
from imcbench.loading.readers.tables.folder import table_files
from imcbench.loading.readers.tables.parsing import tables_in
from imcbench.loading.readers.tables.roles import LABEL_TABLE, RESULT_COLUMNS
from imcbench.loading.readers.tables.table import matching

_SHARED = "na_values", "categorical", "id_column", "id_pattern", "encoding", "separator", "decimal"
_EVENTS = {
    **dict.fromkeys(["1", "true", "yes", "dead", "deceased"], 1.0),
    **dict.fromkeys(["0", "false", "no", "alive", "living"], 0.0),
}


def read_covariates(
    source: str | Path | pd.DataFrame,
    ids: Sequence[str],
    survival: str | Sequence[str] | None = None,
    **options: Any,
) -> Covariates:
    """Read a table file or a DataFrame, and join it to the samples on their IDs.

    Args:
        ids: the samples' IDs, or else their numbers from 1.
        survival: the names of the covariates with the time and the event.
        options: the data's reading options. Of these, `na_values`, `categorical`, `id_column`,
            `id_pattern`, `encoding`, `separator` and `decimal` hold for the covariates too.
    """
    reading = ReadOptions.parse(**{name: options[name] for name in _SHARED if name in options})
    table, facts = matched(as_table(source, reading), ids, reading)
    cells = {c: spelt_alike(table.text(place), reading) for place, c in enumerate(table.columns)}
    text, name = pd.DataFrame(cells, list(ids)), table.source
    numeric = as_numbers(table, text, reading)
    notes, follow_up = [f"{name}: {'; '.join(facts)}"], None
    if survival is not None:
        follow_up = _follow_up(text, numeric, survival, name)
        text = text.drop(columns=follow_up.columns)
        if n_unknown := follow_up.isna().any(axis=1).sum():
            notes.append(f"Survival leaves out {n_unknown:,} samples without a time or an event")
    for column in text.columns.difference(list(numeric), sort=False):
        if pair := near_twins(text[column]):
            notes.append(f"In {column!r}, {pair[0]!r} and {pair[1]!r} count as two categories")
    columns = {c: _typed(text[c], numeric.get(c), reading) for c in text.columns}
    return Covariates(pd.DataFrame(columns, text.index), follow_up, notes)


def without_covariates(data: object, source: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with which loading `data` leaves out the covariates' file, if it is in there."""
    options = dict(options)
    if not (isinstance(data, str | Path) and isinstance(source, str | Path)):
        return options
    path, file = Path(data).expanduser(), Path(source).expanduser()
    if not (path.exists() and file.exists()):
        return options
    if not is_folder(path):
        if path.samefile(file) and not options.get("columns"):
            raise InputError(f"{file} holds the covariates too. Name its views with --columns.")
        return options
    files = {other: other.samefile(file) for other in table_files(path)}
    if not any(files.values()):
        return options
    reading = ReadOptions.parse(**options)
    if reading.columns or len(reading.long) > 3:  # views are then not chosen by their files
        raise InputError(f"{file} would be read as a view. Move it out of {path}.")
    tables = {other: list(tables_in(other, reading)) for other in files}
    own = [name for other in files if files[other] for name in tables[other]]
    others = [other for other in files if not (files[other] or _holds_result(other))]
    views = [name for other in others for name in tables[other] if name not in own]
    if set(own) & set(reading.views):
        raise InputError(f"{file} holds the covariates, so it cannot also be one of --views.")
    views = [name for name in views if not LABEL_TABLE.fullmatch(name)]
    if not (views := views or [other.stem for other in files_in(path, [".h5ad"])]):
        raise InputError(f"{path} has no table but that of the covariates.")
    return options if reading.views else options | {"views": views}


def _holds_result(file: Path) -> bool:
    """Whether `cluster` or `assign` wrote the file, by its header alone."""
    with suppress(ValueError, OSError, BadZipFile):  # the reader names the fault of such a file
        if file.suffix.lower() == ".xlsx":
            return list(pd.read_excel(file, nrows=0))[1:] in RESULT_COLUMNS
        with file.open(encoding="utf-8") as lines:
            return re.split("[,\t]", lines.readline(200).strip())[1:] in RESULT_COLUMNS
    return False


def _follow_up(
    text: pd.DataFrame, numeric: dict[str, pd.Series], names: str | Sequence[str], source: str
) -> pd.DataFrame:
    pair = [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise InputError(f"--survival takes two covariates, TIME,EVENT; got {','.join(pair)!r}.")
    for name in pair:
        if name not in text:
            raise unknown("covariate", name, text.columns)

    def refuse(name: str, wrong: pd.Series, problem: str) -> None:
        if wrong.any():
            cell, sample = text[name][wrong].iloc[0], wrong.idxmax()
            raise InputError(f"{source}: {name!r} is {cell!r} for sample {sample!r}. {problem}")

    time, event = pair
    gap = "If it marks a gap, add it to --na-values."
    refuse(time, text[time].map(is_word), f"A time must be a number. {gap}")
    if time not in numeric:
        raise InputError(f"{source}: {time!r} mixes decimal points and commas.")
    refuse(time, numeric[time] < 0, "A time cannot be negative.")
    refuse(time, numeric[time] == np.inf, "A time must be finite.")
    # cBioPortal writes 1:DECEASED and 0:LIVING.
    words = text[event].map(lambda cell: cell.lower().partition(":")[0]).map(_EVENTS)
    events = numeric.get(event, words)
    wrong = (text[event] != "") & ~events.isin([0, 1])
    refuse(event, wrong, f"An event must be binary: 1 if it happened and 0 if not. {gap}")
    follow_up = pd.DataFrame({time: numeric[time], event: events})
    if follow_up.dropna().empty:
        raise InputError(f"{source}: no sample has both {time!r} and {event!r}.")
    return follow_up


def _typed(text: pd.Series, numbers: pd.Series | None, options: ReadOptions) -> pd.Series:
    """Categories or numbers. Whole numbers are categories if they are few, or name batches."""
    if numbers is None:
        return text.mask(text == "").astype("category")
    name, values = str(text.name), numbers.dropna()
    few = values.nunique() <= min(MAX_CODES, len(values) / 2)
    are_codes = (values == values.round()).all() and (few or BATCH.search(name))
    asked = matching([name], *options.categorical)
    return numbers.astype("category") if are_codes or asked else numbers
