"""Cases: each dataset under each of its masks, which every method then meets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.hashes import canonical, data_hash, mask_hash
from imcbench.benchmark.engine.mask_exports import MaskFile
from imcbench.benchmark.results.schema import Setup
from imcbench.data.container import MultiViewData
from imcbench.data.masks import Mask, check_masking, draw, missing_shares, too_few_views
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, NotApplicable
from imcbench.loading.datasets import load_record
from imcbench.loading.download import Unavailable
from imcbench.methods.fitting import gaps_in, numbered
from imcbench.plugin.records import Dataset, Params


@dataclass(frozen=True)
class DrawnMasks:
    """A mask for each masking, rate and seed. Rate 0 changes nothing, so only the first has it.

    Attributes:
        maskings: the parameters of each, by its name.
        required: data with too few views for a masking is an error, and not a skip.
    """

    maskings: Mapping[str, Params]
    rates: Sequence[float]
    seeds: Sequence[int]
    required: bool = False

    def setups(self, setup: Setup) -> list[Setup]:
        return [
            replace(setup, masking=name, masking_params=canonical(params), rate=rate, seed=seed)
            for place, (name, params) in enumerate(self.maskings.items())
            for rate in self.rates
            if rate > 0 or place == 0
            for seed in self.seeds
        ]

    def each(self, data: MultiViewData, setup: Setup) -> Iterator[tuple[Setup, Callable[[], Mask]]]:
        for named in self.setups(setup):
            name, rate = named.masking, named.rate
            if self.required and rate and (reason := too_few_views(name, len(data.views))):
                raise InputError(f"{setup.dataset} cannot be masked: {reason}.")
            yield named, partial(draw, data.views, name, rate, named.seed, self.maskings[name])


@dataclass(frozen=True)
class DatasetSetting:
    """A dataset and what to hide of it. An `optional` one that cannot be had is skipped."""

    record: Dataset
    params: Params
    masks: DrawnMasks | MaskFile
    n_clusters: int | None = None  # by default, that of its classes
    optional: bool = False

    def load(self) -> MultiViewData:
        return load_record(self.record, **self.params)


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
    changed_views: Callable[[], list[Array]] = list
    gaps: str = "none"
    skipped: str = ""
    reference: "Case | None" = None

    def views(self) -> Views:
        """With nothing hidden."""
        return self.data.views() if self.data else []

    def mask(self) -> Mask:
        hidden = [
            np.unpackbits(bits, count=view.size).reshape(view.shape).view(bool)
            for bits, view in zip(self.packed_mask(), self.views(), strict=True)
        ]
        return Mask(hidden, self.changed_views() or None)

    def masked(self) -> list[Array]:
        """The views under the mask, in the dataset's row order."""
        return self.mask().applied(self.views())

    def classes(self) -> Array | None:
        return self.data.classes() if self.data and self.data.classes else None


def cases_of(dataset: DatasetSetting, cache: DiskCache) -> Iterator[Case]:
    """Load one dataset and make its masks."""
    name, masks = dataset.record.name, dataset.masks
    setup = Setup(dataset=name, dataset_params=canonical(dataset.params))
    if isinstance(masks, DrawnMasks):
        for masking, params in masks.maskings.items():
            check_masking(masking, masks.rates, params)
    try:
        data = dataset.load()
    except Unavailable as error:
        if not (dataset.optional and isinstance(masks, DrawnMasks)):
            raise
        yield from (Case(named, skipped=str(error)) for named in masks.setups(setup))
        return
    if (n_clusters := dataset.n_clusters or data.n_classes) is None:
        raise InputError(f"{name} has no labels, so give the number of clusters with --clusters.")
    if n_clusters > data.n_samples:
        raise InputError(f"--clusters must be at most {data.n_samples}, the size of {name}.")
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
        n_clusters=n_clusters,
        n_samples=data.n_samples,
        n_views=len(data.views),
        largest_class=None if classes is None else float(np.bincount(classes).max() / len(classes)),
        truth="own clusters" if classes is None else "labels",
        **_shares("native_missing", data.views),
    )

    def masked_case(setup: Setup, mask: Mask) -> Case:
        masked = mask.applied(data.views)
        setup = replace(setup, mask_hash=mask_hash(mask), **_shares("missing", masked))
        packed = cache.put(list(map(np.packbits, mask.hidden)))
        changed = cache.put(mask.changed) if mask.changed else list
        return Case(setup, cached, packed, changed, gaps_in(masked))

    for named, make_mask in masks.each(data, setup):
        try:
            mask = make_mask()
        except NotApplicable as error:
            yield Case(named, skipped=str(error))
            continue
        case = masked_case(named, mask)
        if classes is None:
            nothing = Mask(list(map(np.zeros_like, mask.hidden)))
            case = replace(case, reference=masked_case(replace(named, rate=0.0), nothing))
        yield case


def _shares(prefix: str, views: Views) -> dict[str, Any]:
    return {f"{prefix}_{of}": share for of, share in missing_shares(views).items()}
