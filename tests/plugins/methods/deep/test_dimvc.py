import numpy as np
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import mse_loss
from torch.testing import assert_close

from formulas import SMALL, incomplete, is_weighted_sum
from imcbench_plugins.methods import dimvc

VIEWS, PRESENT, _ = incomplete(n_samples=60)


def student(codes, centres):
    kernel = 1 / (1 + (codes[:, None] - centres).square().sum(dim=2))
    return kernel / kernel.sum(dim=1, keepdim=True)


def test_the_losses_are_each_views_error_and_cross_entropy():
    model, x = dimvc.Model([6, 4], 3, hidden=8, latent=2), [torch.rand(9, d) for d in (6, 4)]
    model.centres.data, targets = torch.randn(2, 3, 2), torch.randn(9, 3).softmax(dim=1)
    z = [model.encoders[v](x[v]) for v in (0, 1)]
    logs = sum(student(z[v], model.centres[v]).log() for v in (0, 1))
    expected = {
        "reconstruction": sum(mse_loss(model.decoders[v](z[v]), x[v]) for v in (0, 1)),
        "clustering": -(targets * logs).sum(dim=1).mean(),
    }
    assert_close(model.losses(x, targets), expected)


def test_the_targets_are_the_squared_shares_of_the_weighted_joined_codes():
    estimator = dimvc.DIMVC(n_clusters=2, random_state=0)
    estimator.device_, estimator.model_ = "cpu", dimvc.Model([1, 1], 2, hidden=1, latent=1)
    estimator.model_.encoders = torch.nn.ModuleList([torch.nn.Identity()] * 2)
    estimator.model_.centres.data[0, 0] = 5  # only the first view's centres differ
    column = torch.tensor([[0.0], [0], [7], [7]])
    # With weights of 2 and 1, the two clusters' squared distance is 5. Shares are 1 to 1 / 6.
    assert_close(estimator._targets([column, column]).amax(dim=1), torch.full([4], 36 / 37))


def test_new_targets_are_put_in_the_order_of_the_old():
    old = torch.eye(3).repeat(2, 1)
    new = old[:, [2, 0, 1]]
    assert_close(new[:, dimvc.matching(new.argmax(dim=1).numpy(), old)], old)


def test_the_targets_are_renewed_and_the_label_is_the_mean_over_observed_views(monkeypatch):
    calls, targets = [], dimvc.DIMVC._targets
    monkeypatch.setattr(dimvc.DIMVC, "_targets", lambda *a: calls.append(0) or targets(*a))
    settings = {"pretraining_epochs": 2, "epochs": 6, "n_targets": 3, "clustering_weight": 0.3}
    fitted = dimvc.DIMVC(**settings, allow_empty=True, **SMALL).fit(VIEWS)
    assert len(calls) == 3 and is_weighted_sum(fitted.history_[0], reconstruction=1, clustering=0.3)
    parts = zip(fitted.model_.encoders, fitted._scaled(VIEWS, "feature"), strict=True)
    q = [student(f(x), fitted.model_.centres[v]).detach() for v, (f, x) in enumerate(parts)]
    expected = np.einsum("nv,vnk->nk", PRESENT / PRESENT.sum(axis=1, keepdims=True), np.array(q))
    assert_allclose(fitted.embedding_, expected, atol=1e-5)
    assert fitted.labels_.tolist() == fitted.embedding_.argmax(axis=1).tolist()
