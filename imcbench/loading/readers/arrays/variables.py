"""The variables of a `.mat` or `.npz` file, in one form whatever the format."""

import io
import math
import zipfile
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import matlab

from imcbench.errors import InputError, unknown
from imcbench.loading.limits import check_value_count
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import check_file, files_in, opening, warn

Variables = dict[str, Any]

ARRAY_SUFFIXES = (".mat", ".npz")
_TAG_BYTES = 8
_HDF5_NUMBERS = ("double", "single", "logical", "int", "uint", "canonical empty")


@dataclass(frozen=True)
class ArrayFile:
    """A file's variables, and the options that it is read with."""

    path: Path
    variables: Variables
    options: ReadOptions

    def error(self, problem: str, fix: str) -> InputError:
        listing = describe(self.variables)
        return InputError(f"{self.path}: {problem}. Its variables are {listing}. {fix}.")


def read_variables(path: str | Path, content: str = "Masks") -> Variables:
    """Every variable by name, in the file's order. Nothing is unpickled.

    A value is an array (of numbers or text, shaped as MATLAB shows it), a sparse matrix, a list
    for a cell array, or None for an object. The fields of a struct `s` appear as `s.field`.
    `content` is what the message calls the variables if the file is of another type.
    """
    suffix = check_file(path := Path(path), ARRAY_SUFFIXES, content)
    with opening(path):
        if suffix == ".npz":
            return _npz(path)
        is_hdf5 = matlab.matfile_version(str(path), appendmat=False)[0] == 2
        return dict(_flat(_mat73(path) if is_hdf5 else _mat5(path)))


def read_folder(folder: Path) -> Variables:
    """The variables of all its files, each as `file.variable`."""
    found = {file.stem: read_variables(file) for file in files_in(folder, ARRAY_SUFFIXES)}
    return dict(_flat(found))


def look_up(path: str | Path, variables: Variables, name: str, kind: str = "variable") -> Any:
    if name not in variables:
        raise unknown(f"{kind} in {path}:", name, variables)
    return variables[name]


def without(variables: Variables, names: Container[str]) -> Variables:
    return {name: value for name, value in variables.items() if name not in names}


def describe(variables: Variables) -> str:
    """The variables with their shapes, for a message."""
    return "; ".join(f"{name}: {_shape(value)}" for name, value in variables.items()) or "none"


def _shape(value: Any) -> str:
    if isinstance(value, list):
        shown = ", ".join(map(_shape, value[:6])) + (", …" if len(value) > 6 else "")
        return f"cell of {len(value)} ({shown})"
    if not hasattr(value, "shape"):
        return "object"
    kind = {"U": " text", "c": " complex"}.get(value.dtype.kind, "")
    return (" × ".join(map(str, value.shape)) or "scalar") + kind


def _flat(struct: Variables, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _npz(path: Path) -> Variables:
    total, npy = 0, np.lib.format
    with zipfile.ZipFile(path) as archive:
        members = {name[:-4]: name for name in archive.namelist() if name.endswith(".npy")}
        for name, member in members.items():
            with archive.open(member) as file:
                old = npy.read_magic(file) == (1, 0)
                header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
                shape, _, dtype = header(file)
            if dtype.hasobject:
                raise InputError(
                    f"{path}: {name!r} holds pickled Python objects, which are never loaded. "
                    "Save each view as a numeric array of its own, and text with .astype(str)."
                )
            total += math.prod(shape) * max(1, dtype.itemsize // 8)
            check_value_count(path, total)
        arrays = {name: npy.read_array(archive.open(member)) for name, member in members.items()}
    return {name: a.astype(str) if a.dtype.kind == "S" else a for name, a in arrays.items()}


def _mat5(path: Path) -> Variables:
    with path.open("rb") as opened:
        file: Any = opened
        try:
            listing = _listing(file)
        except (TypeError, ValueError):
            # The reader has stopped just past a tag that starts no variable.
            end = file.tell() - _TAG_BYTES
            file.seek(0)
            file = io.BytesIO(file.read(end))
            if not (listing := _listing(file)):
                raise
            stray = path.stat().st_size - end
            warn(f"{path} ends in {stray:,} stray bytes, which are ignored.")
        dense = [shape for _, shape, kind in listing if kind not in ("sparse", "logical")]
        check_value_count(path, sum(map(math.prod, dense)))
        names = [name for name, _, _ in listing if not name.startswith("__")]
        loaded = matlab.loadmat(file, variable_names=names)
    return {name: _plain(loaded.get(name)) for name in names}


def _listing(file: Any) -> list[Any]:
    """The variables' names, shapes and types. scipy fails to list objects, such as strings."""
    with suppress(TypeError):
        return matlab.whosmat(file)
    listing = []
    for _, variable in matlab.varmats_from_mat(file):
        try:
            listing += matlab.whosmat(variable)
        except TypeError:
            listing.append(("an object", (), "object"))
    return listing


def _plain(value: Any) -> Any:
    if sparse.issparse(value):
        return value
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        fields = {name: _plain(value[name]) for name in value.dtype.names}
        return {name: items[0] if value.size == 1 else items for name, items in fields.items()}
    return [_plain(item) for item in value.ravel("F")] if value.dtype == object else value


def _mat73(path: Path) -> Variables:
    import h5py

    total = 0

    def stored(dataset: Any) -> Any:
        nonlocal total
        check_value_count(path, total := total + dataset.size)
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
            codes = np.moveaxis(stored(node).T, 1, -1)  # a text runs along MATLAB's second axis
            return np.array(["".join(map(chr, row)) for row in codes.reshape(-1, codes.shape[-1])])
        return np.asarray(stored(node)).T if kind.startswith(_HDF5_NUMBERS) else None

    with h5py.File(path, "r") as file:
        return convert(file)
