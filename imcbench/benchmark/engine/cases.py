"""Cases: each dataset under each of its masks, which every method then meets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.hashes import canonical, data_hash, mask_hash
from imcbench.benchmark.engine.mask_exports import masks_in_file
from imcbench.benchmark.engine.options import Options
from imcbench.benchmark.results.schema import Setup
from imcbench.data.container import MultiViewData
from imcbench.data.masks import Mask, as_mask, check_masking, draw, erase, missing_shares
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, NotApplicable
from imcbench.loading.datasets import READER, find_dataset, load_record
from imcbench.loading.download import Unavailable
from imcbench.methods.fitting import gaps_in, numbered
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Masking


@dataclass(frozen=True, kw_only=True)
class CachedDataset:
    """A dataset's shape, and functions that read its views and its labels as integers."""

    n_samples: int
    dims: list[int]
    views: Callable[[], Views]
    classes: Callable[[], Array] | None


@dataclass(frozen=True)
class Case:
    """A dataset under one mask, or in `skipped` the reason why there is none.

    On data without labels, `reference` is the same seed with nothing hidden, where a method's own
    clusters stand in for the truth.
    """

    setup: Setup
    data: CachedDataset | None = None
    packed_mask: Callable[[], list[Array]] = list
    gaps: str = "none"
    skipped: str = ""
    reference: "Case | None" = None

    def views(self) -> Views:
        """With nothing hidden."""
        return self.data.views() if self.data else []

    def mask(self) -> Mask:
        return [
            np.unpackbits(bits, count=view.size).reshape(view.shape).view(bool)
            for bits, view in zip(self.packed_mask(), self.views(), strict=True)
        ]

    def classes(self) -> Array | None:
        return self.data.classes() if self.data and self.data.classes else None


def find_datasets(options: Options) -> dict[str, Dataset]:
    """The records of the grid's datasets, by what the user wrote."""
    datasets = {spec: find_dataset(spec) for spec in options.datasets}
    names = [record.name for record in datasets.values()]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two datasets would be called {twice[0]!r}. Rename one file or folder.")
    if options.reading and all(record.target != READER for record in datasets.values()):
        raise InputError(f"Options for reading files need a path in --datasets: {options.reading}.")
    if options.masks and len(datasets) > 1:
        raise InputError("--masks belongs to one dataset. Name it with --datasets.")
    return datasets


def cases_of(dataset: Dataset, options: Options, cache: DiskCache) -> Iterator[Case]:
    """Load one dataset and draw its masks."""
    masking = registry.find(Masking, options.masking)
    masking_params = options.params_of(masking.name, dataset.name)
    check_masking(masking, options.rates, masking_params)
    params = options.params_of(dataset.name, dataset.name)
    params = {**options.reading, **params} if dataset.target == READER else params
    setup = Setup(
        dataset=dataset.name,
        dataset_params=canonical(params),
        masking=masking.name,
        masking_params=canonical(masking_params),
    )
    draws = [(rate, seed) for rate in options.rates for seed in options.seeds]
    try:
        data = load_record(dataset, **params)
    except Unavailable as error:
        if "datasets" in options.given:
            raise
        yield from (Case(replace(setup, rate=r, seed=s), skipped=str(error)) for r, s in draws)
        return
    classes = None if data.labels is None else numbered(data.labels)
    cached = CachedDataset(
        n_samples=data.n_samples,
        dims=data.view_dims,
        views=cache.put(data.views),
        classes=None if classes is None else cache.put(classes),
    )
    setup = replace(
        setup,
        data_hash=data_hash(data.views, classes),
        n_clusters=_n_clusters(data, dataset.name, options.clusters),
        n_views=len(data.views),
        largest_class=None if classes is None else float(np.bincount(classes).max() / len(classes)),
        truth="own clusters" if classes is None else "labels",
        **_shares("native_missing", data.views),
    )

    def masked_case(setup: Setup, mask: Mask) -> Case:
        masked = erase(data.views, mask)
        setup = replace(setup, mask_hash=mask_hash(mask), **_shares("missing", masked))
        return Case(setup, cached, cache.put(list(map(np.packbits, mask))), gaps_in(masked))

    drawn = ((replace(setup, rate=rate, seed=seed), None) for rate, seed in draws)
    for named, hidden in masks_in_file(options, data, setup) if options.masks else drawn:
        try:
            if hidden is None:
                mask = draw(data.views, masking, named.rate, named.seed, masking_params)
            else:
                mask = as_mask(data.views, hidden, str(options.masks))
        except NotApplicable as error:
            yield Case(named, skipped=str(error))
            continue
        case = masked_case(named, mask)
        if classes is None:
            nothing = list(map(np.zeros_like, mask))
            case = replace(case, reference=masked_case(replace(named, rate=0.0), nothing))
        yield case


def _shares(prefix: str, views: Views) -> dict[str, Any]:
    return {f"{prefix}_{of}": share for of, share in missing_shares(views).items()}


def _n_clusters(data: MultiViewData, name: str, asked: int | str | None) -> int:
    n_clusters = asked if isinstance(asked, int) else data.n_classes
    if n_clusters is None:
        raise InputError(f"{name} has no labels, so give the number of clusters with --clusters.")
    if n_clusters > data.n_samples:
        raise InputError(f"--clusters must be at most {data.n_samples}, the size of {name}.")
    return n_clusters
