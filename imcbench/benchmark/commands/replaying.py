"""From a row of runs.csv back to the run that made it."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from imcbench.benchmark.commands.from_options import execution_of, mask_file_of
from imcbench.benchmark.engine.cases import Case, DatasetSetting, DrawnMasks
from imcbench.benchmark.engine.grid import Grid, MethodSetting
from imcbench.benchmark.engine.job import Execution
from imcbench.benchmark.engine.mask_exports import MaskFile
from imcbench.benchmark.engine.options import Options
from imcbench.benchmark.engine.session import Session, open_session
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.schema import RunRecord
from imcbench.data.masks import is_installed
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, unknown
from imcbench.loading.datasets import find_dataset
from imcbench.methods.finding import find_methods, split_variant
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method, Metric

T = TypeVar("T")
K = TypeVar("K")
Cell = tuple[object, ...]


class Refit(NamedTuple):
    """The row of a new fit, and its labels if it finished."""

    row: RunRecord
    labels: Array | None = None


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
        if not is_installed(row.masking) and not self._masks:
            return f"Install the masking {row.masking}, or give its file with --masks."
        return ""

    def replay(
        self, row: RunRecord, seeds: Sequence[int] = (), out: Path | None = None
    ) -> AbstractContextManager[Session]:
        """A session with the row's run, or with that run under each of `seeds`."""
        return self._session([[replace(row, seed=seed) for seed in seeds or [row.seed]]], out)

    def refit(self, rows: Sequence[RunRecord], noise: float = 0) -> list[Refit]:
        """Fit each row's run afresh. `noise` disturbs every value by about that share of itself."""
        found = {}
        for alike in grouped(rows, _setting).values():
            cells = [
                [*{row.seed: row for row in cell}.values()]
                for cell in grouped(alike, cell_of).values()
            ]
            with self._session(cells, None, noise) as session:
                session.execute()
                for row, run in zip(chain(*cells), session.runs, strict=True):
                    again = session.record(run)
                    labels = session.result(run).labels if again.status == "ok" else None
                    found[cell_of(row), row.seed] = Refit(again, labels)
        return [found[cell_of(row), row.seed] for row in rows]

    def _session(
        self, cells: Sequence[Sequence[RunRecord]], out: Path | None, noise: float = 0
    ) -> AbstractContextManager[Session]:
        """For cells that share their `_setting`.

        No value comes from a preset or a suite, which may have changed since.
        """
        row, execution, precision = cells[0][0], self._execution, "auto"
        params = json.loads(row.params or "{}")
        if row.precision not in ("", "native"):
            precision = row.precision
            params.pop("device", None)  # this machine's GPUs have other numbers, or it has none
            if row.device == "cpu" and execution.limits.device == "auto":
                execution = replace(execution, limits=replace(execution.limits, device="cpu"))
        record = replace(self._methods[row.base_method], presets={row.preset: {}})
        method = MethodSetting(record, row.preset, params, precision=precision)
        scored = {name for run in chain(*cells) for name in run.scores}
        metrics = [name for name in registry.records(Metric) if name in scored]
        grid = Grid([method], list(map(self._dataset, cells)), metrics)
        return open_session(grid, execution, out, alter=lambda case, _: _disturbed(case, noise))

    def _dataset(self, cell: Sequence[RunRecord]) -> DatasetSetting:
        row, seeds = cell[0], [row.seed for row in cell]
        params, masking_params = (
            json.loads(text or "{}") for text in (row.dataset_params, row.masking_params)
        )
        drawn = DrawnMasks({row.masking: masking_params}, [row.rate], seeds)
        in_file = self._masks and replace(self._masks, seeds=seeds)
        masks = drawn if is_installed(row.masking) else in_file
        assert masks, self.obstacle(row)
        return DatasetSetting(self._datasets[row.dataset], params, masks, row.n_clusters)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def cell_of(row: RunRecord) -> Cell:
    """What the runs share that differ only in their seed."""
    data = row.dataset, row.dataset_params, row.n_clusters
    return *_setting(row), *data, row.masking, row.masking_params, row.rate


def _setting(row: RunRecord) -> tuple[object, ...]:
    return row.method, row.base_method, row.preset, row.params, row.precision


def _disturbed(case: Case, noise: float) -> Case:
    if not (noise and (data := case.data)):
        return case

    def disturbed(views: Callable[[], Views]) -> list[Array]:
        rng = np.random.default_rng([case.setup.seed, round(1 / noise)])
        return [view * (1 + noise * rng.standard_normal(view.shape)) for view in views()]

    return replace(
        case,
        data=replace(data, views=lambda: disturbed(data.views)),
        changed_views=lambda: disturbed(case.changed_views),
    )


def select_runs(folder: Path, options: Options) -> tuple[Replayer, list[RunRecord], Counter[str]]:
    """The selected runs that can be run again, and why the other selected ones cannot."""
    methods = find_methods(options.methods).values()
    datasets = list(map(find_dataset, options.datasets))
    runs = selected(runs_file.read_existing(runs_file.folder_of(folder)), options)
    replayer = Replayer(execution_of(options), methods, datasets, mask_file_of(options))
    obstacles = Counter(filter(None, map(replayer.obstacle, runs)))
    if not (runs := [run for run in runs if not replayer.obstacle(run)]):
        raise InputError(" ".join([f"No run in {folder} can be rerun.", *obstacles]))
    kept = _without_namesakes(runs, replayer)
    others = Counter({"Their data or file has the name of the one given.": len(runs) - len(kept)})
    return replayer, kept, obstacles + others


def _without_namesakes(runs: Sequence[RunRecord], replayer: Replayer) -> list[RunRecord]:
    """Where one name stands for several datasets or files, the rows of those that are given."""
    known: dict[tuple[str, ...], bool] = {}

    def is_given(row: RunRecord) -> bool:
        if (which := (row.method, row.path_hash, row.source_hash, row.data_hash)) not in known:
            known[which] = False
            with suppress(InputError), replayer.replay(row) as session:
                here = session.runs[0].setup
                is_file = row.path_hash == here.path_hash or row.source_hash == here.source_hash
                known[which] = is_file and row.data_hash == here.data_hash
        return known[which]

    groups = grouped(runs, lambda row: row.name).values()
    return [row for rows in groups for row in (rows[1:] and [*filter(is_given, rows)]) or rows]


def selected(rows: Iterable[RunRecord], options: Options) -> list[RunRecord]:
    """The rows that the given flags select, among those whose data could be had."""
    asked: dict[str, tuple[str, list[Any]]] = {
        "methods": ("method", [method.name for method in find_methods(options.methods).values()]),
        "datasets": ("dataset", [find_dataset(dataset).name for dataset in options.datasets]),
        "masking": ("masking", options.masking),
        "rates": ("rate", options.rates),
        "seeds": ("seed", options.seeds),
        "preset": ("preset", [options.preset]),
    }
    runs = [row for row in rows if row.data_hash or row.status != "skipped"]
    for column, values in (asked[flag] for flag in asked if flag in options.given):
        if not (known := {getattr(run, column) for run in runs}) & {*values}:
            raise unknown(f"{column} among the runs:", str(min(values)), map(str, known))
        runs = [run for run in runs if getattr(run, column) in values]
    return runs


def different_input(recorded: RunRecord, again: RunRecord) -> str:
    for column, what in [("data_hash", "the data differ"), ("mask_hash", "the mask differs")]:
        if (here := getattr(again, column)) and here != (there := getattr(recorded, column)):
            return f"{what}: {there} was recorded, and here it is {here}"
    return ""
