from itertools import combinations

import numpy as np
import pytest
import torch
from torch.nn.functional import mse_loss, normalize, selu
from torch.testing import assert_close

from formulas import SMALL, closest, incomplete, is_weighted_sum, unit_graph
from imcbench_plugins.methods import freecsl
from imcbench_plugins.methods.shared.batches import Batch


def sinkhorn(scores):
    shares = (scores.detach().double() / 0.05).exp()
    for _ in range(3):
        shares = shares / shares.sum(dim=0)
        shares = shares / shares.sum(dim=1, keepdim=True)
    return shares.float()


def test_the_losses_and_their_gradients_are_the_specified_sums():
    _, present, x = incomplete(n_samples=40)
    present[present[:, 1], 2] = False  # the last pair has no sample
    model, batch = freecsl.Model([6, 4, 5], 3, hidden=8, latent=4), Batch(x, present)
    model.prototypes.data = normalize(torch.randn(2, 3, 4), dim=2)
    h = [model.norms[v](model.encoders[v](x[v][present[:, v]])) for v in range(3)]
    z = [normalize(model.projection(codes)) for codes in h]
    expected = {"swapped": 0, "modularity": 0, "agreement": 0}
    for u, v in list(combinations(range(3), 2))[:2]:
        both = present[:, u] & present[:, v]
        scores = [z[w][both[present[:, w]]] @ model.prototypes[0].T for w in (u, v)]
        for target, predicted in scores, scores[::-1]:
            expected["swapped"] -= (sinkhorn(target) * (predicted / 0.2).log_softmax(1)).mean() / 2
    for v, net in enumerate(model.graph_nets):
        edges = (unit_graph(closest(x[v][present[:, v]], 3)) > 0).float().fill_diagonal_(0)
        degrees, rows = edges.sum(dim=1), h[v]
        for layer in net.first, net.second:
            rows = layer.weights(selu(rows).relu() if layer is net.second else rows)
            rows = rows * layer.skip + edges / degrees[:, None] @ rows + layer.bias
        s, twice = model.head(rows).softmax(dim=1), 2 * degrees.sum()
        expected["modularity"] -= (
            (s.T @ edges @ s).trace() - (s.T @ degrees).norm() ** 2 / twice
        ) / twice
        t = normalize(1 / (1 + (z[v][:, None] - model.prototypes[1]).square().sum(dim=2)), p=1)
        expected["agreement"] += (t * (t / s).log()).sum() / len(t)
    losses = model.losses(batch, h, 0.2, 0.05)
    assert_close(losses, expected, atol=1e-5, rtol=1e-4)
    wanted = [model.prototypes, model.head.weight, *h]
    gradients = (torch.autograd.grad(sum(each.values()), wanted) for each in (losses, expected))
    assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_uniform_communities_have_the_stated_modularity():
    edges = freecsl.neighbour_edges(torch.randn(20, 3))
    assert freecsl.modularity_loss(edges, torch.full((20, 4), 1 / 4)) == pytest.approx(-1 / 16)


def test_an_epoch_starts_from_the_consensus_and_weighs_its_terms():
    views, present, _ = incomplete(n_samples=60)
    rates = {"learning_rate": 1e-30, "pretraining_rate": 0.01}
    fitted = freecsl.FreeCSL(epochs=1, latent_size=4, **rates, **SMALL).fit(views)
    model, losses = fitted.model_, fitted.history_[0]
    centres = np.array([fitted.embedding_[fitted.labels_ == k].mean(axis=0) for k in range(3)])
    distances = torch.cdist(model.prototypes, normalize(torch.tensor(centres)).expand(2, 3, 4))
    assert distances.amin(dim=1).max() < 1e-3
    assert is_weighted_sum(losses, reconstruction=1, swapped=1, modularity=1, agreement=0.2)
    x = [rows[present[:, v]] for v, rows in enumerate(fitted._scaled(views, "feature"))]
    decoded = [model.decoders[v](model.norms[v](model.encoders[v](x[v]))) for v in range(3)]
    assert losses["reconstruction"] == pytest.approx(sum(map(mse_loss, decoded, x)).item(), 1e-4)
