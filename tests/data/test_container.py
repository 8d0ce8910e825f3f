import numpy as np

from imcbench import MultiViewData


def test_a_selection_keeps_the_kinds_of_its_views():
    kinds = {"view1": "counts", "view3": "intensities"}
    data = MultiViewData([np.ones((2, 1))] * 3, value_kinds=kinds)
    assert data.select(["view3", "view2"]).value_kinds == {"view3": "intensities"}
