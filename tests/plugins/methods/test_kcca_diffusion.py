import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from imcbench import InputError, NotApplicable, hide, load
from imcbench_plugins.datasets.unrelated_view import KINDS
from imcbench_plugins.methods.kcca_diffusion import KCCADiffusion
from imcbench_plugins.methods.kcca_diffusion.agreement import agreement
from imcbench_plugins.methods.kcca_diffusion.correlation import KernelFeatures
from imcbench_plugins.methods.kcca_diffusion.counting import (
    ENTROPY_POWER,
    MIN_SUPPORT,
    Support,
    distinctness,
)
from imcbench_plugins.methods.kcca_diffusion.partition import merge, slowest
from imcbench_plugins.methods.kcca_diffusion.reduction import above_noise
from imcbench_plugins.metrics.scores import accuracy
from planted import planted


def fit(views, n_clusters=3, **params):
    return KCCADiffusion(n_clusters=n_clusters, random_state=0, **params).fit(views)


@pytest.mark.parametrize(
    ("dims", "masking", "rate"),
    [((8, 8), "view", 0.7), ((8, 8), "entry", 0.4), ((16,), "entry", 0.3), ((8, 8, 8), "view", 1)],
)
def test_planted_clusters_survive_each_kind_of_gap(dims, masking, rate):
    views, labels = planted(n_samples=300, dims=dims, separation=8)
    assert accuracy(labels, fit(hide(views, masking, rate)).labels_) > 0.97


def test_views_that_never_meet_are_declined():
    with pytest.raises(NotApplicable, match="view 1 together with view 2"):
        fit(hide(planted()[0], "view", 1))


def test_rings_are_told_apart():
    rings = [
        make_circles(400, shuffle=False, noise=0.05, factor=0.4, random_state=s) for s in (0, 1)
    ]
    turned = np.r_[np.random.default_rng(0).permutation(200), np.arange(200, 400)]
    views = hide([rings[0][0], rings[1][0][turned]], "view", 0.3)
    assert accuracy(rings[0][1], fit(views, 2).labels_) > 0.97


def test_what_the_views_share_wins_over_what_one_has_alone():
    views, labels = planted(n_samples=300, dims=(5, 5))
    private = 10 * np.random.default_rng(1).integers(2, size=(2, 300, 1))
    views = [np.c_[view, own] for view, own in zip(views, private, strict=True)]
    assert accuracy(labels, fit(hide(views, "view", 0.3)).labels_) > 0.95


def test_units_do_not_matter():
    views = hide(planted(separation=3)[0], "view", 0.5)
    rescaled = [views[0] * np.logspace(-3, 6, 6), views[1]]
    assert accuracy(fit(views).labels_, fit(rescaled).labels_) == 1


def test_new_samples_with_missing_views_join_their_clusters():
    views, labels = planted(n_samples=400, separation=8)
    views = hide(views, "view", 0.6)
    model, new = fit([view[:300] for view in views]), [view[300:] for view in views]
    assert accuracy(labels, np.r_[model.labels_, model.predict(new)]) > 0.98
    nearest = (model.transform(new) @ model.embedding_.T).argmax(axis=1)
    assert np.mean(labels[nearest] == labels[300:]) > 0.97
    assert model.predict([view[:1] for view in new]) == model.predict(new)[:1]
    with pytest.raises(InputError, match="fitted on"):
        model.predict([*new, new[0]])


@pytest.mark.parametrize("n_clusters", [2, 4, 7])
def test_it_counts_the_clusters(n_clusters):
    views, labels = planted(n_samples=350, dims=(10, 10), n_clusters=n_clusters, separation=8)
    model = fit(hide(views, "view", 0.5), None)
    assert model.n_clusters_ == n_clusters and accuracy(labels, model.labels_) > 0.97
    evidence = model.n_clusters_evidence_
    assert max(evidence, key=evidence.get) == n_clusters and min(evidence) == 2


def test_one_large_cluster_is_not_counted_as_its_clumps():
    views, _ = planted(n_samples=2000, dims=(3, 3), n_clusters=2)
    assert fit(hide(views, "view", 0.5), None).n_clusters_ == 2
    assert fit(load("wine").views, None).n_clusters_ == 3


def test_kernel_features_are_uncorrelated_with_variance_below_one():
    points = planted()[0][0]
    features = KernelFeatures(points, points[:30], ridge=1e-3)(points)
    covariance = features.T @ features / len(points)
    np.testing.assert_allclose(covariance, np.diag(np.diag(covariance)), atol=1e-8)
    assert covariance.max() == pytest.approx(1 / 1.001)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dims", [(20, 20), (40,)])
