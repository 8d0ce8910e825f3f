"""Reads users' own files: `tables`, `arrays` (.mat and .npz) and `annotated` (.h5ad and .h5mu).

A reader takes a path and `ReadOptions`, and hands its matrices to `views.assembled`, which finds
their `gaps` and returns `MultiViewData`. `layouts` recognises what instruments and archives write.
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
from imcbench.loading.readers.copies import without_copies
from imcbench.loading.readers.predictions import read_predictions
from imcbench.loading.readers.tables import read_tables
from imcbench.loading.readers.tables.folder import matrix_files, table_files, table_suffixes
from imcbench.loading.transforms import Plan

__all__ = ["read", "read_masks", "read_predictions", "read_variables"]


def read(
    path: Any, *, views: Any = None, fitted_transforms: Any = None, **given: Any
) -> MultiViewData:
    """The data in a file, a folder, or AnnData and MuData objects. `ReadOptions` lists the rest."""
    options = ReadOptions.parse(views=views, **given)
    plan = Plan.of(options, fitted_transforms)
    if is_annotated(path):
        data = read_annotated(path, options, plan, f"The {type(path).__name__}")
        return plan.apply(without_copies(data, options))
    try:
        data = _read(Path(path), options, plan)
        is_chosen = not options.views or list(options.views) == data.view_names
        data = data if is_chosen else data.select(options.views)
        return plan.apply(without_copies(data, options))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"{path} does not fit in this machine's memory.") from error


def _read(path: Path, options: ReadOptions, plan: Plan) -> MultiViewData:
    if is_folder(path):
        files = files_in(path, [".h5ad"])
        tables = [f for f in table_files(path) if not options.is_covariates(f)]
        if files and (not tables or {f.stem for f in files} >= {*options.views} > set()):
            return read_annotated_files(files, options, plan)
        if files_in(path, ARRAY_SUFFIXES) and not tables:
            return read_arrays(path, options)
    elif not matrix_files(path, options):
        suffixes = [*table_suffixes(), *ARRAY_SUFFIXES, *ANNOTATED_SUFFIXES]
        if (suffix := check_file(path, suffixes, "Views")) in ANNOTATED_SUFFIXES:
            return read_annotated_files([path], options, plan)
        if suffix in ARRAY_SUFFIXES:
            return read_arrays(path, options)
    return read_tables(path, options, plan)
