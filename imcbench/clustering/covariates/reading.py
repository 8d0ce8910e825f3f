"""Reads the covariates, and keeps their file out of the views.

A caller loads the data with the options that `without_covariates` returns, and then calls
`read_covariates`, both before any fit.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from imcbench.clustering.covariates.findings import BATCH, MAX_CODES, Covariates
from imcbench.clustering.covariates.follow_up import read_follow_up
from imcbench.clustering.covariates.table import as_numbers, as_table, matched
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import is_folder, split_name
from imcbench.loading.readers.tables.features import categories
from imcbench.loading.readers.tables.folder import table_files
from imcbench.loading.readers.tables.table import matching

_SHARED = ["na_values", "keep", "categorical", "id_column", "id_pattern"]
_SHARED += ["encoding", "separator", "decimal"]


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
            `id_pattern`, `encoding`, `separator`, `decimal` and `keep` hold for the covariates too.
    """
    reading = ReadOptions.parse(**{name: options[name] for name in _SHARED if name in options})
    table, facts = matched(as_table(source, reading), ids, reading)
    cells = {name: categories(table, place, reading) for place, name in enumerate(table.columns)}
    text, name = pd.DataFrame(cells, list(ids)), table.source
    numeric = as_numbers(table, text, reading)
    notes, follow_up = [f"{name}: {'; '.join(facts)}"], None
    if survival is not None:
        follow_up, left_out = read_follow_up(text, numeric, survival, name)
        text, notes = text.drop(columns=follow_up.columns), notes + left_out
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
    if not any(file.samefile(other) for other in table_files(path)):
        return options
    if split_name(file)[0] in ReadOptions.parse(**options).views:
        raise InputError(f"{file} holds the covariates, so it cannot also be one of --views.")
    return options | {"covariates_file": file}


def _typed(text: pd.Series, numbers: pd.Series | None, options: ReadOptions) -> pd.Series:
    """Categories or numbers. Whole numbers are categories if they are few, or name batches."""
    if numbers is None:
        return text.mask(text == "").astype("category")
    name, values = str(text.name), numbers.dropna()
    few = values.nunique() <= min(MAX_CODES, len(values) / 2)
    are_codes = (values == values.round()).all() and (few or BATCH.search(name))
    asked = matching([name], *options.categorical)
    return numbers.astype("category") if are_codes or asked else numbers