def test_an_unrelated_view_gets_no_weight(kind, dims):
    views, labels = planted(n_samples=150, dims=dims, separation=8)
    model = fit([*views, KINDS[kind](150, np.random.RandomState(0))])
    assert model.view_weights_.tolist() == [1] * len(dims) + [0]
    assert accuracy(labels, model.labels_) > 0.97


def test_a_category_that_matters_keeps_its_weight():
    [view], labels = planted(n_samples=150, dims=(6,), separation=3)
    model = fit([view, np.eye(3)[labels]])
    assert model.view_weights_.tolist() == [1, 1] and accuracy(labels, model.labels_) == 1


def test_a_row_of_defaults_counts_as_missing():
    views, labels = planted(dims=(20, 20), separation=8)
    views[1][:40] = 9
    model = fit(views)
    assert accuracy(labels, model.labels_) == accuracy(labels, model.predict(views)) == 1
    gapped = [views[0], np.where(views[1] == 9, np.nan, views[1])]
    kept = fit(views, weigh_views=False)
    np.testing.assert_allclose(model.transform(views), model.transform(gapped), atol=1e-5)
    assert not np.allclose(kept.transform(views), kept.transform(gapped), atol=0.01)


def test_a_sample_with_only_an_ignored_view_joins_the_largest_cluster():
    [view], labels = planted(n_samples=300, dims=(40,), separation=8)
    view, labels = (a[(labels == 0) | (np.arange(300) < 120)] for a in (view, labels))
    view[:3] = np.nan
    views = [view, np.random.default_rng(0).normal(size=(len(view), 1))]
    model = fit(views)
    assert model.view_weights_.tolist() == [1, 0]
    assert set(model.labels_[:3]) == set(model.predict(views)[:3]) == {model.labels_[3]}
    np.testing.assert_allclose(np.linalg.norm(model.embedding_, axis=1), 1, rtol=1e-4)


def test_agreement_is_the_overlap_beyond_chance_and_ties_add_none():
    rng = np.random.RandomState(0)
    points = rng.normal(size=(121, 3))
    assert agreement(points, points, rng) == pytest.approx(120 / 30 - 1, abs=0.05)
    assert agreement(np.ones((121, 1)), np.ones((121, 1)), rng) == 0


def test_few_informative_columns_among_many_are_found():
    rng, labels = np.random.default_rng(0), np.arange(200) % 4
    views = [rng.normal(size=(200, 4000)) for _ in range(2)]
    for view in views:
        view[:, :150] += 0.8 * rng.normal(size=(4, 150))[labels]
    assert accuracy(labels, fit(hide(views, "view", 0.3), 4).labels_) > 0.95


def test_pieces_of_a_large_cluster_are_merged_before_small_clusters():
    classes = np.repeat([0, 1, 2], [60, 10, 10])
    links = (classes[:, None] == classes) + 0.01
    walk = csr_array(links / links.sum(axis=1, keepdims=True))
    assert merge(np.arange(80) // 10, walk, 3).tolist() == classes.tolist()


def test_beyond_max_samples_the_rest_are_predicted_and_rare_pairs_are_kept():
    views, labels = planted(n_samples=3000, dims=(8, 8), separation=8)
    model = fit(hide(views, "view", 0.99), max_samples=300)
    assert len(model.embedding_) == 3000 and accuracy(labels, model.labels_) > 0.97


def test_the_slowest_directions_of_a_walk_are_its_blocks():
    classes = np.repeat([0, 1, 2], [60, 10, 10])
    links = (classes[:, None] == classes) + 0.001
    walk = csr_array(links / links.sum(axis=1, keepdims=True))
    points = slowest(np.random.default_rng(0).normal(size=(80, 12)), walk, 3)
    np.testing.assert_allclose(points @ points.T, classes[:, None] == classes, atol=0.01)


@pytest.mark.parametrize("shape", [(100, 40), (60, 2000)])
@pytest.mark.parametrize("rank", [0, 3])
def test_the_components_above_noise_are_the_planted_ones(shape, rank):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(shape[0], rank)) @ rng.normal(size=(rank, shape[1]))
    table += rng.normal(size=shape)
    table -= table.mean(axis=0)
    found = above_noise(table, np.linalg.svd(table, compute_uv=False)[:20])
    assert found in (rank, rank + 1)  # the largest of the noise lies at the limit, give or take


