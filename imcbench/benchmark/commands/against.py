"""`--against`: the runs of a published leaderboard, which join a new method's own."""

import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine.grid import Run
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.display_names import describe_params
from imcbench.benchmark.results.schema import CASE, RunRecord, Setup
from imcbench.errors import InputError, unknown
from imcbench.plugin import registry
from imcbench.plugin.records import Params, Suite

_MUST_AGREE = {"data_hash": "data", "n_clusters": "number of clusters", "mask_hash": "mask"}


class PublishedBoard:
    """The runs that ship with a suite of that name, or else those in a folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        shipped = {s.name: s.runs for s in registry.records(Suite).values() if s.runs}
        self.is_shipped = name in shipped
        if self.is_shipped and Path(name, runs_file.NAME).exists():
            advice = f"For your folder of that name, write ./{name}."
            warnings.warn(f"{name} means the published leaderboard. {advice}", stacklevel=1)
        folder = shipped.get(name) or runs_file.folder_of(Path(name).expanduser())
        if not folder.is_dir():
            error = unknown("published leaderboard", name, shipped)
            raise InputError(f"{error} A folder with a runs.csv will do too.")
        self.folder = folder
        self.records = [record for record in runs_file.read_existing(folder) if record.data_hash]

    def complete(self, given: Params) -> dict[str, Any]:
        """The options, with the leaderboard's own grid where they give none."""
        given = {name: value for name, value in given.items() if value is not None}
        if "methods" not in given:
            raise InputError(f"Name the methods to run against {self.name} with --methods.")
        if "preset" not in given:
            given["preset"] = self.only("preset")
        if self.is_shipped or "suite" in given:
            return {"suite": self.name, **given}
        flags = {"datasets": "dataset"}
        if "masks" not in given:
            flags |= {"masking": "masking", "rates": "rate", "seeds": "seed"}
        for flag in flags.keys() - given.keys():
            given[flag] = self.only(flag) if flag == "masking" else self._all(flags[flag])
        return given

    def only(self, column: str) -> str:
        """The leaderboard's one `masking` or `preset`. Among several presets, that is `tuned`."""
        values = self._all(column)
        if column == "preset" and "tuned" in values:
            return "tuned"
        if len(values) != 1:
            raise InputError(f"Choose with --{column}: {self.name} has {values or 'none'}.")
        return str(values[0])

    def _all(self, column: str) -> list[Any]:
        return sorted({getattr(row, column) for row in self.records})

    def rename_changed_rivals(self, runs: Sequence[Run]) -> None:
        """A method that runs with other parameters than it has here becomes a variant."""
        published = {(row.method, row.preset, row.dataset): row for row in self.records}
        changes: dict[str, dict[str, Any]] = {}
        for ours in (run.setup for run in runs):
            if theirs := published.get((ours.method, ours.preset, ours.dataset)):
                new, old = (json.loads(s.params or "{}") for s in (ours, theirs))
                new["precision"], old["precision"] = ours.precision, theirs.precision
                changed = {key: new.get(key) for key in new | old if new.get(key) != old.get(key)}
                changes.setdefault(ours.method, {}).update({} if theirs.external else changed)
        for run in runs:
            if changed := changes.get(run.setup.method, {}):
                label = re.sub(r"[^\w.+-]+", "-", describe_params(json.dumps(changed)))
                run.setup = replace(run.setup, method=f"{run.setup.method}@{label}")

    def rows_beside(self, runs: Sequence[Setup]) -> list[RunRecord]:
        """The other methods' rows where these runs are. Data and masks must be the same."""
        ours = {place_of(run): run for run in runs if run.data_hash}
        methods = {run.method for run in runs}
        rows = [row for row in self.records if place_of(row) in ours and row.method not in methods]
        if ours and not rows:
            raise InputError(f"{self.name} has no other method's run for {next(iter(ours))}.")
        # A folder may have rows of several datasets of one name.
        alike = [row for row in rows if not _disagreement(row, ours[place_of(row)])]
        met = {(row.method, place_of(row)) for row in alike}
        if odd := next((row for row in rows if (row.method, place_of(row)) not in met), None):
            fault = _disagreement(odd, ours[place_of(odd)])
            raise InputError(f"{self.name} cannot be compared with this run: {fault}.")
        return [replace(row, borrowed=self.name, log="", unfinished=0, grid="") for row in alike]


def _disagreement(theirs: Setup, ours: Setup) -> str:
    for column, what in _MUST_AGREE.items():
        if (there := getattr(theirs, column)) != (here := getattr(ours, column)):
            return f"it has another {what} for {place_of(ours)} ({there} against {here} here)"
    return ""


def place_of(run: Setup) -> str:
    return ", ".join(f"{name} {getattr(run, name)}" for name in [*CASE, "seed", "preset"])
