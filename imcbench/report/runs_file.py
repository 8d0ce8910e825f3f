"""runs.csv. Rows are merged as text, so a row that is kept is kept exactly."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from imcbench.engine.session import CELL
from imcbench.engine.store import FORMAT, check_format
from imcbench.errors import InputError
from imcbench.text import spreadsheet_original, spreadsheet_safe

NAME = "runs.csv"
STATUSES = ("ok", "skipped", "failed", "timeout")

_SHARES = [f"{by}missing_{of}" for by in ("", "native_") for of in ("samples", "views", "entries")]
_FRACTIONS = ["rate", "seconds", "cpu_seconds", "peak_memory_mb", *_SHARES]
_COUNTS = ["seed", "n_views", "n_clusters", "clusters_found", "unfinished", "format"]
_FLAGS = ["filled", "tuned", "external"]
_LEADING = [*CELL, "status"]
COLUMNS = [
    *_LEADING,
    *["seconds", "message", "cpu_seconds", "peak_memory_mb", "n_clusters", "clusters_found"],
    *_FLAGS,
    *_SHARES,
    *["n_views", "borrowed"],
    *["truth", "metrics", "params", "dataset_params", "masking_params", "precision", "device"],
    *["data_hash", "mask_hash", "source_hash", "key", "diagnostics", "versions", "log"],
    *["command", "unfinished", "format"],
]


def as_text(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """New rows as the file holds them."""
    cells = [{name: _text(value) for name, value in row.items()} for row in rows]
    return arranged(pd.DataFrame(cells, dtype=object).assign(format=str(FORMAT)))


def typed(text: pd.DataFrame) -> pd.DataFrame:
    """The rows with numbers, flags and the users' own text."""
    numbers = {*_FRACTIONS, *_COUNTS, *directions(text)}
    columns: dict[str, pd.Series] = {}
    for name in text.columns:
        if name in numbers:
            values = _numbers(text[name])
            whole = name in _COUNTS and values.notna().all()
            columns[name] = values.astype(int) if whole else values
        elif name in _FLAGS:
            columns[name] = text[name].str.lower() == "true"
        else:
            columns[name] = text[name].map(spreadsheet_original)
    return pd.DataFrame(columns)


def directions(runs: pd.DataFrame) -> dict[str, bool]:
    """Whether higher is better, for each metric that a row lists as `name:max` or `name:min`."""
    listed = (item.rpartition(":") for row in runs["metrics"].unique() for item in row.split(","))
    return {name.lstrip("?"): best == "max" for name, _, best in listed if name.lstrip("?") in runs}


def shown(runs: pd.DataFrame) -> dict[str, bool]:
    """The `directions` of the metrics for tables. A `?` marks one that is only kept in the file."""
    listed = {
        item.rpartition(":")[0] for row in runs["metrics"].unique() for item in row.split(",")
    }
    return {name: higher for name, higher in directions(runs).items() if name in listed}


def folder_of(path: Path) -> Path:
    """Users name a leaderboard by its folder or by its runs.csv."""
    return path.parent if path.name == NAME else path


def read(folder: Path) -> pd.DataFrame:
    """The folder's rows as text: none if it has no runs.csv."""
    path = folder / NAME
    if not path.exists():
        return as_text([])
    try:
        text = pd.read_csv(path, dtype=object, na_filter=False, encoding="utf-8-sig")
        if "format" in text:
            check_format(int(max(_numbers(text["format"]).dropna(), default=0)), path)
        if missing := [name for name in [*_LEADING, "metrics"] if name not in text]:
            raise ValueError(f"its first row, split at commas, lacks {', '.join(missing)}")
        text = arranged(text[(text != "").any(axis=1)])
        runs = typed(text)
        for line in text.index[~runs["status"].isin(STATUSES) | runs[CELL].isna().any(axis=1)]:
            raise ValueError(f"run {line + 1} lacks its status, rate or seed")
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = str(error).strip()
        raise InputError(f"Cannot read {path}: {cause}. Restore it, or move it away.") from error
    return text


def read_existing(folder: Path) -> pd.DataFrame:
    if not (folder / NAME).is_file():
        raise InputError(f"There is no {NAME} in {folder}.")
    return read(folder)


def to_bytes(text: pd.DataFrame) -> bytes:
    return text.to_csv(index=False, lineterminator="\n").encode(errors="backslashreplace")


def updated(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The new rows after the old ones, replacing those of the same cell.

    A row that only says that its dataset could not be had replaces nothing but its like, and
    neither does one that `--against` borrowed.
    """
    had_data = cells(old[old["data_hash"] != ""])
    new = new[(new["data_hash"] != "") | ~cells(new).isin(had_data)]
    ran_here = cells(old[(old["data_hash"] != "") & (old["borrowed"] == "")])
    new = new[(new["borrowed"] == "") | ~cells(new).isin(ran_here)]
    return arranged(pd.concat([old[~cells(old).isin(cells(new))], new], ignore_index=True))


def cells(text: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(text[CELL].astype({"rate": float, "seed": float}))


def arranged(text: pd.DataFrame) -> pd.DataFrame:
    """Every column, with the scores and any that users added right after the status."""
    others = [name for name in text.columns if name not in COLUMNS]
    order = [*_LEADING, *others, *COLUMNS[len(_LEADING) :]]
    return text.reindex(columns=order).astype(object).fillna("")


def _numbers(column: pd.Series) -> pd.Series:
    """NaN where a cell is empty."""

    def number(line: Any, cell: str) -> float:
        try:
            return float(cell or "nan")
        except ValueError:
            cause = f"the {column.name} of run {line + 1} is {cell!r}, not a number"
            raise ValueError(cause) from None

    return pd.Series([number(*item) for item in column.items()], column.index, dtype=float)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return spreadsheet_safe(value)
    return "" if value is None or value != value else str(value)
