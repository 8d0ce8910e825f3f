"""Reads people's own files: `.mat`, `.npz`, one table, or a folder of tables.

Arrays:  variables → layout (with roles) → arrays
Tables:  cells → table → join, columns (with numbers) → tables
Both end in a `Draft`, whose checks name the file, row and column.
"""

from pathlib import Path
from typing import Any

from imcbench.data.container import MultiViewData
from imcbench.data.readers.arrays import read_arrays
from imcbench.data.readers.mask_files import read_masks
from imcbench.data.readers.options import Options
from imcbench.data.readers.table import read_table
from imcbench.data.readers.tables import read_tables
from imcbench.data.readers.variables import ARRAY_SUFFIXES, read_variables
from imcbench.errors import InputError

__all__ = ["read", "read_masks", "read_table", "read_variables"]


def read(path: str | Path, *, views: Any = None, **options: Any) -> MultiViewData:
    """The data in a file or folder. `Options` lists the options."""
    path, checked = Path(path), Options.given(views=views, **options)
    holds_arrays = path.suffix.lower() in ARRAY_SUFFIXES and not path.is_dir()
    try:
        data = (read_arrays if holds_arrays else read_tables)(path, checked).finish(checked)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"{path} does not fit in this machine's memory.") from error
    return data.select(checked.views) if checked.views else data
