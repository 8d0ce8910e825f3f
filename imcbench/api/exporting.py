"""`imcbench masks`: the benchmark's masks and data, for code in other languages."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from imcbench.api.running import check_writable
from imcbench.data.views import Views
from imcbench.engine.cases import Case, cases_of, find_datasets, unpack
from imcbench.engine.grid import check_owners
from imcbench.engine.mask_files import Origin, to_variables
from imcbench.engine.options import settle
from imcbench.engine.shelf import Shelf
from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.records import Params


def export_masks(given: Params) -> Iterator[Path]:
    """Write each dataset without its labels, and its masks at each rate. Yields the paths."""
    options = settle(given)
    check_writable(options.out)
    datasets = find_datasets(options)
    check_owners(options, list(datasets.values()))
    with closing(Shelf()) as shelf:
        drawn = {source: list(cases_of(d, options, shelf)) for source, d in datasets.items()}
        for case in (case for cases in drawn.values() for case in cases if case.skipped):
            where = "{dataset} at rate {rate:g}".format_map(case.columns)
            raise InputError(f"There are no masks for {where}: {case.skipped}.")
        for source, cases in drawn.items():
            name, data = datasets[source].name, cases[0].data
            assert data is not None
            views = data.views.get()
            yield from _write(options.out, f"{name}_data", _data(views, data.n_clusters))
            for rate, alike in groupby(cases, lambda case: case.columns["rate"]):
                stem = f"{name}_{options.masking}_{rate:g}"
                yield from _write(options.out, stem, _masks(source, views, list(alike)))


def _data(views: Views, n_clusters: int) -> dict[str, Any]:
    return {f"X{v}": view for v, view in enumerate(views, 1)} | {"n_clusters": float(n_clusters)}


def _masks(source: str, views: Views, cases: list[Case]) -> dict[str, Any]:
    columns = cases[0].columns
    origin = Origin(
        source=source,
        dataset_params=json.loads(columns["dataset_params"]),
        data_hash=columns["data_hash"],
        masking=columns["masking"],
        masking_params=json.loads(columns["masking_params"]),
        rate=columns["rate"],
        seeds=[case.columns["seed"] for case in cases],
        mask_hashes=[case.columns["mask_hash"] for case in cases],
    )
    return to_variables(origin, views, [unpack(c.mask.get(), views) for c in cases if c.mask])


def _write(out: Path, stem: str, variables: Mapping[str, Any]) -> Iterator[Path]:
    """A list is a stack in the .npz file, and a cell in the .mat file."""
    npz, mat = io.BytesIO(), io.BytesIO()
    np.savez_compressed(npz, **variables)
    cells = {name: np.fromiter(v, object) for name, v in variables.items() if isinstance(v, list)}
    savemat(mat, {**variables, **cells}, do_compression=True)
    for suffix, content in (".npz", npz), (".mat", mat):
        write_atomically(path := out / f"{stem}{suffix}", content.getvalue())
        yield path
