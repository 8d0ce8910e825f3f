"""From a row of runs.csv back to the run that made it."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from imcbench.benchmark.commands.from_options import execution_of, mask_file_of
from imcbench.benchmark.engine.cases import DatasetSetting, DrawnMasks
from imcbench.benchmark.engine.grid import Grid, MethodSetting
from imcbench.benchmark.engine.job import Execution
from imcbench.benchmark.engine.mask_exports import MaskFile
from imcbench.benchmark.engine.options import Options
from imcbench.benchmark.engine.session import Session, open_session
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError, unknown
from imcbench.loading.datasets import find_dataset
from imcbench.methods.finding import find_methods, split_variant
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Masking, Method, Metric


class Replayer:
    """A runs.csv is only data: code or files that are not installed must be given here."""

    def __init__(
        self,
        execution: Execution,
        methods: Iterable[Method] = (),
        datasets: Iterable[Dataset] = (),
        masks: MaskFile | None = None,
    ) -> None:
        self._execution, self._masks = execution, masks
        self._methods = {
            **registry.records(Method),
            **{split_variant(m.name)[0]: m for m in methods},
        }
        self._datasets = {**registry.records(Dataset), **{d.name: d for d in datasets}}

    def obstacle(self, row: RunRecord) -> str:
        """Why the row cannot be run again here, or nothing if it can."""
        if row.external:
            return f"{row.method} ran outside imcbench."
        if row.base_method not in self._methods:
            return f"Install {row.base_method}, or name it with --methods FILE.py:{row.method}."
        if row.dataset not in self._datasets:
            return f"Install {row.dataset}, or give its path with --datasets."
        if row.masking not in registry.records(Masking) and not self._masks:
            return f"Install the masking {row.masking}, or give its file with --masks."
        return ""

    def replay(
        self, row: RunRecord, seeds: Sequence[int] = (), out: Path | None = None
    ) -> AbstractContextManager[Session]:
        """A session with the row's run, or with that run under each of `seeds`.

        No value comes from a preset or a suite, which may have changed since.
        """
        params, data_params, masking_params = (
            json.loads(text or "{}")
            for text in (row.params, row.dataset_params, row.masking_params)
        )
        seeds, execution, precision = seeds or [row.seed], self._execution, "auto"
        if row.precision not in ("", "native"):
            precision = row.precision
            params.pop("device", None)  # this machine's GPUs have other numbers, or it has none
            if row.device == "cpu" and execution.limits.device == "auto":
                execution = replace(execution, limits=replace(execution.limits, device="cpu"))
        masking = registry.records(Masking).get(row.masking)
        in_file = self._masks and replace(self._masks, seeds=seeds)
        masks = DrawnMasks(masking, masking_params, [row.rate], seeds) if masking else in_file
        assert masks, self.obstacle(row)
        record = replace(self._methods[row.base_method], presets={row.preset: {}})
        method = MethodSetting(record, row.preset, params, precision=precision)
        dataset = DatasetSetting(self._datasets[row.dataset], data_params, masks, row.n_clusters)
        metrics = [name for name in registry.records(Metric) if name in row.scores]
        return open_session(Grid([method], [dataset], metrics), execution, out)


def select_runs(folder: Path, options: Options) -> tuple[Replayer, list[RunRecord], Counter[str]]:
    """The selected finished runs that can be run again, and why the other selected ones cannot."""
    methods = find_methods(options.methods).values()
    datasets = list(map(find_dataset, options.datasets))
    asked: dict[str, tuple[str, list[Any]]] = {
        "methods": ("method", [method.name for method in methods]),
        "datasets": ("dataset", [dataset.name for dataset in datasets]),
        "masking": ("masking", [options.masking]),
        "rates": ("rate", options.rates),
        "seeds": ("seed", options.seeds),
        "preset": ("preset", [options.preset]),
    }
    runs = [r for r in runs_file.read_existing(runs_file.folder_of(folder)) if r.status == "ok"]
    for column, values in (asked[flag] for flag in asked if flag in options.given):
        if not (known := {getattr(run, column) for run in runs}) & {*values}:
            raise unknown(f"{column} among the finished runs:", str(min(values)), map(str, known))
        runs = [run for run in runs if getattr(run, column) in values]
    replayer = Replayer(execution_of(options), methods, datasets, mask_file_of(options))
    obstacles = Counter(filter(None, map(replayer.obstacle, runs)))
    if not (runs := [run for run in runs if not replayer.obstacle(run)]):
        raise InputError(" ".join([f"No run in {folder} can be rerun.", *obstacles]))
    return replayer, runs, obstacles


def different_input(recorded: RunRecord, again: RunRecord) -> str:
    for column, what in [("data_hash", "the data differ"), ("mask_hash", "the mask differs")]:
        if (here := getattr(again, column)) and here != (there := getattr(recorded, column)):
            return f"{what}: {there} was recorded, and here it is {here}"
    return ""
