"""Reads and writes runs.csv, and turns records into the DataFrame that reports and users get."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from imcbench.benchmark.results import upgrade
from imcbench.benchmark.results.schema import BROKEN, COLUMNS, RUN_NAME, RunRecord, parse_metrics
from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.text import spreadsheet_original, spreadsheet_safe

NAME = "runs.csv"

_LEADING = [*RUN_NAME, "status"]  # the scores and users' own columns come next
_TYPES = {
    name: next((kind for kind in (bool, int, float) if kind in (c.type, *get_args(c.type))), str)
    for name, c in COLUMNS.items()
}
_JSON = ["params", "common_params", "dataset_params", "masking_params", "imports", "grid"]


def folder_of(path: Path) -> Path:
    """Users name a leaderboard by its folder or by its runs.csv."""
    return path.parent if path.name == NAME else path


def read(folder: Path) -> list[RunRecord]:
    """The folder's records: none if it has no runs.csv."""
    path = folder / NAME
    if not path.exists():
        return []
    try:
        text = pd.read_csv(path, dtype=object, na_filter=False, encoding="utf-8-sig")
        text = text[(text != "").any(axis=1)]
        if "format" in text:
            upgrade.check_format(max(filter(None, _values(text["format"], int)), default=0), path)
        return _records(text)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {path}: {str(error).strip()}. It must be saved as CSV UTF-8 with "
            "commas and decimal points, and keep its header. Mend it, restore it or move it away."
        ) from error


def read_existing(folder: Path) -> list[RunRecord]:
    if not (folder / NAME).is_file():
        raise InputError(f"There is no {NAME} in {folder}.")
    if not (records := read(folder)):
        raise InputError(f"There are no runs in {folder}.")
    return records


def write(folder: Path, records: Sequence[RunRecord]) -> None:
    columns = _columns(records)
    for name in (name for name, kind in _TYPES.items() if kind is str):
        columns[name] = list(map(spreadsheet_safe, columns[name]))
    text = pd.DataFrame(columns, dtype=object).to_csv(index=False, lineterminator="\n")
    write_atomically(folder / NAME, text.encode(errors="backslashreplace"))


def to_frame(records: Sequence[RunRecord]) -> pd.DataFrame:
    """The columns of runs.csv. An absent number is NaN, and an absent flag False."""
    types = _TYPES | dict.fromkeys(parse_metrics(record.metrics for record in records), float)

    def series(values: list[Any], kind: type) -> pd.Series:
        return pd.Series(values, dtype=float if kind is int and None in values else kind)

    return pd.DataFrame({n: series(v, types.get(n, str)) for n, v in _columns(records).items()})


def _columns(records: Sequence[RunRecord]) -> dict[str, list[Any]]:
    columns = {name: [getattr(record, name) for record in records] for name in COLUMNS}
    scores = {n: [r.scores.get(n) for r in records] for n in parse_metrics(columns["metrics"])}
    added = dict.fromkeys(name for record in records for name in record.user_columns)
    own = {n: [r.user_columns.get(n, "") for r in records] for n in added if n not in scores}
    return {name: columns[name] for name in _LEADING} | scores | own | columns


def _records(text: pd.DataFrame) -> list[RunRecord]:
    if missing := [name for name in [*_LEADING, "metrics"] if name not in text]:
        raise ValueError(f"its first row lacks {', '.join(missing)}")
    metrics = list(parse_metrics(text["metrics"]))
    added = [name for name in text if name not in COLUMNS and name not in metrics]
    _check_not_renamed(text, added)
    text = text.reindex(columns=[*dict.fromkeys([*text, *metrics])], fill_value="")
    known = {name: _values(text[name], kind) for name, kind in _TYPES.items() if name in text}
    scores = {name: _values(text[name], float) for name in metrics}
    own = {str(name): text[name].tolist() for name in added}
    rows = []
    for i, line in enumerate(text.index):
        row = {name: values[i] for name, values in known.items()}
        if row["status"] not in ("ok", "skipped", *BROKEN) or None in (row["rate"], row["seed"]):
            raise ValueError(f"run {line + 1} lacks its status, rate or seed")
        row["scores"] = {name: v[i] for name, v in scores.items() if v[i] is not None}
        rows.append(row | {"user_columns": {name: v[i] for name, v in own.items()}})
    return upgrade.records(rows)


def _check_not_renamed(text: pd.DataFrame, added: list[Any]) -> None:
    """A file written by hand may leave columns out, but not have others in their place."""
    expected = upgrade.expected_columns(text.columns)
    scored = parse_metrics(text["metrics"][text["status"] == "ok"])
    lost = [name for name in scored if name not in text]
    missing = [name for name in COLUMNS if name in expected and name not in text]
    if lost := lost + missing * (len(missing) <= len(added)):
        others = f", and has {', '.join(added)} instead" * bool(added)
        raise ValueError(f"its first row lacks {', '.join(lost)}{others}")


def _values(column: pd.Series, kind: type) -> list[Any]:
    """A column's values. Each distinct text is read once."""
    read = {}
    for line, cell in column.drop_duplicates().items():
        try:
            read[cell] = _value(cell, kind)
            if column.name in _JSON and not isinstance(json.loads(cell or "{}"), dict):
                raise ValueError
        except (ValueError, OverflowError):
            wanted = {str: "a JSON object", bool: "true or false"}.get(kind, "a number")
            run = int(str(line)) + 1
            raise ValueError(f"the {column.name} of run {run} is {cell!r}, not {wanted}") from None
    return [read[cell] for cell in column.tolist()]


def _value(cell: str, kind: type) -> Any:
    if kind is str:
        return spreadsheet_original(cell)
    if cell.lower() in ("", "nan"):
        return None
    if kind is bool:
        return bool(["false", "true"].index(cell.lower()))
    return kind(float(cell))
