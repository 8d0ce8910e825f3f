"""Turns a command's options into the small records that the engine takes."""

from collections.abc import Iterable
from pathlib import Path

from imcbench.benchmark.commands.tuned_presets import with_tuned_presets
from imcbench.benchmark.engine import suites
from imcbench.benchmark.engine.cases import DatasetSetting, DrawnMasks
from imcbench.benchmark.engine.grid import Grid, MethodSetting
from imcbench.benchmark.engine.job import Execution, Limits
from imcbench.benchmark.engine.mask_exports import MaskFile
from imcbench.benchmark.engine.options import Options, param_owners
from imcbench.data.masks import part_names
from imcbench.errors import InputError, unknown
from imcbench.loading.datasets import READER, find_dataset
from imcbench.methods.finding import find_methods
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Masking, Method, Params


def grid_of(options: Options) -> Grid:
    found = find_methods(options.methods)
    methods, stale = list(found.values()), set[str]()
    if options.preset == "tuned":
        methods, stale = with_tuned_presets(found, options.out)
    datasets = datasets_of(options, methods)
    names = [dataset.record.name for dataset in datasets]
    settings = [
        MethodSetting(
            record=method,
            preset=options.preset,
            params=options.params_of(method.name),
            by_dataset={name: options.params_of(method.name, name) for name in names},
            precision=options.precision,
            may_count_clusters=options.clusters == "auto",
            stale_tuning=method.name in stale,
        )
        for method in methods
    ]
    rules = options.suite.strict_skips, options.suite.first_seed_must_fit
    return Grid(settings, datasets, options.metrics, options.shard, *rules)


def datasets_of(options: Options, methods: Iterable[Method] = ()) -> list[DatasetSetting]:
    """In the order of `options.datasets`. Other parameters than theirs must be for `methods`."""
    records = list(map(find_dataset, options.datasets))
    names = [record.name for record in records]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two datasets would be called {twice[0]!r}. Rename one file or folder.")
    if options.reading and all(record.target != READER for record in records):
        raise InputError(f"Options for reading files need a path in --datasets: {options.reading}.")
    if options.masks and len(records) > 1:
        raise InputError("--masks belongs to one dataset. Name it with --datasets.")
    parts = [registry.find(Masking, part).name for m in options.masking for part in part_names(m)]
    owners = [*names, *(method.name for method in methods), *([] if options.masks else parts)]
    _check_owners(options, owners)

    def setting(record: Dataset) -> DatasetSetting:
        maskings = {name: _masking_params(options, name, record.name) for name in options.masking}
        required = {"masking", "datasets"} <= options.given.keys()
        drawn = DrawnMasks(maskings, options.rates_of(record.name), options.seeds, required)
        reading = options.reading if record.target == READER else {}
        params = {**reading, **options.params_of(record.name, record.name)}
        masks, optional = mask_file_of(options) or drawn, "datasets" not in options.given
        return DatasetSetting(record, params, masks, n_clusters_of(options), optional)

    return list(map(setting, records))


def mask_file_of(options: Options) -> MaskFile | None:
    if not options.masks:
        return None
    seeds = options.seeds if "seeds" in options.given else None
    return MaskFile(Path(options.masks), options.mask_variable, seeds, len(options.seeds))


def n_clusters_of(options: Options) -> int | None:
    return options.clusters if isinstance(options.clusters, int) else None


def execution_of(options: Options) -> Execution:
    limits = Limits(options.timeout, options.memory, options.device, options.cpu_limit)
    gpu_jobs = options.jobs if "jobs" in options.given else None
    return Execution(
        limits, options.jobs, gpu_jobs, options.scheduler, options.debug, options.refit
    )


def _masking_params(options: Options, masking: str, dataset: str) -> Params:
    """Those of a masking with several parts are under each part's name."""
    if len(parts := part_names(masking)) == 1:
        return options.params_of(masking, dataset)
    return {part: own for part in parts if (own := options.params_of(part, dataset))}


def _check_owners(options: Options, names: Iterable[str]) -> None:
    """Every parameter must reach something, or it would be silently ignored."""
    here = set[str]().union(*map(param_owners, names))
    if strays := options.params.keys() - here:
        raise unknown("name in --param:", min(strays), here)
    # Flags may narrow a suite, so its parameters need only name something that exists.
    known = here.union(*(registry.records(kind) for kind in (Method, Dataset, Masking)))
    suite, narrowed = options.suite, options.given.keys() & {"methods", "datasets"}
    named = {*suite.params, *suite.dataset_params, *suite.dataset_rates, *suite.first_round}
    named = named.union(*suite.dataset_params.values())
    if suites.is_file(options.given.get("suite")) and not narrowed and named - known:
        raise unknown(f"name in the parameters of suite {suite.name}:", min(named - known), known)
