"""`imcbench score`: labels that other code found on exported masks join a leaderboard."""

import shlex
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from imcbench import registry
from imcbench.api.running import check_writable, metrics_column, print_tables
from imcbench.data.loading import load_record
from imcbench.data.readers.predictions import read_predictions
from imcbench.engine.cases import Case, cases_of, find_datasets
from imcbench.engine.mask_files import Origin, origin_of
from imcbench.engine.options import Options, settle
from imcbench.engine.scoring import Scorer
from imcbench.engine.shelf import Shelf
from imcbench.errors import InputError
from imcbench.records import Dataset, Method, Params
from imcbench.report import runs_file
from imcbench.report.folder import add_rows


def score_external(path: Path, name: str, given: Params) -> None:
    """Score the labels in `path` as the method `name`, on the masks in `given["masks"]`."""
    origin = origin_of(given["masks"])
    if origin is None:
        raise InputError(f"{given['masks']} was not written by `imcbench masks`: it has no hashes.")
    options = settle({"datasets": [origin.source], **given})
    _check_name(name, options.out)
    check_writable(options.out)
    [dataset], scorer = find_datasets(options).values(), Scorer(options.metrics)
    data = load_record(dataset, **origin.dataset_params)
    if data.labels is None:
        raise InputError(f"{dataset.name} has no labels to score against.")
    classes = np.unique(data.labels, return_inverse=True)[1]
    with closing(Shelf()) as shelf:
        cases = _verified_cases(dataset, origin, options, shelf)
    found = read_predictions(path, data, [case.columns["seed"] for case in cases])
    expected = [case.columns["mask_hash"] for case in cases]
    if found.mask_hashes not in (None, expected, origin.mask_hashes):
        raise InputError(f"The mask_hashes in {path} are not those of {options.masks}.")
    common = {"method": name, "preset": options.preset, "status": "ok", "external": True}
    common |= {"metrics": metrics_column(scorer), "command": _command(path, name, given)}
    rows = [
        case.columns
        | common
        | scorer.score(classes, labels)
        | {"clusters_found": labels.max() + 1, "unfinished": 0}
        | {"seconds": None if found.seconds is None else found.seconds[i]}
        for i, (case, labels) in enumerate(zip(cases, found.labels, strict=True))
    ]
    text = runs_file.as_text(rows)
    print_tables(add_rows(options.out, text), runs_file.typed(text), options.out)


def _check_name(name: str, out: Path) -> None:
    """External rows must not replace those of a method that the harness ran."""
    runs = runs_file.typed(runs_file.read(out))
    if name in {*registry.records(Method), *runs["method"][~runs["external"]]}:
        raise InputError(f"{name!r} names a method that imcbench runs. Try '{name}-external'.")
    if not name.strip():
        raise InputError("--name must not be empty.")


def _verified_cases(dataset: Dataset, origin: Origin, options: Options, shelf: Shelf) -> list[Case]:
    """The file's cases, which must be the ones that the benchmark draws."""
    params = {dataset.name: origin.dataset_params}
    in_file = list(cases_of(dataset, replace(options, params=params), shelf))
    drawing = replace(
        options,
        masks=None,
        masking=origin.masking,
        rates=[origin.rate],
        seeds=[case.columns["seed"] for case in in_file],
        params=params | {origin.masking: origin.masking_params},
    )
    for case, drawn in zip(in_file, cases_of(dataset, drawing, shelf), strict=True):
        if case.skipped or case.columns["mask_hash"] != drawn.columns.get("mask_hash"):
            raise InputError(f"The masks in {options.masks} are not the benchmark's.")
    return in_file


def _command(path: Path, name: str, given: Params) -> str:
    flags = [word for flag in given if flag != "out" for word in (f"--{flag}", str(given[flag]))]
    return shlex.join(["imcbench", "score", str(path), "--name", name, *flags])
