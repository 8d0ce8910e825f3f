"""The forms in which the Python API takes data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from imcbench.data.container import MultiViewData
from imcbench.errors import InputError
from imcbench.loading.annotated import is_annotated
from imcbench.loading.datasets import load
from imcbench.loading.frames import join

Source = str | Path | MultiViewData | Sequence[Any] | Mapping[str, Any]


def as_data(source: Source, **options: Any) -> MultiViewData:
    """The data of a list or dict of views, or of anything that `load` takes with `options`."""
    if isinstance(source, str | Path) or is_annotated(source):
        return load(source, **options)
    if options:
        raise InputError(f"{', '.join(options)}: options for reading need a name or a path.")
    return source if isinstance(source, MultiViewData) else join(source)


def ids_of(data: MultiViewData) -> list[str]:
    """The samples' IDs, or else their numbers from 1."""
    return [str(name) for name in (range(1, data.n_samples + 1) if data.ids is None else data.ids)]
