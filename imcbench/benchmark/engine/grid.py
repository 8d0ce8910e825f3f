"""The grid of runs: every method on every case. All bad input is found here, before any fit."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import psutil

from imcbench.benchmark.engine.cases import Case, DatasetSetting, cases_of
from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.hashes import canonical, path_hash
from imcbench.benchmark.engine.job import Execution, Job
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.engine.protocol import shown_views
from imcbench.benchmark.results.schema import Setup
from imcbench.data.views import Array
from imcbench.methods.finding import (
    check_method_params,
    counts_clusters,
    import_method,
    preset_params,
    skip_reason,
    split_variant,
    wrong_view_count,
)
from imcbench.methods.fitting import needs_filling, picklable
from imcbench.methods.hardware import choose_hardware
from imcbench.methods.search import class_arguments
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method, Params

Alter = Callable[[Case, DiskCache], Case]


@dataclass(frozen=True)
class MethodSetting:
    """A method with its preset, and the `params` that come on top of that.

    Attributes:
        by_dataset: by a dataset's name, what stands there in the place of `params`.
        only: the datasets that it meets, in the place of the grid's.
        may_count_clusters: if it can find their number itself, that is withheld.
        trial: its number among several settings of one method, from 1.
        stale_tuning: preset `tuned` may have been made for other code or another search space.
    """

    record: Method
    preset: str
    params: Params
    by_dataset: Mapping[str, Params] = field(default_factory=dict)
    only: Sequence[DatasetSetting] | None = None
    precision: str = "auto"
    may_count_clusters: bool = False
    trial: int | None = None
    stale_tuning: bool = False

    @property
    def name(self) -> str:
        return f"{self.record.name}@trial{self.trial}" if self.trial else self.record.name

    def as_trial(self, number: int, params: Params) -> "MethodSetting":
        """These parameters come on top of all others."""
        by_dataset = {name: {**own, **params} for name, own in self.by_dataset.items()}
        return replace(self, params={**self.params, **params}, by_dataset=by_dataset, trial=number)


@dataclass(frozen=True)
class Grid:
    """What to run and score. The two rules are as in a `Suite`."""

    methods: Sequence[MethodSetting]
    datasets: Sequence[DatasetSetting]
    metrics: Sequence[str]
    shard: tuple[int, int] = 0, 1
    strict_skips: bool = False
    first_seed_must_fit: bool = False


@dataclass(kw_only=True, eq=False)
class Run:
    """One method on one case, or in `skipped` the reason why it cannot be fitted.

    `reference` is the run on the case's reference. A skip that `loses` counts like a failure.
    If the run `after` exceeds a limit, this one is not tried.
    """

    setup: Setup
    case: Case
    job: Job
    cost: float
    key: str
    skipped: str = ""
    loses: bool = False
    reference: "Run | None" = None
    after: "Run | None" = None

    def views(self) -> list[Array]:
        """As the method gets them."""
        return shown_views(self.case.masked(), self.setup.seed)


@dataclass(frozen=True)
class _MethodConfig:
    """A method as it is set up for one dataset: its job without the seed, and its columns."""

    method: Method
    job: Job
    columns: dict[str, Any]


def plan(
    grid: Grid,
    execution: Execution,
    cache: DiskCache,
    precisions: Mapping[tuple[str, str], str],
    alter: Alter,
    **asked: tuple[str, ...],
) -> list[Run]:
    """This shard's runs, cheap methods first.

    `precisions` say by method and preset what `auto` stands for. `asked` goes to each `Job`.
    """
    limits, names = execution.limits, [dataset.record.name for dataset in grid.datasets]
    if limits.device.startswith("cuda") and not execution.scheduler:
        choose_hardware(limits.device)
    methods = sorted(grid.methods, key=lambda method: (method.record.cost, method.name))
    configs = [_configs(method, names, execution, precisions) for method in methods]
    loaded: dict[tuple[object, ...], list[Case]] = {}

    def cases(dataset: DatasetSetting) -> list[Case]:
        data = dataset.record.name, canonical(dataset.params)
        if (key := (*data, repr(dataset.masks), dataset.n_clusters)) not in loaded:
            loaded[key] = [alter(case, cache) for case in cases_of(dataset, cache)]
        return loaded[key]

    # Method by method, so that every shard gets its share of the costly ones.
    units = [
        (by_dataset[dataset.record.name], unit)
        for method, by_dataset in zip(methods, configs, strict=True)
        for dataset in (grid.datasets if method.only is None else method.only)
        for unit in _units(cases(dataset), by_cell=grid.first_seed_must_fit)
    ]
    memory = _most_estimated_memory(grid, execution)
    index, count = grid.shard
    runs: list[Run] = []
    for config, unit in units[index::count]:
        first = len(runs)
        for case in unit:
            run = _run(config, case, memory, **asked)
            run.after = runs[first] if len(runs) > first else None
            if grid.strict_skips and run.skipped and not case.skipped:
                run.loses = not wrong_view_count(config.method, case.setup.n_views or 0)
            runs.append(run)
    return runs


def _most_estimated_memory(grid: Grid, execution: Execution) -> float:
    """A run is skipped if its record expects it to need more bytes than this."""
    limit = execution.limits.memory
    if limit and grid.strict_skips and not execution.debug:
        return math.inf  # an estimate may be too high, so only the measured memory may lose a game
    return limit or (math.inf if execution.scheduler else psutil.virtual_memory().total)


def _units(cases: list[Case], by_cell: bool) -> list[list[Case]]:
    """What stays together in a shard: the seeds of a cell, or else each case alone."""
    if not by_cell:
        return [[case] for case in cases]
    return [[*cell] for _, cell in groupby(cases, lambda c: (c.setup.masking, c.setup.rate))]


def _origin(dataset: str) -> str:
    """The dataset that this one is a cut of, or else its own name."""
    record = registry.records(Dataset).get(dataset)
    return _origin(record.cut_of) if record and record.cut_of else dataset


def _configs(
    setting: MethodSetting,
    datasets: Sequence[str],
    execution: Execution,
    precisions: Mapping[tuple[str, str], str],
) -> dict[str, _MethodConfig]:
    method, name, withheld = setting.record, setting.name, {}
    code, preset = code_of(method.target), preset_params(method, setting.preset)
    if setting.may_count_clusters and counts_clusters(import_method(method.target)):
        name, withheld = f"{name}@auto", {"n_clusters": None}
    base = split_variant(name)[0]
    is_registered = base in registry.records(Method)
    earlier = precisions.get((name, setting.preset)) or precisions.get((base, setting.preset))

    configs, checked = {}, []
    for dataset in datasets:
        given = {**setting.by_dataset.get(dataset, setting.params), **withheld}
        if (given or preset.keys() - {"front"}) and given not in checked:
            check_method_params(method, setting.preset, given)
            checked.append(given)
        params, device, precision = {**preset, **given}, None, "native"
        columns = {
            "method": name,
            "base_method": base,
            "preset": setting.preset,
            "trial": setting.trial,
            "params": canonical(params),
            "common_params": canonical({**preset, **setting.params, **withheld}),
            "source_hash": code.source_hash,
            "text_hash": code.text_hash,
            "citation": "" if is_registered else method.citation,
            "path_hash": "" if is_registered else path_hash(code.root / next(iter(code.files), "")),
            "stale_tuning": setting.stale_tuning or None,
            "tuned": _origin(dataset) in map(_origin, method.tuned_on),
            "untuned": "tuned" not in method.presets if setting.preset == "tuned" else None,
        }
        if method.accelerated:
            device = params.pop("device", execution.limits.device)
            precision = params.get("precision", setting.precision)
            precision = earlier if earlier and precision == "auto" else precision
            if not execution.scheduler:
                device, precision = choose_hardware(device, precision)
            elif precision == "auto":  # only Dask's workers know their hardware, and must agree
                precision = "float32"
            params["precision"] = precision
        job = Job(method=picklable(method), params=params, device=device, code=code)
        configs[dataset] = _MethodConfig(method, job, columns | {"precision": precision})
    return configs


def _run(config: _MethodConfig, case: Case, memory: float, **asked: Any) -> Run:
    method, data, setup = config.method, case.data, case.setup
    n_clusters = config.job.params.get("n_clusters", setup.n_clusters)
    params, components = class_arguments(method, config.job.params, n_clusters)
    gaps, skipped = "views" if components and case.gaps == "entries" else case.gaps, ""
    if data:
        dims = [min(dim, components or dim) for dim in data.dims]
        skipped = skip_reason(method, data.n_samples, dims, gaps, memory)
    params = {"n_clusters": setup.n_clusters, "random_state": setup.seed, **params}
    filled = gaps != case.gaps or needs_filling(method, gaps)
    job = replace(config.job, params=params, components=components, filled=filled, **asked)
    return Run(
        setup=replace(setup, **config.columns, filled=filled and not skipped),
        case=case,
        job=job,
        key=job.key(setup.data_hash, setup.mask_hash),
        cost=method.cost,
        skipped=case.skipped or skipped,
        reference=_run(config, case.reference, memory, **asked) if case.reference else None,
    )
