import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_circles

from imcbench import NotApplicable
from imcbench_plugins.methods.one_view import OneView
from imcbench_plugins.metrics.scores import accuracy
from planted import planted


def test_the_fullest_view_is_clustered_or_else_the_first():
    (telling, _), labels = planted(separation=10)
    other = planted(n_clusters=2, separation=10)[0][0]
    model = OneView(n_clusters=3, random_state=0)
    assert accuracy(labels, model.fit_predict([telling, other])) == 1
    assert_array_equal(model.labels_.copy(), model.fit_predict([telling]))
    assert accuracy(labels, model.fit_predict([other, telling])) < 0.5
    other[0] = np.nan
    assert accuracy(labels, model.fit_predict([other, telling])) == 1 and model.view_ == 1


def test_rings_are_told_apart():
    rings, labels = make_circles(300, noise=0.04, factor=0.4, random_state=0)
    assert accuracy(labels, OneView(n_clusters=2, random_state=0).fit_predict([rings])) == 1


def test_a_sample_without_the_view_follows_its_neighbours_even_by_way_of_others():
    views, labels = planted(n_samples=180, dims=(6, 4, 5), separation=10)
    views[0][120:] = views[1][:90] = views[1][150:] = views[2][:120] = np.nan
    assert accuracy(labels, OneView(n_clusters=3, random_state=0).fit_predict(views)) == 1
    views[1][90:120] = np.nan
    with pytest.raises(NotApplicable, match="no chain of samples links 60 samples to view 1"):
        OneView(n_clusters=3).fit(views)
