"""Reads users' own files: `tables`, `arrays` (.mat and .npz) and `annotated` (.h5ad and .h5mu).

A reader takes a path and `ReadOptions`, calls `checks.check_views`, and returns `MultiViewData`.
One that meets sparse matrices transforms them itself, before it expands them.
"""

from pathlib import Path
from typing import Any

from imcbench.data.container import MultiViewData
from imcbench.errors import InputError
from imcbench.loading.annotated import is_annotated
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.annotated import (
    ANNOTATED_SUFFIXES,
    read_annotated,
    read_annotated_files,
)
from imcbench.loading.readers.arrays import read_arrays
from imcbench.loading.readers.arrays.indicators import read_masks
from imcbench.loading.readers.arrays.variables import ARRAY_SUFFIXES, read_variables
from imcbench.loading.readers.checks import check_file, files_in, is_folder
from imcbench.loading.readers.predictions import read_predictions
from imcbench.loading.readers.tables import read_tables
from imcbench.loading.readers.tables.cells import VIEW_SUFFIXES
from imcbench.loading.readers.tables.folder import table_files
from imcbench.loading.transforms import Plan

__all__ = ["read", "read_masks", "read_predictions", "read_variables"]


def read(
    path: Any, *, views: Any = None, fitted_transforms: Any = None, **given: Any
) -> MultiViewData:
    """The data in a file, a folder, or AnnData and MuData objects. `ReadOptions` lists the rest."""
    options = ReadOptions.parse(views=views, **given)
    plan = Plan.of(options, fitted_transforms)
    if is_annotated(path):
        return read_annotated(path, options, plan, f"The {type(path).__name__}")
    try:
        data = _read(Path(path), options, plan)
        is_chosen = not options.views or list(options.views) == data.view_names
        return plan.apply(data if is_chosen else data.select(options.views))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"{path} does not fit in this machine's memory.") from error


def _read(path: Path, options: ReadOptions, plan: Plan) -> MultiViewData:
    if is_folder(path):
        files = files_in(path, [".h5ad"])
        names = {file.stem for file in files}
        if files and (not table_files(path) or (options.views and names >= {*options.views})):
            return read_annotated_files(files, options, plan)
        return read_tables(path, options)
    suffix = check_file(path, [*VIEW_SUFFIXES, *ARRAY_SUFFIXES, *ANNOTATED_SUFFIXES], "Views")
    if suffix in ANNOTATED_SUFFIXES:
        return read_annotated_files([path], options, plan)
    return read_arrays(path, options) if suffix in ARRAY_SUFFIXES else read_tables(path, options)
