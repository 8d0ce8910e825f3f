import numpy as np
import pytest
from scipy.spatial.distance import cdist

from imcbench_plugins.methods.shared import neighbours
from imcbench_plugins.methods.shared.neighbours import graph, nearest


def cloud(n_points, seed=0):
    return np.random.default_rng(seed).normal(size=(n_points, 5))


@pytest.fixture(params=["exact", "approximate"])
def either_search(request, monkeypatch):
    if request.param == "approximate":
        monkeypatch.setattr(neighbours, "MAX_EXACT", 0)


@pytest.mark.parametrize("offset", [0, 1e8])
def test_matches_sorting_all_distances(offset):
    points = cloud(900) + offset
    everything = cdist(points, points, "sqeuclidean") + np.diag(np.full(900, np.inf))
    indices, distances = nearest(points, 7)
    assert np.array_equal(indices, everything.argsort(axis=1)[:, :7])
    assert np.allclose(distances, np.sort(everything, axis=1)[:, :7])


def test_a_query_finds_the_point_that_it_equals(either_search):
    points = cloud(400)
    indices, distances = nearest(points, 3, points[[5, 9]])
    assert indices[:, 0].tolist() == [5, 9]
    assert np.allclose(distances[:, 0], 0, atol=1e-5)


def test_copies_are_neighbours_but_a_point_is_not_its_own(either_search):
    points = np.repeat(cloud(40), 10, axis=0)
    indices, _ = nearest(points, 4)
    rows = np.arange(400)[:, None]
    assert (indices != rows).all()
    assert (indices // 10 == rows // 10).all()


def test_gives_all_candidates_when_there_are_fewer_than_asked():
    assert nearest(np.array([[0.0], [1.0], [3.0]]), 9)[0].tolist() == [[1, 2], [0, 2], [1, 0]]
    assert nearest(cloud(1), 9)[0].shape == (1, 0)


def test_approximate_search_finds_nearly_all_and_repeats(monkeypatch):
    points = cloud(5000)
    exact, _ = nearest(points, 10)
    monkeypatch.setattr(neighbours, "MAX_EXACT", 0)
    monkeypatch.setattr(neighbours, "PROBES", 6)
    found, _ = nearest(points, 10)
    assert (found[:, :, None] == exact[:, None, :]).any(axis=2).mean() > 0.95
    assert np.array_equal(found, nearest(points, 10)[0])


def test_approximate_search_fills_lists_longer_than_its_cells(monkeypatch):
    points = cloud(600)
    exact, _ = nearest(points, 500)
    monkeypatch.setattr(neighbours, "MAX_EXACT", 0)
    monkeypatch.setattr(neighbours, "PROBES", 1)
    assert np.array_equal(nearest(points, 500)[0], exact)


def test_graph_puts_weights_at_the_neighbours():
    indices = np.array([[2, 1], [0, 2]])
    weighted = graph(indices, np.array([[0.7, 0.3], [0.6, 0.4]]), n_points=3)
    assert weighted.toarray().tolist() == [[0, 0.3, 0.7], [0.6, 0, 0.4]]
    assert graph(np.array([[1], [0]])).toarray().tolist() == [[0, 1], [1, 0]]
