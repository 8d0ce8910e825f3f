"""Loads a dataset by name or by path."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data import tripwire
from imcbench.data.container import MultiViewData
from imcbench.data.masks import shuffled_rows
from imcbench.errors import InputError
from imcbench.files import exists
from imcbench.loading.annotated import is_annotated
from imcbench.loading.download import fetch
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset
from imcbench.plugin.targets import accepts, check_params, resolve

READER = "imcbench.loading.readers:read"
_DRAW_SEED = 2**32  # beyond every run's seed


def load(dataset: Any, /, **params: Any) -> MultiViewData:
    """Load a registered dataset, downloading it if need be, or read a file or folder.

    Args:
        dataset: a name from `imcbench list datasets`, a path, or a MuData or AnnData object.
        params: the dataset's parameters, such as `views`; for a path, the flags for reading.
            `fitted_transforms` takes the `transforms` of other data, and repeats them on this.

    Example:
        >>> load("wine", views=["phenolics"]).n_samples
        178
    """
    if is_annotated(dataset):
        from imcbench.loading.readers import read  # imports pandas and scipy

        return read(dataset, **params)
    return load_record(find_dataset(dataset), **params)


def find_dataset(dataset: str | Path) -> Dataset:
    """The record of that name, or else one that reads that path and bears the file's name."""
    path = Path(dataset).expanduser()
    registered = isinstance(dataset, str) and dataset in registry.records(Dataset)
    if not registered and exists(path):
        name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
        return Dataset(name=name, target=READER, params={"path": str(path)})
    if not registered and (path.suffix or "/" in str(dataset)):
        raise InputError(f"There is no file or folder {str(dataset)!r}.")
    return registry.find(Dataset, str(dataset))


def is_path(source: Any) -> bool:
    """Whether it names a file or folder, and not a registered dataset."""
    return isinstance(source, str | Path) and find_dataset(source).target == READER


def load_record(record: Dataset, /, **params: Any) -> MultiViewData:
    """Call a record's loader, with its files in place and its parameters checked."""
    loader: Callable[..., Any] = resolve(record.target)
    params = {**record.params, **params}
    fitted = None if record.target == READER else params.pop("fitted_transforms", None)
    cuts = [name for name in ("views", "max_views", "max_samples") if not accepts(loader, name)]
    check_params(record.name, loader, params, extra=cuts)
    cut = {name: params.pop(name, None) for name in cuts}
    for file in record.files:
        fetch(file)
    data = loader(**params)
    if not isinstance(data, MultiViewData):
        raise InputError(f"{record.target} must return imcbench.MultiViewData, not {type(data)}.")
    if data.labels is not None:
        tripwire.check(record.name)
    if (views := cut.get("views")) is not None:
        data = data.select(views)
    if (most := _limit(cut, "max_views", record)) and most < len(data.views):
        data = data.select(data.view_names[:most])
    if most := _limit(cut, "max_samples", record):
        data = _drawn(data, most)
    if fitted:
        from imcbench.loading.transforms import apply_fitted  # imports scipy

        return apply_fitted(data, fitted)
    return data


def _limit(cut: dict[str, Any], name: str, record: Dataset) -> int | None:
    if (most := cut.get(name)) is not None and (type(most) is not int or most < 1):
        raise InputError(f"{record.name}.{name} must be a whole number from 1 up; got {most!r}.")
    return most


def _drawn(data: MultiViewData, most: int) -> MultiViewData:
    """At most so many samples, always the same ones, in their order."""
    kept = np.sort(shuffled_rows(data.n_samples, _DRAW_SEED)[:most])
    return data._part(range(len(data.views)), kept)
