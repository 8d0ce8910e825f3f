"""Reads and writes runs.csv, and turns records into the DataFrame that reports and users get."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from imcbench.benchmark.results import csv_text, upgrade
from imcbench.benchmark.results.schema import BROKEN, COLUMNS, RUN_NAME, RunRecord, parse_metrics
from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.plugin import registry
from imcbench.plugin.records import Metric
from imcbench.text import spreadsheet_original, spreadsheet_safe

NAME = "runs.csv"

_LEADING = [*RUN_NAME, "status"]  # the scores and users' own columns come next
_TYPES = {
    name: next((kind for kind in (bool, int, float) if kind in (c.type, *get_args(c.type))), str)
    for name, c in COLUMNS.items()
}
_JSON = ["params", "common_params", "dataset_params", "masking_params", "imports", "grid"]
# Rows of one name must differ in one of these.
_SETUP = ["data_hash", "mask_hash", "masking_params", "n_clusters", "params", "precision"]
_SETUP += ["source_hash", "imports"]


def folder_of(path: Path) -> Path:
    """Users name a leaderboard by its folder or by its runs.csv."""
    return path.parent if path.name == NAME else path


def read(folder: Path) -> list[RunRecord]:
    """The folder's records: none if it has no runs.csv."""
    path = folder / NAME
    if not path.exists():
        return []
    try:
        content = path.read_bytes().decode("utf-8-sig")
        text = _table(csv_text.numbered_rows(content))
        if "format" in text:
            upgrade.check_format(
                max(filter(None, _values(text["format"], int, True)), default=0), path
            )
        records = _records(text, decimal_commas=csv_text.separator_of(content) != ",")
        _check_possible(dict(zip(text.index, records, strict=True)))
        return records
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}). Save it as CSV UTF-8.") from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {path}: {str(error).strip()}. Mend it, restore it or move it away."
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
    cells = ([None if value != value else value for value in c] for c in columns.values())  # NaN
    text = csv_text.to_text([columns, *zip(*cells, strict=True)])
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


def _table(rows: Iterator[tuple[int, list[str]]]) -> pd.DataFrame:
    """The cells by line and column. A row may lack only cells of columns that a user added."""
    header = [name.strip() for name in next(rows, (0, []))[1]]
    if missing := [name for name in [*_LEADING, "metrics"] if name not in header]:
        raise ValueError(f"its first row lacks {', '.join(missing)}")
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise ValueError(f"its first row has {twice[0]} twice")
    needed, width = 1 + max(header.index(n) for n in COLUMNS if n in header), len(header)
    lines = dict(rows)
    for line, row in lines.items():
        if len(row) < needed or any(row[width:]):
            fault = "is cut short" if len(row) < needed else "is too long"
            raise ValueError(f"line {line} {fault}: it has {len(row)} cells for {width} columns")
        row[width:] = [""] * (width - len(row))
    names = [name or f"Unnamed: {number}" for number, name in enumerate(header)]
    text = pd.DataFrame([*lines.values()], [*lines], names, dtype=object)
    return text[[n for n, given in zip(names, header, strict=True) if given or text[n].any()]]


def _records(text: pd.DataFrame, decimal_commas: bool) -> list[RunRecord]:
    metrics = list(parse_metrics(text["metrics"]))
    added = [name for name in text if name not in COLUMNS and name not in metrics]
    _check_not_renamed(text, added)
    text = text.reindex(columns=[*dict.fromkeys([*text, *metrics])], fill_value="")
    known = {n: _values(text[n], kind, decimal_commas) for n, kind in _TYPES.items() if n in text}
    scores = {name: _values(text[name], float, decimal_commas) for name in metrics}
    own = {str(name): text[name].tolist() for name in added}
    rows = []
    for i, line in enumerate(text.index):
        row = {name: values[i] for name, values in known.items()}
        if row["status"] not in ("ok", "skipped", *BROKEN) or None in (row["rate"], row["seed"]):
            raise ValueError(f"line {line} lacks its status, rate or seed")
        row["scores"] = {name: v[i] for name, v in scores.items() if v[i] is not None}
        rows.append(row | {"user_columns": {name: v[i] for name, v in own.items()}})
    return upgrade.records(rows)


def _check_possible(records: Mapping[int, RunRecord]) -> None:
    """Refuse a score that its metric cannot give, a negative time, and a run that stands twice."""
    metrics, first_lines = registry.records(Metric), dict[tuple[Any, ...], int]()
    for line, record in records.items():
        for name, score in record.scores.items():
            if name in metrics and (fault := metrics[name].impossible(score)):
                raise ValueError(f"the {name} in line {line} {fault}")
        if min(record.seconds or 0, record.cpu_seconds or 0) < 0:
            raise ValueError(f"the time in line {line} is negative")
        run = *record.name, *(getattr(record, column) for column in _SETUP)
        if (first := first_lines.setdefault(run, line)) != line:
            raise ValueError(f"line {line} repeats the run of line {first}")


def _check_not_renamed(text: pd.DataFrame, added: list[Any]) -> None:
    """A file written by hand may leave columns out, but not have others in their place."""
    expected = upgrade.expected_columns(text.columns)
    scored = parse_metrics(text["metrics"][text["status"] == "ok"])
    lost = [name for name in scored if name not in text]
    missing = [name for name in COLUMNS if name in expected and name not in text]
    if lost := lost + missing * (len(missing) <= len(added)):
        others = f", and has {', '.join(added)} instead" * bool(added)
        raise ValueError(f"its first row lacks {', '.join(lost)}{others}")


def _values(column: pd.Series, kind: type, decimal_commas: bool = False) -> list[Any]:
    """A column's values. Each distinct text is read once."""
    read = {}
    for line, cell in column.drop_duplicates().items():
        try:
            has_comma = decimal_commas and kind is not str
            read[cell] = _value(cell.replace(",", ".") if has_comma else cell, kind)
            if column.name in _JSON and not isinstance(json.loads(cell or "{}"), dict):
                raise ValueError
        except (ValueError, OverflowError):
            wanted = {str: "a JSON object", bool: "true or false"}.get(kind, "a number")
            fault = f"the {column.name} in line {line} is {cell!r}, not {wanted}"
            raise ValueError(fault) from None
    return [read[cell] for cell in column.tolist()]


def _value(cell: str, kind: type) -> Any:
    if kind is str:
        return spreadsheet_original(cell)
    if cell.lower() in ("", "nan"):
        return None
    if kind is bool:
        return bool(["false", "true"].index(cell.lower()))
    return kind(float(cell))
