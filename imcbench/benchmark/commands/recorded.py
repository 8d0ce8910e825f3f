"""From the rows of a runs.csv back to the options that made them."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine.options import resolve_options
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError, unknown
from imcbench.loading.datasets import find_dataset
from imcbench.methods.finding import find_methods, split_variant
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Masking, Method, Metric, Params


class RecordedRuns:
    """A leaderboard's finished `runs` that the options select, and that can be run again here.

    A runs.csv is only data: code or files that are not installed must be named in the options.
    `obstacles` says of each other selected run why it cannot.
    """

    def __init__(self, folder: Path, given: Params) -> None:
        options, self._given = resolve_options(given), given
        methods = {m.name: spec for spec, m in find_methods(options.methods).items()}
        datasets = {find_dataset(spec).name: spec for spec in options.datasets}
        self._methods = {name: name for name in registry.records(Method)}
        self._methods |= {split_variant(n)[0]: split_variant(s)[0] for n, s in methods.items()}
        self._datasets = {name: name for name in registry.records(Dataset)} | datasets
        asked: dict[str, tuple[str, Any]] = {
            "methods": ("method", methods),
            "datasets": ("dataset", datasets),
            "masking": ("masking", [options.masking]),
            "rates": ("rate", options.rates),
            "seeds": ("seed", options.seeds),
            "preset": ("preset", [options.preset]),
        }
        runs = [r for r in runs_file.read_existing(runs_file.folder_of(folder)) if r.status == "ok"]
        for column, values in (asked[flag] for flag in asked if flag in given):
            if not (known := {getattr(run, column) for run in runs}) & {*values}:
                raise unknown(
                    f"{column} among the finished runs:", str(min(values)), map(str, known)
                )
            runs = [run for run in runs if getattr(run, column) in values]
        self.runs = [run for run in runs if not self._obstacle(run)]
        self.obstacles = Counter(filter(None, map(self._obstacle, runs)))
        if not self.runs:
            raise InputError(" ".join([f"No run in {folder} can be rerun.", *self.obstacles]))

    def options_for(self, run: RunRecord, *other_seeds: RunRecord) -> dict[str, Any]:
        """The options of `imcbench.run` that repeat these runs of one cell, but for the seeds."""
        scored = {name for seed in (run, *other_seeds) for name in seed.scores}
        owners = {
            run.base_method: run.params,
            run.dataset: run.dataset_params,
            run.masking: run.masking_params,
        }
        params = {owner: json.loads(text or "{}") for owner, text in owners.items()}
        neural = run.precision not in ("", "native")
        if neural:  # this machine's GPUs have other numbers, or it has none
            params[run.base_method].pop("device", None)
        options = {"device": "cpu" if neural and run.device == "cpu" else "auto", **self._given}
        if run.masking in registry.records(Masking):
            options |= {"masking": run.masking, "rates": [run.rate], "masks": None}
        else:
            options |= {"masking": None, "rates": None}
        return options | {
            "methods": [self._methods[run.base_method]],
            "datasets": [self._datasets[run.dataset]],
            "params": {owner: values for owner, values in params.items() if values},
            "precision": run.precision if neural else None,
            "preset": run.preset,
            "clusters": run.n_clusters,
            "metrics": [name for name in registry.records(Metric) if name in scored] or None,
        }

    def _obstacle(self, run: RunRecord) -> str:
        if run.external:
            return f"{run.method} ran outside imcbench."
        if (name := run.base_method) not in self._methods:
            return f"Install {name}, or name it with --methods FILE.py:{run.method}."
        if run.dataset not in self._datasets:
            return f"Install {run.dataset}, or give its path with --datasets."
        if run.masking not in registry.records(Masking) and "masks" not in self._given:
            return f"Install the masking {run.masking}, or give its file with --masks."
        return ""


def different_input(recorded: RunRecord, again: RunRecord) -> str:
    for column, what in [("data_hash", "the data differ"), ("mask_hash", "the mask differs")]:
        if (here := getattr(again, column)) and here != (there := getattr(recorded, column)):
            return f"{what}: {there} was recorded, and here it is {here}"
    return ""