def test_a_small_cohort_with_a_moderate_signal_is_clustered_in_any_order():
    views, labels = planted(n_samples=90, dims=(60, 30), separation=3)
    found = fit(views).labels_
    assert adjusted_rand_score(labels, found) > 0.85
    assert adjusted_rand_score(found[::-1], fit([view[::-1] for view in views]).labels_) > 0.9


def test_a_weak_view_that_agrees_with_a_clear_one_does_not_take_over():
    [view], labels = planted(n_samples=90, dims=(60,), separation=4.5)
    feature = labels[:, None] + np.random.default_rng(1).normal(size=(90, 1))
    model = fit([feature, view])
    assert model.view_weights_[0] < 0.5 and model.view_weights_[1] == 1
    assert accuracy(labels, model.labels_) > 0.95


def test_wild_samples_and_values_do_not_decide_the_others():
    [view], labels = planted(n_samples=60, dims=(40,))
    rng = np.random.default_rng(1)
    view[:2] = 1000 * rng.normal(size=(2, 40))
    view[rng.random(view.shape) < 0.005] = 1e6
    assert accuracy(labels[2:], fit([view]).labels_[2:]) > 0.95


def shuffle_half(view):
    rows = np.random.default_rng(0).permutation(len(view))[::2]
    view[np.sort(rows)] = view[rows]


@pytest.mark.parametrize(("dims", "shuffled"), [((20, 20), 1), ((20, 20, 20), 0)])
def test_wrong_pairs_follow_the_other_views_or_else_the_first(dims, shuffled):
    views, labels = planted(n_samples=400, dims=dims, n_clusters=4, separation=7)
    shuffle_half(views[shuffled])
    model = fit([view[:300] for view in views], 4)
    new = model.predict([view[300:] for view in views])
    assert accuracy(labels, np.r_[model.labels_, new]) > 0.99


def test_right_pairs_are_all_kept_and_wrong_ones_cost_without_the_check():
    views, labels = planted(n_samples=300, dims=(20, 20), n_clusters=4, separation=3)
    assert fit(views, 4)._pairs.trusted.all()
    views, _ = planted(n_samples=300, dims=(20, 20), n_clusters=4, separation=7)
    shuffle_half(views[1])
    assert accuracy(labels, fit(views, 4, check_pairs=False).labels_) < 0.9


def test_the_count_does_not_stop_at_the_top_split():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [45, 27, 18])
    centres = np.array([[0, 0], [16, 0], [16, 5]])[labels]
    turns = [np.linalg.qr(rng.normal(size=(40, 2)))[0].T for _ in range(2)]
    model = fit([centres @ turn + rng.normal(size=(90, 40)) for turn in turns], None)
    assert model.n_clusters_ == 3 and accuracy(labels, model.labels_) > 0.97


def test_an_estimated_count_gives_the_clusters_of_that_count():
    views, _ = planted(n_samples=120, dims=(40, 40), n_clusters=6, separation=4)
    estimated = fit(views, None)
    given = fit(views, estimated.n_clusters_)
    assert estimated.n_clusters_ > 2
    np.testing.assert_array_equal(estimated.embedding_, given.embedding_)


@pytest.mark.parametrize("count", [2, 5])
def test_clusters_that_no_link_leaves_score_by_their_entropy(count):
    labels = np.arange(40) % count
    links = labels[:, None] == labels
    neighbours = (np.arange(40)[:, None] + count) % 40
    found = distinctness(labels, neighbours, csr_array(links / links.sum(axis=1)))
    assert found == pytest.approx(np.log(count) ** ENTROPY_POWER)
    blind = csr_array(np.full((40, 40), 1 / 40))
    assert distinctness(labels, neighbours, blind) == pytest.approx(0, abs=1e-6)


def test_clusters_that_one_view_alone_shows_have_little_support():
    shared, own = np.arange(80) % 2, np.arange(80) // 40
    noise = np.random.default_rng(0).normal(size=(80, 2))
    other = np.c_[100 * shared, np.arange(80) % 40]  # it mixes the two values of `own` evenly
    support = Support([100 * np.c_[shared, own] + noise, other], np.ones((80, 2)))
    assert support(shared) == pytest.approx(1)
    assert support(own) == pytest.approx(MIN_SUPPORT**0.5)


def test_as_many_clusters_as_samples_are_made():
    views, _ = planted(n_samples=9, dims=(6, 6))
    assert len(set(fit(views, 9).labels_)) == 9
