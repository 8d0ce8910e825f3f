"""`imcbench masks`: the benchmark's masks and masked views, for code in other languages."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from imcbench.benchmark.commands.from_options import datasets_of
from imcbench.benchmark.engine.cases import Case, cases_of
from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.mask_exports import Origin, to_variables
from imcbench.benchmark.engine.options import resolve_options
from imcbench.data.views import Views
from imcbench.errors import InputError
from imcbench.files import check_writable, write_atomically
from imcbench.plugin.records import Params


def export_masks(given: Params, unmasked: bool = False) -> Iterator[Path]:
    """Write each dataset's masks at each rate, and its views under each. Yields the paths.

    Args:
        unmasked: write the views only once, with nothing hidden.
    """
    options = resolve_options(given)
    check_writable(options.out)
    datasets = zip(options.datasets, datasets_of(options), strict=True)
    with closing(DiskCache()) as cache:
        drawn = {source: list(cases_of(dataset, cache)) for source, dataset in datasets}
        if bad := next((case for cases in drawn.values() for case in cases if case.skipped), None):
            where = f"{bad.setup.dataset} at rate {bad.setup.rate:g}"
            raise InputError(f"There are no masks for {where}: {bad.skipped}.")
        every_case = (case for cases in drawn.values() for case in cases)
        if unmasked and (damaged := next((c for c in every_case if c.changed_views()), None)):
            raise InputError(
                f"Masking {damaged.setup.masking!r} changes values, which only the masked views "
                "can show. Leave out --unmasked."
            )
        for source, cases in drawn.items():
            name = cases[0].setup.dataset
            if unmasked:
                yield from _write(options.out, f"{name}_data", _data(cases[0], cases[0].views()))
            for (masking, rate), alike in groupby(cases, lambda c: (c.setup.masking, c.setup.rate)):
                stem = f"{name}_{masking}_{rate:g}"
                yield from _write(options.out, stem, _masks(source, at_rate := list(alike)))
                for case in [] if unmasked else at_rate:
                    masked = _data(case, case.masked())
                    yield from _write(options.out / stem, f"seed{case.setup.seed}", masked)


def _data(case: Case, views: Views) -> dict[str, Any]:
    numbered = {f"X{v}": view for v, view in enumerate(views, 1)}
    return {**numbered, "n_clusters": np.float64(case.setup.n_clusters)}


def _masks(source: str, cases: list[Case]) -> dict[str, Any]:
    first = cases[0].setup
    origin = Origin(
        source=source,
        dataset_params=json.loads(first.dataset_params),
        data_hash=first.data_hash,
        masking=first.masking,
        masking_params=json.loads(first.masking_params),
        rate=first.rate,
        seeds=[case.setup.seed for case in cases],
        mask_hashes=[case.setup.mask_hash for case in cases],
    )
    return to_variables(origin, cases[0].views(), [case.mask() for case in cases])


def _write(out: Path, stem: str, variables: Mapping[str, Any]) -> Iterator[Path]:
    """A list is a stack in the .npz file, and a cell array in the .mat file."""
    npz, mat = io.BytesIO(), io.BytesIO()
    np.savez_compressed(npz, **variables)
    cells = {name: np.fromiter(v, object) for name, v in variables.items() if isinstance(v, list)}
    savemat(mat, {**variables, **cells}, do_compression=True)
    for suffix, content in (".npz", npz), (".mat", mat):
        write_atomically(path := out / f"{stem}{suffix}", content.getvalue())
        yield path
