"""Loaders of the downloaded feature sets. Each file is pinned, so its layout is spelt out."""

from typing import Any

import numpy as np
from scipy.io import loadmat

from imcbench import MultiViewData, data_folder

_CALTECH_VIEWS = ["gabor", "wavelet", "centrist", "hog", "gist", "lbp"]


def scene_features(file: str) -> MultiViewData:
    """GIST, LBP and PHOG features in the MATLAB cell array `X`, and classes in `Y`."""
    variables = _variables(file)
    views = list(variables["X"].ravel())
    return MultiViewData(views, variables["Y"], view_names=["gist", "lbp59", "phog40"])


def caltech() -> MultiViewData:
    """Six descriptors of the images of 20 Caltech101 classes."""
    return _samples_in_rows("Caltech101-20.mat", "Y", view_names=_CALTECH_VIEWS)


def caltech_three_views() -> MultiViewData:
    """The first three of those descriptors, with the classes in a second file."""
    views = list(_variables("C_1_3_20.mat")["data1"].ravel())
    labels = _variables("C_label_20.mat")["labels"]
    return MultiViewData(views, labels, view_names=_CALTECH_VIEWS[:3])


def cub() -> MultiViewData:
    """Birds, as an embedding of the photograph and one of its description."""
    file = "cub_googlenet_doc2vec_c10.mat"
    return _samples_in_rows(file, "gt", view_names=["googlenet", "doc2vec"])


def mnist_usps() -> MultiViewData:
    """Two images of the same digit, from two collections."""
    variables = _variables("MNIST_USPS.mat")
    return MultiViewData(
        [variables["X1"], variables["X2"]],
        variables["Y"],
        view_names=["mnist", "usps"],
        image_shapes=[(28, 28)] * 2,
    )


def msrc() -> MultiViewData:
    """Five descriptors of photographs; `cm` is colour moments."""
    return _samples_in_rows("MSRC-v5.mat", "y", view_names=["cm", "hog", "gist", "lbp", "centrist"])


def handwritten() -> MultiViewData:
    """Six descriptors of digits, under their names in UCI Multiple Features."""
    names = ["fac", "fou", "kar", "mor", "pix", "zer"]
    shapes = [(16, 15) if name == "pix" else None for name in names]
    return _samples_in_columns("HW.mat", view_names=names, image_shapes=shapes)


def leaves() -> MultiViewData:
    """Three descriptors of leaves."""
    return _samples_in_columns("100leaves.mat", view_names=["margin", "shape", "texture"])


def split_documents(file: str) -> MultiViewData:
    """Word counts of documents, in views that have no names of their own."""
    return _samples_in_columns(file)


def prokaryotic() -> MultiViewData:
    """Species, as text about them, their proteome's composition and their gene repertoire."""
    variables, names = _variables("prokaryotic.mat"), ["text", "proteome_comp", "gene_repert"]
    return MultiViewData([variables[name] for name in names], variables["truth"], view_names=names)


def three_sources() -> MultiViewData:
    """News stories, each missing from the outlets that did not report it."""
    variables = _variables("Data_3Sources.mat")
    views = [np.where(variables["ind"][:, [v]], variables[f"V{v + 1}"], np.nan) for v in range(3)]
    return MultiViewData(views, variables["label"], view_names=["bbc", "guardian", "reuters"])


def nutrimouse() -> MultiViewData:
    """Mice, as gene expression and fatty acids in the liver. The class is the diet."""
    gene, lipid, diet = (
        np.loadtxt(data_folder() / f"nutrimouse/{name}.csv", str, delimiter=",", quotechar='"')
        for name in ("gene", "lipid", "diet")
    )
    return MultiViewData(
        [gene[1:].astype(float), lipid[1:].astype(float)],
        diet[1:],
        view_names=["gene", "lipid"],
        feature_names=[gene[0].tolist(), lipid[0].tolist()],
    )


def _variables(file: str) -> dict[str, Any]:
    return loadmat(data_folder() / file)


def _samples_in_rows(file: str, labels: str, **description: Any) -> MultiViewData:
    variables = _variables(file)
    return MultiViewData(list(variables["X"].ravel()), variables[labels], **description)


def _samples_in_columns(file: str, **description: Any) -> MultiViewData:
    variables = _variables(file)
    views = [view.T for view in variables["data"].ravel()]
    return MultiViewData(views, variables["truelabel"].flat[0], **description)
