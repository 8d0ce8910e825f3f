"""Loaders of the first arena's datasets. Each file is pinned, so its layout is spelt out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.sparse import csc_array

from imcbench import MultiViewData, data_folder

_MIN_CELLS_PER_TYPE = 10
_MIN_SHARE_MEASURED = 0.9  # a column of morphology that fewer cells have belongs to one cell class


def matlab(
    file: str, variables: Sequence[str], labels: str, names: Sequence[str], transposed: bool = False
) -> MultiViewData:
    """A view per name, from the `variables` or from the first items of one cell array."""
    content = loadmat(_path(file))
    views = [content[name] for name in variables]
    views = list(views[0].ravel()) if len(views) == 1 else views
    views = [view.T if transposed else view for view in views[: len(names)]]
    return MultiViewData(views, content[labels], view_names=names)


def gtzan() -> MultiViewData:
    """Music. The file's name holds the genre, so it is no ID."""
    table = _table("gtzan_features_30_sec.csv")
    views = {
        "mfcc": table.filter(regex="^mfcc"),
        "spectral": table.loc[:, "chroma_stft_mean":"tempo"],
    }
    return _from_tables(views, table["label"], has_ids=False)


def rosmap() -> MultiViewData:
    """Brain tissue, with the host's training rows above its test rows."""

    def stacked(name: str) -> Any:
        parts = [
            np.loadtxt(_path(f"rosmap/{name}_{part}.csv"), delimiter=",") for part in ("tr", "te")
        ]
        return np.concatenate(parts)

    views = [stacked(number) for number in "123"]
    labels = stacked("labels").astype(int)
    return MultiViewData(views, labels, view_names=["mrna", "methylation", "mirna"])


def tcga_kipan() -> MultiViewData:
    """Kidney tumours. The class is the histological type."""
    types = _table("tcga-kipan/clinical.csv").filter(like="histological_type").astype(float)
    names = np.array(["chromophobe", "clear cell", "papillary"])
    labels = pd.Series(names[(types.to_numpy() @ [1, 2]).astype(int)], types.index)
    return _from_tables({n: _table(f"tcga-kipan/{n}.csv") for n in ("rna", "mirna")}, labels)


def snare_seq() -> MultiViewData:
    """Cells of four lines."""
    views = [np.load(_path(f"snare-seq/SNAREseq_{name}_feat.npy")) for name in ("rna", "atac")]
    labels = np.loadtxt(_path("snare-seq/SNAREseq_rna_types.txt")).astype(int)
    return MultiViewData(views, labels, view_names=["rna", "atac"])


def bmmc_cite() -> MultiViewData:
    """Bone marrow cells of the types that are not rare. h5py reads them, so no extra is needed."""
    views = {}
    for name in "rna", "adt":
        with h5py.File(_path(f"bmmc-cite/{name}.h5ad")) as file:
            parts = tuple(file["X"][part][:] for part in ("data", "indices", "indptr"))
            values = csc_array(parts, tuple(file["X"].attrs["shape"])).toarray()
            cells, features = (file[f"{axis}/_index"].asstr()[:] for axis in ("obs", "var"))
            views[name] = pd.DataFrame(values, cells, features)
            if name == "rna":
                types = file["obs/__categories/cell_type"].asstr()[:]
                labels = pd.Series(types[file["obs/cell_type"][:]], cells)
    is_common = labels.map(labels.value_counts()) >= _MIN_CELLS_PER_TYPE
    return _from_tables(views, labels[is_common])


def patch_seq() -> MultiViewData:
    """Neurons with both views and an RNA family, without the columns whose gaps reveal it."""
    ephys, morph = (_table(f"patch-seq/m1_patchseq_{n}_features.csv") for n in ("ephys", "morph"))
    morph = morph.drop(columns=["normalized layer", "cell class"])
    morph = morph.loc[:, morph.notna().mean() >= _MIN_SHARE_MEASURED]
    labels = _table("patch-seq/m1_patchseq_meta_data.csv", "Cell", "\t")["RNA family"]
    kept = (labels != "low quality") & labels.index.isin(ephys.index.intersection(morph.index))
    return _from_tables({"ephys": ephys, "morph": morph}, labels[kept])


def tcga_brca(subtyped: bool = False) -> MultiViewData:
    """Breast tumours, without labels. `subtyped` keeps those with a PAM50 subtype, as the class."""
    views = {name: _table(f"tcga-brca/{name}.csv").T for name in ("mirna", "rppa")}
    subtypes = _table("tcga-brca/clinical.csv").loc["PAM50"]
    subtypes = subtypes[subtypes.index.isin(views["mirna"].index.union(views["rppa"].index))]
    data = _from_tables(views, pd.Series(subtypes.dropna() if subtyped else subtypes))
    return data if subtyped else replace(data, labels=None)


def _path(file: str) -> Path:
    return data_folder() / "test-track" / file


def _table(file: str, ids: int | str = 0, separator: str = ",") -> pd.DataFrame:
    """As text, so that the numbers do not depend on the parser of one version of pandas."""
    return pd.read_csv(_path(file), sep=separator, index_col=ids, dtype=object)


def _from_tables(
    views: dict[str, pd.DataFrame], labels: pd.Series, has_ids: bool = True
) -> MultiViewData:
    """The samples of `labels`, in their order."""
    return MultiViewData(
        [table.reindex(labels.index).to_numpy().astype(float) for table in views.values()],
        labels.to_numpy(str),
        ids=list(labels.index) if has_ids else None,
        view_names=list(views),
        feature_names=[list(table.columns) for table in views.values()],
    )
