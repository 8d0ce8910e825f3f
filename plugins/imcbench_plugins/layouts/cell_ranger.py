"""Cell Ranger's feature-barcode matrices. They stay sparse, and each feature type is a view."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from imcbench import InputError

Matrices = dict[str, tuple[Any, list[str], list[str]]]

_FEATURE_FILES = "features.tsv", "genes.tsv", "peaks.bed"  # the last is from Cell Ranger ATAC
_GENES = "Gene Expression"  # before version 3, there was no other type


def read_mtx(path: Path) -> Matrices:
    """The lists of features and barcodes lie beside the matrix, and share any prefix with it."""
    features, barcodes = _beside(path, *_FEATURE_FILES), _beside(path, "barcodes.tsv")[0]
    if (shape := io.mminfo(path)[:2]) != (len(features), len(barcodes)):
        raise InputError(
            f"{path} has {shape[0]:,} features and {shape[1]:,} cells, but the files beside it "
            f"list {len(features):,} features and {len(barcodes):,} barcodes."
        )
    matrix = io.mmread(path)
    if matrix.dtype.kind == "i" and matrix.data.max(initial=0) < 2**31:
        matrix.data = matrix.data.astype(np.int32)
    matrix = sparse.csr_array(matrix.T)
    ids, names = features[0], features.get(1, features[0])
    return _by_type(matrix, barcodes.tolist(), ids, names, features.get(2, _GENES))


def read_h5(path: Path) -> Matrices:
    import h5py

    with h5py.File(path) as file:
        # Before version 3, the group was named after the genome.
        groups = [g for g in file.values() if isinstance(g, h5py.Group) and "barcodes" in g]
        if not groups or "indptr" not in (group := groups[0]):
            return {}
        if len(groups) > 1:
            raise InputError(f"{path} has a matrix for each of several genomes. Give one's folder.")

        def texts(name: str) -> list[str]:
            return group[name].asstr("utf-8")[:].tolist()

        index = np.int32 if len(group["data"]) < 2**31 else np.int64
        parts = group["data"][:], *(group[name].astype(index)[:] for name in ("indices", "indptr"))
        # The file has a compressed column per cell, which is a compressed row of the transpose.
        matrix = sparse.csr_array(parts, shape=tuple(group["shape"][:][::-1]))
        matrix.check_format(full_check=True)
        if "features" not in group:
            return _by_type(matrix, texts("barcodes"), texts("genes"), texts("gene_names"), _GENES)
        features = (texts(f"features/{name}") for name in ("id", "name", "feature_type"))
        return _by_type(matrix, texts("barcodes"), *features)


def _beside(matrix: Path, *names: str) -> pd.DataFrame:
    prefix = matrix.name[: matrix.name.rindex("matrix")]
    for file in [matrix.with_name(f"{prefix}{n}{gz}") for n in names for gz in (".gz", "")]:
        if file.exists():
            table = pd.read_csv(file, sep="\t", header=None, dtype=str, na_filter=False)
            if "peaks.bed" not in file.name:
                return table
            peaks = table[0] + ":" + table[1] + "-" + table[2]
            return pd.DataFrame({0: peaks, 1: peaks, 2: "Peaks"})
    raise InputError(f"{matrix} needs {prefix}{names[0]}.gz beside it.")


def _by_type(matrix: Any, barcodes: list[str], ids: Any, names: Any, types: Any) -> Matrices:
    """Features go by their names, or by their IDs where they share a name."""
    matrix.sum_duplicates()
    if matrix.dtype.kind in "iu" and matrix.data.min(initial=0) >= 0:  # to save memory
        matrix.data = matrix.data.astype(np.min_scalar_type(matrix.data.max(initial=0)))
    features = pd.DataFrame({"id": ids, "name": names, "type": types})
    views = {}
    for kind, part in features.groupby("type", sort=False):
        called = part["name"].mask(part["name"].duplicated(keep=False), part["id"])
        own = matrix if len(part) == len(features) else matrix[:, part.index.to_numpy()]
        views[str(kind)] = own, barcodes, called.tolist()
    return views
