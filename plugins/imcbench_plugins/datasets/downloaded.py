"""Loaders of the downloaded datasets."""

from scipy.io import loadmat

from imcbench import MultiViewData, data_folder


def scene_features(file: str) -> MultiViewData:
    """GIST, PHOG and LBP features in the cell `X`, and classes in `Y`."""
    variables = loadmat(data_folder() / file)
    views = list(variables["X"].ravel())
    return MultiViewData(views, variables["Y"], view_names=["gist", "phog", "lbp"])
