"""`imcbench verify`: reruns a sample of a leaderboard's runs, and compares the scores."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imcbench import registry
from imcbench.data.loading import find_dataset
from imcbench.engine.grid import find_methods
from imcbench.engine.options import settle
from imcbench.engine.session import CELL, Row, Session
from imcbench.errors import InputError, unknown
from imcbench.records import Dataset, Masking, Method, Metric, Params
from imcbench.report import runs_file

FLOOR, DEVIATIONS = 0.02, 3


@dataclass(frozen=True)
class Comparison:
    """A recorded run and its repetition, by the metric that came off worst.

    With a `problem`, there are no scores to compare.
    """

    run: pd.Series
    metric: str = ""
    again: float = np.nan
    tolerance: float = np.nan
    problem: str = ""
    source_changed: bool = False

    @property
    def recorded(self) -> float:
        return self.run.get(self.metric, np.nan)

    @property
    def difference(self) -> float:
        return round(self.again - self.recorded, 12)

    @property
    def agrees(self) -> bool:
        return abs(self.difference) <= self.tolerance


class Verifier:
    """Takes the options of `imcbench.run` that narrow the sample, or say where it runs.

    A runs.csv is only data: code or files that are not installed must be named in the options.
    """

    def __init__(self, folder: Path, given: Params) -> None:
        self.runs = runs_file.typed(runs_file.read_existing(folder))
        self._given = given
        options = settle(given)
        asked = {
            "method": {m.name: spec for spec, m in find_methods(options.methods).items()},
            "dataset": {find_dataset(spec).name: spec for spec in options.datasets},
            "rate": options.rates,
            "seed": options.seeds,
        }
        finished = self.runs[self.runs["status"] == "ok"]
        for column, values in asked.items():
            if f"{column}s" in given:
                there = finished[column].isin(list(values))
                if not there.any():
                    name, known = str(next(iter(values))), map(str, finished[column].unique())
                    raise unknown(f"{column} among the finished runs:", name, known)
                finished = finished[there]
        self._specs: dict[str, dict[str, str]] = {
            column: {name: name for name in registry.records(kind)} | dict(asked[column])  # type: ignore[arg-type]
            for column, kind in [("method", Method), ("dataset", Dataset)]
        }
        reasons = pd.Series([self._obstacle(run) for _, run in finished.iterrows()], finished.index)
        self.candidates = finished[reasons == ""]
        self.left_out = reasons[reasons != ""].value_counts()
        if self.candidates.empty:
            raise InputError(" ".join([f"No run in {folder} can be rerun.", *self.left_out.index]))

    def sample(self, size: int, draw: int) -> pd.DataFrame:
        """Runs at random, and no method twice before each has had its turn."""
        shuffled = self.candidates.sample(frac=1, random_state=draw)
        turns = shuffled.groupby("method").cumcount().sort_values(kind="stable")
        return self.candidates.loc[sorted(turns.index[:size])]

    def compare(self, sample: pd.DataFrame, tolerance: float | None) -> Iterator[Comparison]:
        for _, run in sample.iterrows():
            metrics = [m for m in runs_file.directions(sample) if pd.notna(run[m])]
            metrics = [name for name in metrics if name in registry.records(Metric)]
            again = self._rerun(run, metrics)
            changed = again.get("source_hash") != run["source_hash"]
            if problem := _problem(run, again) or ("" if metrics else "it records no known score"):
                yield Comparison(run, problem=problem, source_changed=changed)
                continue
            limits = {
                m: self._tolerance(run, m) if tolerance is None else tolerance for m in metrics
            }
            compared = [Comparison(run, m, again[m], limits[m], "", changed) for m in metrics]
            yield max(compared, key=lambda c: (not c.agrees, abs(c.difference)))

    def _obstacle(self, run: pd.Series) -> str:
        if run["external"]:
            return f"{run['method']} ran outside imcbench."
        if run["method"] not in self._specs["method"]:
            return f"Install {run['method']}, or name it with --methods FILE.py:{run['method']}."
        if run["dataset"] not in self._specs["dataset"]:
            return f"Install {run['dataset']}, or give its path with --datasets."
        if run["masking"] not in registry.records(Masking) and "masks" not in self._given:
            return f"Install the masking {run['masking']}, or give its file with --masks."
        return ""

    def _rerun(self, run: pd.Series, metrics: list[str]) -> Row:
        """In a folder of its own, so that no stored result can answer."""
        owners = {"method": "params", "dataset": "dataset_params", "masking": "masking_params"}
        params = {run[name]: json.loads(run[column] or "{}") for name, column in owners.items()}
        given: dict[str, Any] = {**self._given, "rates": None, "seeds": [run["seed"]]}
        if run["masking"] in registry.records(Masking):
            given |= {"masking": run["masking"], "rates": [run["rate"]], "masks": None}
        given |= {f"{name}s": [specs[run[name]]] for name, specs in self._specs.items()}
        given |= {
            "params": {name: values for name, values in params.items() if values},
            "precision": None if run["precision"] in ("", "native") else run["precision"],
            "preset": run["preset"],
            "clusters": run["n_clusters"],
            "metrics": metrics or None,
        }
        with tempfile.TemporaryDirectory() as out, Session(settle(given | {"out": out})) as session:
            session.execute()
            return session.row(session.runs[0]) or {}

    def _tolerance(self, run: pd.Series, metric: str) -> float:
        """Rounding can send a fit as far as another seed does. The run itself has no say."""
        alike = [name for name in CELL if name != "seed"]
        cell = self.runs[(self.runs[alike] == run[alike]).all(axis=1)]
        return FLOOR + DEVIATIONS * np.nan_to_num(cell[metric].drop(run.name).std())


def _problem(run: pd.Series, again: Row) -> str:
    for column, what in [("data_hash", "the data differ"), ("mask_hash", "the mask differs")]:
        if again.get(column, run[column]) != run[column]:
            return f"{what}: {run[column]} was recorded, and here it is {again[column]}"
    return "" if again["status"] == "ok" else f"{again['status']}: {again['message']}"
