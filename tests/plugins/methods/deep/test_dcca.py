import numpy as np
import pytest
import torch
from scipy.linalg import subspace_angles

from imcbench_plugins.methods.dcca import DCCA, canonical_variates, correlation
from imcbench_plugins.metrics.scores import accuracy
from planted import planted


def test_the_objective_sums_the_cosines_of_the_principal_angles():
    (first, second), _ = planted(dims=(4, 4))
    cosines = np.cos(subspace_angles(first - first.mean(0), second - second.mean(0)))
    outputs = torch.tensor(first), torch.tensor(second)
    assert correlation(*outputs, 0).item() == pytest.approx(cosines.sum())
    left, right = canonical_variates(*outputs, 0)
    np.testing.assert_allclose(left.T @ right / 119, np.diag(np.sort(cosines)[::-1]), atol=1e-9)


def test_it_finds_the_clusters_that_the_views_share_beneath_louder_noise():
    views, labels = planted(n_samples=300, separation=8)
    noise = np.random.default_rng(1).normal(size=(2, 300, 5))
    views = [np.c_[view, 100 * own] for view, own in zip(views, noise, strict=True)]
    model = DCCA(n_clusters=3, random_state=0, hidden_size=32, latent_size=2, precision="float32")
    assert accuracy(labels, model.fit_predict(views)) > 0.95
    assert model.history_[-1]["total"] < min(-1.8, model.history_[0]["total"])
