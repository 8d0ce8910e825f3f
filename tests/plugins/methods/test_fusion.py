import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from imcbench import InputError, NotApplicable, hide, load
from imcbench_plugins.methods.fusion.all_pairs import FusionAllPairs
from imcbench_plugins.methods.fusion.neighbour_graph import FusionPenalty
from imcbench_plugins.methods.mean_kmeans import MeanKMeans
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

both = pytest.mark.parametrize("solver", [FusionPenalty, FusionAllPairs])


@both
@pytest.mark.parametrize("n_clusters", [3, None])
@pytest.mark.parametrize(("dataset", "rate"), [("simulated", 0.7), ("simulated-close", 0.6)])
def test_the_simulated_sets_are_clustered_with_or_without_k(solver, n_clusters, dataset, rate):
    data = load(dataset)
    model = solver(n_clusters=n_clusters, random_state=0).fit(hide(data.views, "entry", rate))
    assert model.n_clusters_ == 3
    assert accuracy(data.labels, model.labels_) >= 0.99


@both
@pytest.mark.parametrize("n_clusters", [1, 2, 6])
def test_other_numbers_of_clusters_are_found(solver, n_clusters):
    data = load("simulated", n_clusters=n_clusters, cluster_size=30)
    assert accuracy(data.labels, solver().fit_predict(hide(data.views, "entry", 0.3))) == 1


def test_it_is_ahead_of_mean_fill_on_half_missing_wine():
    data, lead = load("wine-120"), 0
    for seed in range(20):
        views = hide(data.views, "entry", 0.5, seed)
        for sign, method in [(1, FusionPenalty), (-1, MeanKMeans)]:
            found = method(n_clusters=3, random_state=seed).fit_predict(views)
            lead += sign * accuracy(data.labels, found)
    assert lead > 0


@both
@pytest.mark.parametrize("n_clusters", [3, None])
@pytest.mark.parametrize("penalty", ["h1", "lp", "l1"])
def test_awkward_gaps_and_copies_leave_the_other_samples_right(solver, n_clusters, penalty):
    (view,), labels = planted(n_samples=60, dims=(8,), separation=14)
    view[0, 1:] = np.nan  # one value
    view[1, :4] = view[2, 4:] = np.nan  # nothing in common
    view[6:12] = np.tile(view[3:6], (2, 1))  # copies
    views = [view, np.full((60, 1), np.nan), np.ones((60, 1))]
    before = view.copy()
    model = solver(n_clusters=n_clusters, penalty=penalty, random_state=0).fit(views)
    assert np.array_equal(view, before, equal_nan=True)
    assert np.isfinite(model.centres_).all()
    assert set(model.labels_) == set(range(model.n_clusters_))
    assert np.array_equal(model.labels_[3:6], model.labels_[9:12])
    if n_clusters or penalty == "h1":  # a power never lets go, so a large λ fuses everything
        assert accuracy(labels[3:], model.labels_[3:]) == 1


@both
@pytest.mark.parametrize("n_samples", [2, 11])
def test_identical_samples_are_one_cluster(solver, n_samples):
    assert solver().fit_predict([np.ones((n_samples, 3))]).tolist() == [0] * n_samples


@both
def test_a_stray_sample_joins_the_cluster_that_fits_it(solver):
    data = load("simulated", n_clusters=2, cluster_size=30)
    views = [view.copy() for view in data.views]
    views[0][0] += 12 * np.resize([1, -1], 25)  # far out on the side of its own cluster
    assert solver(min_cluster_size=1).fit(views).n_clusters_ > 2
    assert accuracy(data.labels, solver().fit_predict(views)) == 1


@both
def test_completed_views_are_in_their_own_units(solver):
    data = load("simulated", cluster_size=30, spread=0.1)
    truth = [1e6 * data.views[0] + 5e6, data.views[1]]
    views = hide(truth, "entry", 0.4)
    completed = solver(n_clusters=3).fit(views).completed_
    for filled, view, true, unit in zip(completed, views, truth, [1e6, 1], strict=True):
        seen = ~np.isnan(view)
        assert np.array_equal(filled[seen], true[seen])
        assert np.sqrt(np.mean((filled - true)[~seen] ** 2)) < 0.15 * unit


def test_the_all_pairs_objective_never_rises():
    views = hide(load("wine-120").views, "entry", 0.5)
    model = FusionAllPairs(n_clusters=3, n_rounds=10).fit(views)
    assert len(set(model.lambdas_)) == 1
    assert (np.diff(model.objective_) < 0).tolist() == [True] * 9


@both
def test_the_path_runs_from_the_samples_to_one_centre_per_cluster(solver):
    data = load("simulated", cluster_size=20, n_features=12, spread=0.3)
    table = np.hstack(data.views)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    lambdas, centres = solver(bandwidth=10).path([table], [1e-6, 1, 1e3])
    assert lambdas / lambdas[1] == pytest.approx([1e-6, 1, 1e3])
    assert centres[0] == pytest.approx(table, abs=0.01)
    means = table.reshape(3, 20, 12).mean(axis=1)
    assert centres[-1] == pytest.approx(means[data.labels], abs=0.01)


def test_l1_drags_clusters_together_and_h1_does_not():
    views = load("simulated", cluster_size=20).views
    spans = {
        penalty: pdist(FusionAllPairs(penalty=penalty).path(views, [1, 30])[1][-1]).max()
        for penalty in ("l1", "h1")
    }
    assert spans["l1"] < 1 < 10 < spans["h1"]


def test_all_pairs_refuses_many_samples_and_names_the_other_solver():
    with pytest.raises(NotApplicable, match="use fusion-penalty"):
        FusionAllPairs(n_clusters=2).fit([np.zeros((200_000, 2))])


def test_the_neighbour_graph_holds_no_square_array():
    views = hide(planted(n_samples=5000, dims=(3,))[0], "entry", 0.2)
    tracemalloc.start()
    FusionPenalty(n_clusters=3, n_rounds=2).fit(views)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 5000**2  # half of one float32 square


@pytest.mark.parametrize(
    "bad", [{"penalty": "l2"}, {"power": 1}, {"strength": 0}, {"n_clusters": 0}, {"n_neighbors": 0}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        FusionPenalty(**bad).validate()
