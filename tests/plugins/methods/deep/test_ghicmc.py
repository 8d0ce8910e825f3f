from itertools import combinations

import numpy as np
import pytest
import torch
from torch.nn.functional import mse_loss
from torch.testing import assert_close

from formulas import SMALL, closest, contrast, incomplete, is_weighted_sum, unit_graph
from imcbench_plugins.methods.ghicmc import GHICMC

VIEWS, PRESENT, _ = incomplete()
SETTINGS = {"epochs": 3, "latent_size": 5, "n_neighbours": 3, "learning_rate": 0.05, **SMALL}


def student(points):
    kernel = (1 / (1 + (points[:, None] - points).square().sum(dim=2))) * (
        1 - torch.eye(len(points))
    )
    return (kernel / kernel.sum()).clamp_min(1e-12)


@pytest.mark.parametrize("drawn", [torch.arange(24), torch.arange(3, 12)])
def test_the_losses_are_those_of_dense_graphs(drawn):
    fitted = GHICMC(**SETTINGS).fit(VIEWS)
    model, codes, overall, reconstruction = fitted.model_, [], 0, 0
    for v, x in enumerate(fitted._scaled(VIEWS, "feature")):
        places = torch.eye(24)[PRESENT[:, v]]
        links, h = unit_graph(closest(places @ x, 3)), places @ x
        for layer in model.encoders[v]:
            h = layer(links @ h)
        reconstruction += mse_loss(model.decoders[v](h), places @ x)
        overall += model.mixing.softmax(dim=0)[v] * places.T @ links @ places
        codes.append(places.T @ h)
    guides = [sum(codes) / torch.tensor(PRESENT).sum(dim=1, keepdim=True)]
    for layer in model.global_branch:
        guides.append(layer(overall @ guides[-1]))
    for v in range(3):
        for (own, norm, _), other, g in zip(
            model.branches[v], model.transfers[v], guides, strict=True
        ):
            joined = overall @ (codes[v] @ own.weight.T + g @ other.weight.T) / 2
            codes[v] = norm(joined + (0 if own.bias is None else own.bias)).relu()
    y, aim = [model.head(t).softmax(dim=1) for t in codes], student(guides[0][drawn]).detach()
    expected = {
        "reconstruction": reconstruction,
        "structure": sum((aim * (aim / student(t[drawn])).log()).sum() / 24 for t in codes),
        "clusters": sum(contrast(a.T, b.T, 0.5) for a, b in combinations(y, 2))
        + sum(p * p.log() for each in y for p in each.mean(dim=0)),
    }
    losses = model.losses(drawn)
    assert_close(losses, expected, atol=1e-5, rtol=1e-4)
    wanted = [model.mixing, model.encoders[0][0][0].weight]
    gradients = (torch.autograd.grad(sum(each.values()), wanted) for each in (losses, expected))
    assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_the_terms_have_their_weights_and_the_views_shares_are_learnt():
    model = GHICMC(**SETTINGS).fit(VIEWS)
    assert is_weighted_sum(model.history_[-1], reconstruction=1, structure=10, clusters=10)
    assert model.view_weights_.sum() == pytest.approx(1) and np.ptp(model.view_weights_) > 0.01
