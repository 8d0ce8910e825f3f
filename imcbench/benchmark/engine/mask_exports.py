"""Masks in files: the benchmark's own exports, and the folds that papers publish."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.benchmark.engine.hashes import canonical, mask_hash
from imcbench.benchmark.results import upgrade
from imcbench.benchmark.results.schema import FORMAT, Setup
from imcbench.data.container import MultiViewData
from imcbench.data.masks import Mask, as_mask, draw
from imcbench.data.views import Array, Views, presence
from imcbench.errors import InputError
from imcbench.loading.readers import read_masks, read_variables
from imcbench.loading.readers.arrays.variables import ARRAY_SUFFIXES
from imcbench.loading.readers.checks import check_file
from imcbench.loading.readers.mask_table import read_mask_table
from imcbench.loading.readers.tables.files import TABLE_SUFFIXES

_ORIGIN = "imcbench"


@dataclass(frozen=True, kw_only=True)
class Origin:
    """How exported masks were drawn. `source` is the dataset's name or path."""

    source: str
    dataset_params: dict[str, Any]
    data_hash: str
    masking: str
    masking_params: dict[str, Any]
    rate: float
    seeds: list[int]
    mask_hashes: list[str]
    format: int = FORMAT


def to_variables(origin: Origin, views: Views, masks: Sequence[Mask]) -> dict[str, Any]:
    """What an export holds. `folds` and `entries` have one matrix per seed, with 1 for observed.

    Masks that change values have neither, since code that applied those would miss the changes.
    """
    variables: dict[str, Any] = {
        "seeds": np.array(origin.seeds),
        "mask_hashes": np.array(origin.mask_hashes),
        _ORIGIN: np.array(canonical(asdict(origin))),
    }
    if any(mask.changed for mask in masks):
        return variables
    variables["folds"] = [presence(mask.applied(views)).astype(float) for mask in masks]
    rows_suffice = (
        mask_hash(as_mask(views, list(fold.T == 0), "an export")) == expected
        for fold, expected in zip(variables["folds"], origin.mask_hashes, strict=True)
    )
    if not all(rows_suffice):
        variables["entries"] = [~np.isnan(np.hstack(mask.applied(views))) for mask in masks]
    return variables


def origin_of(path: str | Path) -> Origin | None:
    """None unless `imcbench masks` wrote the file."""
    if _is_table(Path(path)) or (text := read_variables(path).get(_ORIGIN)) is None:
        return None
    try:
        fields = json.loads(text.item())
        upgrade.check_format(fields["format"], Path(path))
        params = upgrade.dataset_params(fields["source"], fields["dataset_params"])
        return Origin(**fields | {"dataset_params": params})
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"In {path}, the variable {_ORIGIN!r} is damaged: {error}") from error


@dataclass(frozen=True)
class MaskFile:
    """Without `seeds`, an export gives all its masks, and another file at most `count`."""

    path: Path
    variable: str | None
    seeds: Sequence[int] | None
    count: int

    def each(self, data: MultiViewData, setup: Setup) -> Iterator[tuple[Setup, Callable[[], Mask]]]:
        """For each seed, the setup under its mask, and the function that makes the mask."""
        path = self.path
        if origin := origin_of(path):
            exported = _exported(path, origin, data, setup.data_hash)
            makers = {s: partial(copy, m) for s, m in zip(origin.seeds, exported, strict=True)}
            masking, params, rate = origin.masking, origin.masking_params, origin.rate
        else:
            folds = self._published(data)
            makers = {s: partial(as_mask, data.views, f, str(path)) for s, f in enumerate(folds)}
            masking, params, rate = f"file:{path.stem}", {}, _share_hidden(folds)
        seeds = self.seeds or list(makers)[: None if origin else self.count]
        if absent := set(seeds) - makers.keys():
            raise InputError(
                f"{path} has masks for the seeds {list(makers)}, and none for {min(absent)}."
            )
        setup = replace(setup, masking=masking, masking_params=canonical(params), rate=rate)
        for seed in seeds:
            yield replace(setup, seed=seed), makers[seed]

    def _published(self, data: MultiViewData) -> list[list[Array]]:
        if not _is_table(self.path):
            return read_masks(self.path, data, self.variable)
        if self.variable:
            raise InputError(f"{self.path} is a table, so --mask-variable cannot go with it.")
        return [read_mask_table(self.path, data)]


def _is_table(path: Path) -> bool:
    return check_file(path, [*ARRAY_SUFFIXES, *TABLE_SUFFIXES], "Masks") in TABLE_SUFFIXES


def _exported(path: Path, origin: Origin, data: MultiViewData, data_hash: str) -> list[Mask]:
    if data_hash != origin.data_hash:
        raise InputError(
            f"{path} was drawn for other data: {origin.source} with hash {origin.data_hash}, "
            f"where this has {data_hash}."
        )
    if "folds" in (variables := read_variables(path)):
        masks = _from_matrices(variables, data)
    else:
        masks = [
            draw(data.views, origin.masking, origin.rate, seed, origin.masking_params)
            for seed in origin.seeds
        ]
    if [mask_hash(mask) for mask in masks] != origin.mask_hashes:
        raise InputError(f"The masks in {path} do not match their hashes. Export them again.")
    return masks


def _from_matrices(variables: Mapping[str, Any], data: MultiViewData) -> list[Mask]:
    by_entry = "entries" in variables
    widths = data.view_dims if by_entry else [1] * len(data.views)
    matrices = [np.asarray(m) for m in variables["entries" if by_entry else "folds"]]
    return [
        Mask([(part == 0) & ~np.isnan(view) for part, view in zip(parts, data.views, strict=True)])
        for matrix in matrices
        if matrix.shape == (data.n_samples, sum(widths))
        for parts in [np.hsplit(matrix, np.cumsum(widths)[:-1])]
    ]


def _share_hidden(folds: list[list[Array]]) -> float:
    """The rate in the sense of masking `view` if whole views are hidden, and else of `entry`."""
    shares = [
        np.any(fold, axis=0).mean() if fold[0].ndim == 1 else np.hstack(fold).mean()
        for fold in folds
    ]
    return round(float(np.mean(shares)), 2)
