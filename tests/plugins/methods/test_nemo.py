import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import norm, zscore
from sklearn.metrics import adjusted_rand_score

from imcbench import hide, presence, scale
from imcbench_plugins.methods import nemo
from imcbench_plugins.methods.shared.observed import observed_rows
from planted import planted

VIEWS = hide(planted(n_samples=60, dims=(6, 4, 5), separation=3)[0], "view", 0.6)


def affinity(views):
    return nemo.mean_affinity(*observed_rows(scale(views)), 6).toarray()


def test_the_affinity_is_the_mean_of_the_stated_densities_over_shared_views():
    graphs = np.full((3, 60, 60), np.nan)
    for graph, view, seen in zip(graphs, VIEWS, presence(VIEWS).T, strict=True):
        points, k = zscore(view[seen]), round(seen.sum() / 6)
        squared = cdist(points, points, "sqeuclidean")
        local = np.sort(squared)[:, 1 : k + 1].mean(axis=1)
        density = norm.pdf(squared, scale=(local + local[:, None] + squared) / 6)
        density[density < np.sort(density)[:, [-k]]] = 0
        density /= density.sum(axis=1, keepdims=True)
        graph[np.ix_(seen, seen)] = density + density.T
    means = np.ma.masked_invalid(graphs).mean(axis=0)
    assert means.mask.any()
    assert_allclose(affinity(VIEWS), means.filled(means[np.triu_indices(60, 1)].mean()))


def test_units_constant_columns_and_repeated_views_leave_the_affinity_alone():
    expected = affinity(VIEWS)
    assert_allclose(affinity([np.c_[1e6 * VIEWS[0], 0 * VIEWS[0] + 0.1], *VIEWS[1:]]), expected)
    assert_allclose(affinity(VIEWS * 2), expected)
    assert_allclose(affinity([view[::-1] for view in VIEWS]), expected[::-1, ::-1])


def test_copies_of_a_sample_tie_even_beyond_the_number_of_neighbours():
    points = np.repeat(np.random.default_rng(0).normal(size=(4, 30)), 5, axis=0)
    assert_allclose(nemo.neighbour_shares(points, 3), np.kron(np.eye(4), np.full((5, 5), 0.2)))


@pytest.mark.parametrize(("n_samples", "n_clusters"), [(90, 2), (90, 4), (600, 5)])
def test_the_number_of_planted_clusters_is_found(n_samples, n_clusters):
    views, labels = planted(n_samples, (8, 8), n_clusters, separation=12)
    model = nemo.NEMO().fit(views)
    assert model.n_clusters_ == n_clusters and adjusted_rand_score(labels, model.labels_) == 1


def test_the_authors_simulation_is_clustered_with_most_of_a_view_hidden():
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    points = rng.normal(size=(300, 10)) + 2 * np.outer(labels, np.arange(10) < 5)
    views = [points + rng.normal(0, np.sqrt(2), points.shape) for _ in range(2)]
    views[1][:240] = np.nan
    # The best rule for one view errs on a tenth of the samples, which is an ARI of 0.64.
    assert adjusted_rand_score(labels, nemo.NEMO(n_clusters=2).fit_predict(views)) > 0.55


def test_the_labels_are_those_of_immls_port():
    theirs = pytest.importorskip("imml.cluster").NEMO(n_clusters=5)
    views = hide(planted(200, (6, 7), n_clusters=5, separation=2)[0], "view", 0.5)
    ours = nemo.NEMO(n_clusters=5).fit_predict(views)
    assert adjusted_rand_score(theirs.fit_predict(scale(views)), ours) == 1
