"""The views of Scene-15 and LandUse-21, whose names `phog` and `lbp` were once swapped."""

import numpy as np
import pytest
from scipy.io import savemat

import imcbench
from imcbench_plugins.datasets.features import scene_features

pytestmark = pytest.mark.filterwarnings("error:The view name")


@pytest.fixture
def scenes(tmp_path, monkeypatch):
    views = np.empty((1, 3), object)
    views[0] = [np.ones((4, width)) for width in (20, 59, 40)]
    savemat(tmp_path / "scenes.mat", {"X": views, "Y": np.arange(4)[:, None] % 2})
    monkeypatch.setenv("IMCBENCH_DATA", str(tmp_path))
    return scene_features("scenes.mat")


@pytest.mark.parametrize(("old", "new", "width"), [("phog", "lbp59", 59), ("lbp", "phog40", 40)])
def test_an_old_name_keeps_its_columns_and_warns(scenes, old, new, width):
    chosen = scenes.select(["gist", new])
    assert chosen.view_dims == [20, width]
    with pytest.warns(UserWarning, match=f"'{old}' is misleading: it selects '{new}'"):
        assert chosen.select(old).view_dims == [width]


@pytest.mark.parametrize(
    ("name", "released"), [("scene-15", ["gist", "phog"]), ("landuse-21", ["phog", "lbp"])]
)
def test_the_default_views_are_the_released_ones_without_a_warning(name, released, catalogue):
    default = imcbench.load(name)
    with pytest.warns(UserWarning, match="misleading"):
        by_old_names = imcbench.load(name, views=released)
    assert np.array_equal(np.hstack(default.views), np.hstack(by_old_names.views))


@pytest.mark.parametrize("name", ["scene-15", "landuse-21"])
def test_phog40_is_a_pyramid_whose_top_level_sums_its_four_quarters(name, catalogue):
    [phog] = imcbench.load(name, views="phog40").views
    np.testing.assert_allclose(phog[:, :8], phog[:, 8:].reshape(-1, 4, 8).sum(axis=1), atol=1e-9)
