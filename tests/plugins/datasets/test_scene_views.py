"""The views of Scene-15 and LandUse-21, whose names many papers swap."""

import numpy as np
import pytest

import imcbench


@pytest.mark.parametrize(("name", "widths"), [("scene-15", [20, 59]), ("landuse-21", [59, 40])])
def test_the_default_views_are_those_of_the_papers(name, widths, catalogue):
    assert imcbench.load(name).view_dims == widths


@pytest.mark.parametrize("view", ["phog", "lbp"])
def test_a_name_that_could_mean_either_view_is_refused(view, catalogue):
    with pytest.raises(imcbench.InputError, match="Choose from: gist, lbp59, phog40"):
        imcbench.load("scene-15", views=["gist", view])


@pytest.mark.parametrize("name", ["scene-15", "landuse-21"])
def test_phog40_is_a_pyramid_whose_top_level_sums_its_four_quarters(name, catalogue):
    [phog] = imcbench.load(name, views="phog40").views
    np.testing.assert_allclose(phog[:, :8], phog[:, 8:].reshape(-1, 4, 8).sum(axis=1), atol=1e-9)
