"""The grid of runs: every method on every case. All bad input is found here, before any fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import psutil

from imcbench.benchmark.engine import suites
from imcbench.benchmark.engine.cases import Case, cases_of, find_datasets
from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.hashes import canonical
from imcbench.benchmark.engine.job import Job
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.engine.options import Options, param_owners
from imcbench.benchmark.engine.protocol import shown_views
from imcbench.benchmark.engine.unfair import Unfairness
from imcbench.benchmark.results import upgrade
from imcbench.benchmark.results.schema import Setup
from imcbench.data.views import Array
from imcbench.errors import unknown
from imcbench.methods.finding import (
    check_method_params,
    counts_clusters,
    find_methods,
    import_method,
    preset_params,
    skip_reason,
    split_variant,
    wrong_view_count,
)
from imcbench.methods.fitting import needs_filling, picklable
from imcbench.methods.hardware import choose_hardware
from imcbench.methods.search import class_arguments
from imcbench.methods.tunings import read_tunings, with_tuning
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Masking, Method


@dataclass(kw_only=True, eq=False)
class Run:
    """One method on one case, or in `skipped` the reason why it cannot be fitted.

    `reference` is the run on the case's reference. A skip that `loses` counts like a failure.
    """

    setup: Setup
    case: Case
    job: Job
    cost: float
    key: str
    skipped: str = ""
    loses: bool = False
    reference: "Run | None" = None

    def views(self) -> list[Array]:
        """As the method gets them."""
        return shown_views(self.case.views(), self.case.mask(), self.setup.seed)


@dataclass(frozen=True)
class _MethodConfig:
    """A method as it is set up for one dataset: its job without the seed, and its columns."""

    method: Method
    job: Job
    columns: dict[str, Any]


def plan(
    options: Options,
    data: DiskCache,
    precisions: Mapping[str, str],
    trace: tuple[str, ...] = (),
    outputs: tuple[str, ...] = (),
    unfairness: Unfairness | None = None,
) -> list[Run]:
    """This shard's runs, cheap methods first.

    `precisions` say by method what `auto` stands for. `trace` and `outputs` go to each `Job`.
    """
    methods, datasets = _methods(options), find_datasets(options).values()
    registry.find(Masking, options.masking)
    check_owners(options, [*methods, *datasets])
    if options.device.startswith("cuda") and not options.scheduler:
        choose_hardware(options.device)
    configs = [
        _configs(method, datasets, options, precisions)
        for method in sorted(methods, key=lambda method: (method.cost, method.name))
    ]
    cases = [case for dataset in datasets for case in cases_of(dataset, options, data)]
    if unfairness:
        cases = [unfairness.applied(case, data) for case in cases]
    memory = options.memory or (
        float("inf") if options.scheduler else psutil.virtual_memory().total
    )
    # Method by method, so that every shard gets its share of the costly ones.
    pairs = [(by_dataset[case.setup.dataset], case) for by_dataset in configs for case in cases]
    index, count = options.shard
    runs = []
    for config, case in pairs[index::count]:
        runs.append(run := _run(config, case, memory, trace=trace, outputs=outputs))
        if options.suite.strict_skips and run.skipped and not case.skipped:
            run.loses = not wrong_view_count(config.method, case.setup.n_views or 0)
    return runs


def check_owners(options: Options, records: Iterable[Method | Dataset]) -> None:
    """Every parameter must reach something, or it would be silently ignored."""
    here = {options.masking}.union(*(param_owners(record.name) for record in records))
    if strays := options.params.keys() - here:
        raise unknown("name in --param:", min(strays), here)
    # Flags may narrow a suite, so its parameters need only name something that exists.
    known = here.union(*(registry.records(kind) for kind in (Method, Dataset, Masking)))
    suite, narrowed = options.suite, options.given.keys() & {"methods", "datasets"}
    named = {*suite.params, *suite.dataset_params}.union(*suite.dataset_params.values())
    if suites.is_file(options.given.get("suite")) and not narrowed and named - known:
        raise unknown(f"name in the parameters of suite {suite.name}:", min(named - known), known)


def _methods(options: Options) -> list[Method]:
    methods = list(find_methods(options.methods).values())
    if options.replays:
        return [replace(method, presets={options.preset: {}}) for method in methods]
    if options.preset != "tuned":
        return methods
    tunings = {
        name: replace(tuning, params=upgrade.method_params(name, tuning.params))
        for name, tuning in read_tunings(options.out).items()
    }
    return [with_tuning(method, tunings) for method in methods]


def _origin(dataset: str) -> str:
    """The dataset that this one is a cut of, or else its own name."""
    record = registry.records(Dataset).get(dataset)
    return _origin(record.cut_of) if record and record.cut_of else dataset


def _configs(
    method: Method, datasets: Iterable[Dataset], options: Options, precisions: Mapping[str, str]
) -> dict[str, _MethodConfig]:
    code, name, preset = code_of(method.target), method.name, preset_params(method, options.preset)
    withheld = {}
    if options.clusters == "auto" and counts_clusters(import_method(method.target)):
        name, withheld = f"{name}@auto", {"n_clusters": None}

    configs, checked = {}, []
    for dataset in (record.name for record in datasets):
        given = options.params_of(method.name, dataset) | withheld
        if (given or preset) and given not in checked:
            check_method_params(method, options.preset, given)
            checked.append(given)
        params, device, precision = {**preset, **given}, None, "native"
        columns = {
            "method": name,
            "base_method": split_variant(name)[0],
            "preset": options.preset,
            "params": canonical(params),
            "common_params": canonical({**preset, **options.params_of(method.name), **withheld}),
            "source_hash": code.source_hash,
            "text_hash": code.text_hash,
            "tuned": _origin(dataset) in map(_origin, method.tuned_on),
            "untuned": "tuned" not in method.presets if options.preset == "tuned" else None,
        }
        if method.accelerated:
            device = params.pop("device", options.device)
            precision = params.get("precision", options.precision)
            if precision == "auto":
                precision = precisions.get(name) or precisions.get(split_variant(name)[0], "auto")
            if not options.scheduler:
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
    job = replace(config.job, params=params, components=components, **asked)
    filled = gaps != case.gaps or needs_filling(method, gaps)
    return Run(
        setup=replace(setup, **config.columns, filled=filled and not skipped),
        case=case,
        job=job,
        key=job.key(setup.data_hash, setup.mask_hash),
        cost=method.cost,
        skipped=case.skipped or skipped,
        reference=_run(config, case.reference, memory, **asked) if case.reference else None,
    )
