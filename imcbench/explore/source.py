"""The forms in which the Python API takes data."""

from pathlib import Path
from typing import Any

from imcbench.data.container import MultiViewData
from imcbench.data.loading import load
from imcbench.data.views import Views
from imcbench.errors import InputError

Source = str | Path | MultiViewData | Views


def as_data(source: Source, **options: Any) -> MultiViewData:
    """The data of a dataset's name, a path, or a list of views. `options` go to `load`."""
    if isinstance(source, str | Path):
        return load(source, **options)
    if options:
        raise InputError(f"{', '.join(options)}: options for reading need a name or a path.")
    return source if isinstance(source, MultiViewData) else MultiViewData(source)
