"""The grid of runs: every method on every case. All bad input is found here, before any fit."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import psutil

from imcbench import registry
from imcbench.engine.cases import Case, cases_of, find_datasets
from imcbench.engine.hashes import canonical
from imcbench.engine.job import Job
from imcbench.engine.options import Options
from imcbench.engine.shelf import Shelf
from imcbench.engine.source import source_of
from imcbench.engine.store import run_key
from imcbench.errors import unknown
from imcbench.hardware import choose_hardware
from imcbench.methods import check_method_params, find_method, needs_filling, preset_params, why_not
from imcbench.records import Dataset, Masking, Method


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """One method on one case: a job under its key, or in `skipped` the reason why there is none."""

    case: Case
    entry: "Entry"
    key: str = ""
    skipped: str = ""
    reference: "Run | None" = None

    @property
    def job(self) -> Job:
        assert self.case.data is not None
        fixed = {"n_clusters": self.case.data.n_clusters, "random_state": self.case.columns["seed"]}
        return replace(self.entry.job, params=self.entry.job.params | fixed)

    @property
    def columns(self) -> dict[str, Any]:
        filled = needs_filling(self.entry.job.method, self.case.gaps) and not self.skipped
        return self.case.columns | self.entry.columns | {"key": self.key, "filled": filled}


@dataclass(frozen=True)
class Entry:
    """A method as it is set up for one dataset. Its job still lacks the seed."""

    record: Method
    job: Job
    columns: dict[str, Any]


def plan(options: Options, shelf: Shelf, keep: tuple[str, ...] = ()) -> list[Run]:
    """This shard's runs, cheap methods first."""
    methods, datasets = find_methods(options.methods), find_datasets(options)
    registry.find(Masking, options.masking)
    check_owners(options, [*methods.values(), *datasets.values()])
    entries = _entries(methods, [record.name for record in datasets.values()], options, keep)
    cases = [c for record in datasets.values() for c in cases_of(record, options, shelf)]
    memory = options.memory or (
        float("inf") if options.scheduler else psutil.virtual_memory().total
    )
    # Method by method, so that every shard gets its share of the costly ones.
    order = sorted(methods, key=lambda spec: (methods[spec].cost, methods[spec].name))
    cells = [(entries[spec, case.columns["dataset"]], case) for spec in order for case in cases]
    index, count = options.shard
    return [_run(entry, case, memory) for entry, case in cells[index::count]]


def _run(entry: Entry, case: Case, memory: float) -> Run:
    run = Run(case=case, entry=entry, skipped=case.skipped)
    if case.data is None:
        return run
    if reason := why_not(entry.record, case.data.n_samples, case.data.dims, case.gaps, memory):
        return replace(run, skipped=reason)
    key = run_key(run.job, case.data.hash, case.columns["mask_hash"])
    reference = _run(entry, case.reference, memory) if case.reference else None
    return replace(run, key=key, reference=reference)


def find_methods(specs: list[str]) -> dict[str, Method]:
    """Records by what the user wrote. Classes that share a name go by their whole target."""
    everything = list(registry.records(Method))
    expanded = [name for spec in specs for name in (everything if spec == "all" else [spec])]
    methods = {spec: find_method(spec) for spec in expanded}
    taken = Counter([*everything, *(m.name for spec, m in methods.items() if spec != m.name)])
    return {s: m if taken[m.name] == 1 else replace(m, name=s) for s, m in methods.items()}


def check_owners(options: Options, records: list[Any]) -> None:
    """Every parameter must reach something, or it would be silently ignored."""
    here = {options.masking, *(record.name for record in records)}
    for name in options.params.keys() - here:
        raise unknown("method, dataset or masking in this run:", name, here)
    # Flags may narrow a suite, so its parameters need only name something that exists.
    known = here.union(*(registry.records(kind) for kind in (Method, Dataset, Masking)))
    suite = options.suite
    narrowed = options.given.keys() & {"methods", "datasets"}
    if str(options.given.get("suite")).endswith(".toml") and not narrowed:
        named = {*suite.params, *suite.dataset_params}.union(*suite.dataset_params.values())
        for name in named - known:
            raise unknown(f"name in the parameters of suite {suite.name}:", name, known)


def _entries(
    methods: dict[str, Method], datasets: list[str], options: Options, keep: tuple[str, ...]
) -> dict[tuple[str, str], Entry]:
    @cache
    def hardware(device: str, precision: str) -> dict[str, str]:
        if options.scheduler:  # only the workers know their hardware, and they must all agree
            return {"device": device, "precision": "float32" if precision == "auto" else precision}
        return dict(zip(["device", "precision"], choose_hardware(device, precision), strict=True))

    if options.device.startswith("cuda"):
        hardware(options.device, options.precision)
    entries = {}
    for spec, method in methods.items():
        source = source_of(method.target)
        for dataset in datasets:
            if given := options.params_of(method.name, dataset):
                check_method_params(method, options.preset, given)
            params = {**preset_params(method, options.preset), **given}
            recorded = {"params": canonical(params), "precision": "native"}
            if method.accelerated:
                asked = (
                    params.get("device", options.device),
                    params.get("precision", options.precision),
                )
                params |= hardware(*asked)
                recorded["precision"] = params["precision"]
            job = Job(
                # Functions may not pickle, and a worker has no use for scores.
                method=replace(method, memory=None, hopeless=None, presets={}, published=()),
                params=params,
                source_hash=source.hash,
                files=source.files if ".py:" in method.target else {},
                keep=keep,
            )
            columns: dict[str, Any] = {"method": method.name, "preset": options.preset}
            columns |= {"source_hash": source.hash, "tuned": dataset in method.tuned_on}
            entries[spec, dataset] = Entry(method, job, columns | recorded)
    return entries
