"""`--against`: the runs of a published leaderboard, which join a new method's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from imcbench import registry
from imcbench.engine.grid import Run
from imcbench.engine.session import Row
from imcbench.errors import InputError, unknown
from imcbench.records import Params, Suite
from imcbench.report import runs_file
from imcbench.report.entries import CASE

_DRAW = [*CASE, "seed", "preset"]
_MUST_AGREE = {"data_hash": "data", "n_clusters": "number of clusters", "mask_hash": "mask"}


class Rivals:
    """The runs that ship with a suite of that name, or else those in a folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        shipped = {s.name: s.runs for s in registry.records(Suite).values() if s.runs}
        self._of_suite = name in shipped
        folder = shipped.get(name) or runs_file.folder_of(Path(name).expanduser())
        if not folder.is_dir():
            error = unknown("published leaderboard", name, shipped)
            raise InputError(f"{error} A folder with a runs.csv will do too.")
        text = runs_file.read_existing(folder)
        self._text = text[text["data_hash"] != ""]
        self._runs = runs_file.typed(self._text)

    def complete(self, given: Params) -> dict[str, Any]:
        """The options, with the leaderboard's own grid where they give none."""
        given = {name: value for name, value in given.items() if value is not None}
        if "methods" not in given:
            raise InputError(f"Name the methods to run against {self.name} with --methods.")
        if self._of_suite or "suite" in given:
            return {"suite": self.name, **given}
        flags = {"datasets": "dataset", "preset": "preset"}
        if "masks" not in given:
            flags |= {"masking": "masking", "rates": "rate", "seeds": "seed"}
        for flag in flags.keys() - given.keys():
            values = given[flag] = sorted(self._runs[flags[flag]].unique().tolist())
            if flag in ("masking", "preset"):
                if len(values) != 1:
                    raise InputError(f"Choose with --{flag}: {self.name} has {values or 'none'}.")
                given[flag] = values[0]
        return given

    def rows_beside(self, runs: Sequence[Run], common: Row) -> pd.DataFrame:
        """The other methods' rows for the cells of these runs, which must have met the same."""
        ours = runs_file.typed(runs_file.as_text(run.columns for run in runs))
        others = self._runs[~self._runs["method"].isin(ours["method"])]
        ours = ours[ours["data_hash"] != ""].drop_duplicates(_DRAW)
        pairs = ours.merge(others.reset_index(), "left", _DRAW, suffixes=("", "_there"))
        if len(ours) and pairs["index"].isna().all():
            raise InputError(f"{self.name} has no other method's run for {_cell(ours.iloc[0])}.")
        pairs = pairs.dropna(subset="index")
        for column, what in _MUST_AGREE.items():
            for _, pair in pairs[pairs[column] != pairs[f"{column}_there"]].iterrows():
                raise InputError(
                    f"{self.name} cannot be compared with this run: it has another {what} for "
                    f"{_cell(pair)} ({pair[f'{column}_there']} against {pair[column]} here)."
                )
        marks = runs_file.as_text([common | {"borrowed": self.name, "unfinished": 0}]).iloc[0]
        columns = ["borrowed", "command", "log", "unfinished"]
        return self._text.loc[pairs["index"].astype(int)].assign(**marks[columns])


def _cell(row: pd.Series) -> str:
    return ", ".join(f"{name} {row[name]}" for name in _DRAW)
