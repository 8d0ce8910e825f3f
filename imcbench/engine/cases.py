"""Cases: each dataset under each of its masks, which every method then meets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from imcbench import registry
from imcbench.data.container import MultiViewData
from imcbench.data.download import Unavailable
from imcbench.data.loading import READER, find_dataset, load_record
from imcbench.data.masks import Mask, as_mask, check_masking, draw, erase, missing_shares
from imcbench.data.views import Array, Views
from imcbench.engine.hashes import canonical, data_hash, mask_hash
from imcbench.engine.mask_files import masks_in_file
from imcbench.engine.options import Options
from imcbench.engine.shelf import Shelf, Shelved
from imcbench.errors import InputError, NotApplicable
from imcbench.methods import gaps_in
from imcbench.records import Dataset, Masking

PackedMask = list[Array]


@dataclass(frozen=True, kw_only=True)
class Loaded:
    """A dataset on the shelf. `classes` are its labels as integers."""

    hash: str
    n_samples: int
    dims: list[int]
    n_clusters: int
    views: Shelved[Views]
    classes: Shelved[Array] | None


@dataclass(frozen=True, kw_only=True)
class Case:
    """A dataset under one mask, or in `skipped` the reason why there is none.

    `columns` are what runs.csv says of it. On data without labels, `reference` is the same seed
    with nothing hidden, where a method's own clusters stand in for the truth.
    """

    columns: dict[str, Any]
    data: Loaded | None = None
    mask: Shelved[PackedMask] | None = None
    gaps: str = "none"
    skipped: str = ""
    reference: "Case | None" = None


def find_datasets(options: Options) -> dict[str, Dataset]:
    """The records of the grid's datasets, by what the user wrote."""
    datasets = {spec: find_dataset(spec) for spec in options.datasets}
    names = [record.name for record in datasets.values()]
    for name in {name for name in names if names.count(name) > 1}:
        raise InputError(f"Two datasets would both be called {name!r}. Rename one file or folder.")
    if options.reading and all(record.target != READER for record in datasets.values()):
        raise InputError(f"Options for reading files need a path in --datasets: {options.reading}.")
    if options.masks and len(datasets) > 1:
        raise InputError("--masks belongs to one dataset. Name it with --datasets.")
    return datasets


def cases_of(dataset: Dataset, options: Options, shelf: Shelf) -> Iterator[Case]:
    """Load one dataset and draw its masks."""
    masking = registry.find(Masking, options.masking)
    masking_params = options.params_of(masking.name, dataset.name)
    check_masking(masking, options.rates, masking_params)
    params = options.params_of(dataset.name, dataset.name)
    params = {**options.reading, **params} if dataset.target == READER else params
    columns: dict[str, Any] = {"dataset": dataset.name, "dataset_params": canonical(params)}
    columns |= {"masking": masking.name, "masking_params": canonical(masking_params)}
    cells = [{"rate": rate, "seed": seed} for rate in options.rates for seed in options.seeds]
    try:
        data = load_record(dataset, **params)
    except Unavailable as error:
        if "datasets" in options.given:
            raise
        yield from (Case(columns=columns | cell, skipped=str(error)) for cell in cells)
        return
    loaded = _shelve(data, dataset.name, options.clusters, shelf)
    columns |= {
        "data_hash": loaded.hash,
        "n_clusters": loaded.n_clusters,
        "n_views": len(loaded.dims),
        "truth": "labels" if loaded.classes else "own clusters",
        **{f"native_missing_{of}": share for of, share in missing_shares(data.views).items()},
    }

    def case(cell: dict[str, Any], mask: Mask) -> Case:
        masked = erase(data.views, mask)
        shares = {f"missing_{of}": share for of, share in missing_shares(masked).items()}
        return Case(
            columns=columns | cell | shares | {"mask_hash": mask_hash(mask)},
            data=loaded,
            mask=shelf.put([np.packbits(hidden) for hidden in mask]),
            gaps=gaps_in(masked),
        )

    def with_reference(masked: Case) -> Case:
        if loaded.classes:
            return masked
        nothing = [np.zeros(view.shape, bool) for view in data.views]
        cell = {"rate": 0.0, "seed": masked.columns["seed"]}
        return replace(masked, reference=case(cell, nothing))

    if options.masks:
        for cell, hidden in masks_in_file(options, data, loaded.hash):
            try:
                yield with_reference(case(cell, as_mask(data.views, hidden, options.masks)))
            except NotApplicable as error:
                yield Case(columns=columns | cell, skipped=str(error))
        return
    for cell in cells:
        try:
            mask = draw(data.views, masking, cell["rate"], int(cell["seed"]), masking_params)
            yield with_reference(case(cell, mask))
        except NotApplicable as error:
            yield Case(columns=columns | cell, skipped=str(error))


def unpack(mask: PackedMask, views: Views) -> Mask:
    return [
        np.unpackbits(bits, count=view.size).reshape(view.shape).view(bool)
        for bits, view in zip(mask, views, strict=True)
    ]


def _shelve(data: MultiViewData, name: str, clusters: int | None, shelf: Shelf) -> Loaded:
    n_clusters = clusters or data.n_classes
    if n_clusters is None:
        raise InputError(f"{name} has no labels, so give the number of clusters with --clusters.")
    if n_clusters > data.n_samples:
        raise InputError(f"--clusters must be at most {data.n_samples}, the size of {name}.")
    classes = None if data.labels is None else np.unique(data.labels, return_inverse=True)[1]
    return Loaded(
        hash=data_hash(data.views, classes),
        n_samples=data.n_samples,
        dims=data.view_dims,
        n_clusters=n_clusters,
        views=shelf.put(data.views),
        classes=None if classes is None else shelf.put(classes),
    )
