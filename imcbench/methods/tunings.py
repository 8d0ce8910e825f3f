"""tuned.toml: the settings that `imcbench tune` chose, which preset `tuned` then uses."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock

from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.plugin.records import Method
from imcbench.plugin.toml_files import check_types, read_toml

FILE = "tuned.toml"
_HEADER = "# The settings of preset `tuned`. Generated from the trials of `imcbench tune`.\n"
_END = "# End of the settings."
_PROMISE = f"# A complete file ends with the line: {_END}"
_REQUIRED = {"trial", "trials", "datasets", "params"}


@dataclass(frozen=True)
class Tuning:
    """One method's winning trial, counted from 1, and the datasets that chose it.

    Attributes:
        source_hash, imports: the code that was tuned, as in runs.csv. Empty if it is not known.
        space_hash: that of the search space.
    """

    trial: int
    trials: int
    datasets: list[str]
    params: dict[str, Any]
    source_hash: str = ""
    space_hash: str = ""
    imports: dict[str, str] = field(default_factory=dict)


def read_tunings(folder: Path) -> dict[str, Tuning]:
    path = folder / FILE
    try:
        tables = read_toml(path, "tuning") if path.exists() else {}
        text = path.read_text("utf-8-sig") if tables else ""
        if _PROMISE in text and _END not in text.replace(_PROMISE, ""):
            raise InputError(f"{path} is cut short")
        check_types(tables, dict.fromkeys(tables, dict), path)
        return {name: _from_table(table, f"[{name}] of {path}") for name, table in tables.items()}
    except InputError as error:
        raise InputError(f"{str(error).rstrip('.')}. Delete it, and tune again.") from error


def add_tunings(folder: Path, new: Mapping[str, Tuning]) -> None:
    """Other methods' entries stay."""
    with FileLock(folder / ".lock"):
        tables = {name: _table(tuning) for name, tuning in {**read_tunings(folder), **new}.items()}
        text = f"{_HEADER}{_PROMISE}\n\n{tomli_w.dumps(tables)}\n{_END}\n"
        write_atomically(folder / FILE, text.encode())


def with_tuning(method: Method, tunings: Mapping[str, Tuning]) -> Method:
    """The record with its setting as preset `tuned`: from `tunings`, or else the one it ships."""
    tuning = tuning_of(method.name, tunings) or shipped_tuning(method)
    if not tuning:
        return method
    presets = {**method.presets, "tuned": tuning.params}
    return replace(method, presets=presets, tuned_on=[*method.tuned_on, *tuning.datasets])


def shipped_tuning(method: Method) -> Tuning | None:
    if not method.tuning or "tuned" in method.presets:
        return None
    path = method.tuning / FILE
    content = path.read_bytes() if os.access(path, os.R_OK) and path.is_file() else None
    tunings = _parsed_once(method.tuning, content) if content else read_tunings(method.tuning)
    return tuning_of(method.name, tunings)


@cache
def _parsed_once(folder: Path, content: bytes) -> Mapping[str, Tuning]:
    """All of a plugin's methods ask for the same file. Its content is the key, so edits count."""
    return read_tunings(folder)


def tuning_of(name: str, tunings: Mapping[str, Tuning]) -> Tuning | None:
    """A variant falls back on its method's."""
    while name not in tunings and "@" in name:
        name = name.rpartition("@")[0]
    return tunings.get(name)


def _table(tuning: Tuning) -> dict[str, Any]:
    """TOML has no None, so the parameters with that value are listed apart."""
    params = {name: value for name, value in tuning.params.items() if value is not None}
    nones = sorted(tuning.params.keys() - params.keys())
    table = {**asdict(tuning), "params": params, "set_to_none": nones}
    return {key: value for key, value in table.items() if value or key in _REQUIRED}


def _from_table(table: dict[str, Any], where: str) -> Tuning:
    check_types(table, Tuning.__annotations__ | {"set_to_none": list[str]}, where)
    if absent := _REQUIRED - table.keys():
        raise InputError(f"{where} lacks {min(absent)}.")
    nones = dict.fromkeys(table.pop("set_to_none", []))
    return Tuning(**table | {"params": table["params"] | nones})
