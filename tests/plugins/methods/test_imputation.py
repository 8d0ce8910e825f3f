import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from imcbench import InputError, NotApplicable, hide, scale
from imcbench_plugins.methods.iterative_kmeans import IterativeKMeans
from imcbench_plugins.methods.k_pod import KPOD
from imcbench_plugins.methods.knn_kmeans import KNNKMeans
from imcbench_plugins.methods.mean_kmeans import MeanKMeans
from planted import planted

RIVALS = [KNNKMeans, IterativeKMeans, KPOD]


@pytest.mark.parametrize("method", RIVALS)
def test_planted_clusters_are_found_and_observed_values_kept(method):
    views, labels = planted(separation=8)
    views = hide(views, "entry", 0.2)
    model = method(n_clusters=3, random_state=0).fit(views)
    assert adjusted_rand_score(labels, model.labels_) > 0.95
    table = np.hstack(scale(views))
    seen = ~np.isnan(table)
    assert np.array_equal(model.embedding_[seen], table[seen])


@pytest.mark.parametrize("method", RIVALS)
def test_empty_and_constant_columns_and_copies_change_nothing(method):
    (view,), labels = planted(n_samples=30, dims=(8,), separation=12)
    (view,) = hide([view], "entry", 0.1)
    view = np.column_stack([view, np.full(30, np.nan), np.ones(30)])
    found = method(n_clusters=3, random_state=0).fit_predict([np.vstack([view, view])])
    assert adjusted_rand_score(np.tile(labels, 2), found) == 1


def test_knn_fills_a_gap_from_the_nearest_sample():
    view = np.array([[0, 1], [0.1, np.nan], [5, 9], [6, 7]])
    filled = KNNKMeans(n_clusters=2, n_neighbors=1).fit([view]).embedding_
    assert filled[1, 1] == filled[0, 1]


def test_iterative_recovers_a_linear_relation():
    x = np.linspace(-1, 1, 41)
    view = np.column_stack([x, 3 * x])
    view[[5, 35], 1] = np.nan
    filled = IterativeKMeans(n_clusters=2).fit([view]).embedding_
    assert np.corrcoef(filled.T)[0, 1] == pytest.approx(1)


def test_iterative_refuses_thousands_of_columns_only_if_they_have_gaps():
    views, labels = planted(n_samples=12, dims=(3,) * 400)
    assert adjusted_rand_score(labels, IterativeKMeans(n_clusters=3).fit_predict(views)) == 1
    with pytest.raises(NotApplicable, match="1,200 columns"):
        IterativeKMeans(n_clusters=3).fit(hide(views, "entry", 0.1))


def test_k_pod_descends_to_centroids_that_are_means_of_observed_values():
    views = hide(planted(separation=2)[0], "entry", 0.4)
    model = KPOD(n_clusters=3, random_state=0, tol=1e-12).fit(views)
    assert len(model.objective_) > 3
    assert (np.diff(model.objective_) <= 1e-9).all()
    table = np.hstack(scale(views))
    means = np.array([np.nanmean(table[model.labels_ == k], axis=0) for k in range(3)])
    gaps = np.isnan(table)
    assert model.embedding_[gaps] == pytest.approx(means[model.labels_][gaps], abs=1e-4)


def test_k_pod_leaves_its_start_for_the_centroids_that_fit_the_observed_entries():
    views = hide(planted(n_samples=300, dims=(6, 6, 6), n_clusters=6, separation=2)[0], "view", 1)
    model = KPOD(n_clusters=6, random_state=0, tol=1e-12).fit(views)
    table = np.hstack(scale(views))
    means = np.array([np.nanmean(table[model.labels_ == k], axis=0) for k in range(6)])
    errors = np.nansum((table[:, None] - means) ** 2, axis=2)
    assert np.array_equal(errors.argmin(axis=1), model.labels_)
    assert model.objective_[-1] == pytest.approx(errors.min(axis=1).sum())
    start = MeanKMeans(n_clusters=6, random_state=0).fit_predict(views)
    assert adjusted_rand_score(start, model.labels_) < 0.9


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_k_pod_keeps_a_cluster_whose_samples_all_fit_other_centroids_better(seed):
    views = hide(list(np.random.default_rng(seed).normal(size=(2, 60, 3))), "entry", 0.6, seed=0)
    model = KPOD(n_clusters=25, random_state=0).fit(views)
    assert len(set(model.labels_)) == 25
    assert len(model.objective_) > 1 and (np.diff(model.objective_) <= 1e-9).all()


def test_k_pod_stops_when_clusters_outnumber_distinct_samples():
    view = np.repeat([[0.0, 1], [4, 2]], 5, axis=0)
    assert adjusted_rand_score([0] * 5 + [1] * 5, KPOD(n_clusters=3).fit_predict([view])) == 1


@pytest.mark.parametrize(
    ("method", "name"),
    [(KNNKMeans, "n_neighbors"), (IterativeKMeans, "n_nearest_features"), (KPOD, "max_iter")],
)
def test_a_bad_parameter_is_named(method, name):
    with pytest.raises(InputError, match=name):
        method(n_clusters=2, **{name: 0}).validate()
