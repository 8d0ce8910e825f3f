import numpy as np
import pytest
from sklearn.datasets import make_circles

from imcbench import InputError, NotApplicable, hide, load
from imcbench_plugins.methods.kcca_diffusion import KCCADiffusion
from imcbench_plugins.methods.kcca_diffusion.correlation import KernelFeatures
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
