"""The variables of a `.mat` or `.npz` file, in one form whatever the format."""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import matlab

from imcbench.data.readers.limits import check_values
from imcbench.errors import InputError

ARRAY_SUFFIXES = (".mat", ".npz")
_TAG_BYTES = 8
_HDF5_NUMBERS = ("double", "single", "logical", "int", "uint", "canonical empty")


def read_variables(path: str | Path) -> dict[str, Any]:
    """Every variable by name, in the file's order. Nothing is unpickled.

    A value is an array (of numbers or text, shaped as MATLAB shows it), a sparse matrix, a list
    for a cell, or None for an object. The fields of a struct `s` appear as `s.field`.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    try:
        if path.suffix.lower() == ".npz":
            return _npz(path)
        is_hdf5 = matlab.matfile_version(str(path), appendmat=False)[0] == 2
        return dict(_flat(_mat73(path) if is_hdf5 else _mat5(path)))
    except InputError:
        raise
    except Exception as error:  # the libraries raise a dozen kinds on a damaged file
        raise InputError(
            f"{path} cannot be read: it is damaged, cut short or no {path.suffix} file ({error})."
        ) from error


def _flat(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _npz(path: Path) -> dict[str, Any]:
    variables, total, npy = {}, 0, np.lib.format
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        for name in members:
            with archive.open(name) as file:
                old = npy.read_magic(file) == (1, 0)
                header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
                shape, _, dtype = header(file)
            if dtype.hasobject:
                raise InputError(
                    f"{path}: {name[:-4]!r} holds pickled Python objects, which are never loaded. "
                    "Save each view as a numeric array of its own, and text with .astype(str)."
                )
            check_values(path, total := total + math.prod(shape) * max(1, dtype.itemsize // 8))
        for name in members:
            with archive.open(name) as file:
                array = npy.read_array(file, allow_pickle=False)
            variables[name[:-4]] = array.astype(str) if array.dtype.kind == "S" else array
    return variables


def _mat5(path: Path) -> dict[str, Any]:
    with path.open("rb") as opened:
        file: Any = opened
        try:
            listing = matlab.whosmat(file)
        except (TypeError, ValueError):
            # The reader has stopped just past a tag that starts no variable.
            end = file.tell() - _TAG_BYTES
            file.seek(0)
            file = io.BytesIO(file.read(end))
            if not (listing := matlab.whosmat(file)):
                raise
            stray = path.stat().st_size - end
            warnings.warn(f"{path} ends in {stray:,} stray bytes, which are ignored.", stacklevel=1)
        dense = [shape for _, shape, kind in listing if kind not in ("sparse", "logical")]
        check_values(path, sum(map(math.prod, dense)))
        loaded = matlab.loadmat(file)
    return {name: _plain(value) for name, value in loaded.items() if not name.startswith("__")}


def _plain(value: Any) -> Any:
    if sparse.issparse(value):
        return value
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        fields = {name: _plain(value[name]) for name in value.dtype.names}
        return {name: items[0] if value.size == 1 else items for name, items in fields.items()}
    return [_plain(item) for item in value.ravel("F")] if value.dtype == object else value


def _mat73(path: Path) -> dict[str, Any]:
    import h5py

    total = 0

    def stored(dataset: Any) -> Any:
        nonlocal total
        check_values(path, total := total + dataset.size)
        return dataset[()]

    def convert(node: Any) -> Any:
        kind = np.asarray(node.attrs.get("MATLAB_class", "double")).astype(str).item()
        if "MATLAB_sparse" in node.attrs:
            shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
            if "data" not in node:
                return sparse.coo_array(shape)
            parts = tuple(stored(node[part]) for part in ("data", "ir", "jc"))
            return sparse.csc_array(parts, shape=shape)
        if isinstance(node, h5py.Group):
            return {name: convert(item) for name, item in node.items() if name[0] != "#"}
        if node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        if h5py.check_ref_dtype(node.dtype):
            return [convert(file[reference]) for reference in stored(node).ravel()]
        # HDF5 lists MATLAB's dimensions in reverse.
        if kind == "char":
            return np.array(["".join(map(chr, row)) for row in stored(node).T])
        return np.asarray(stored(node)).T if kind.startswith(_HDF5_NUMBERS) else None

    with h5py.File(path, "r") as file:
        return convert(file)
