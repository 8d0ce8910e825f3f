from copy import deepcopy
from itertools import combinations

import numpy as np
import torch
from torch import nn
from torch.func import functional_call
from torch.nn.functional import cosine_similarity, normalize
from torch.testing import assert_close

from formulas import SMALL, incomplete, size_penalty
from imcbench_plugins.methods.dsimvc import model as dsimvc
from imcbench_plugins.methods.dsimvc.estimator import DSIMVC
from imcbench_plugins.methods.dsimvc.imputation import impute

DIMS = [6, 4, 5]


def written_out(features, memberships, weights=None):
    """L, or L_w if there are weights."""
    total, (_, size, n_clusters) = 0, memberships.shape
    for u, v in combinations(range(3), 2):
        dots = features[u] @ features[v].T
        others = (dots.square() * (1 - torch.eye(size))).sum(dim=1)
        c = -2 / size * dots.diagonal() + others / (size * (size - 1))
        total += c.sum() if weights is None else weights @ c / weights.sum()
        for own, other in (memberships[u], memberships[v]), (memberships[v], memberships[u]):
            total += size_penalty(own)
            for k, a in enumerate(own.T):
                partner = cosine_similarity(a, other[:, k], dim=0).exp()
                rivals = [cosine_similarity(a, own[:, r], dim=0).exp() for r in range(n_clusters)]
                share = partner / (partner + sum(rivals) - rivals[k])
                total -= share.log() / (2 * n_clusters)
    return total


def test_the_loss_is_the_specified_sum():
    features, memberships = torch.randn(3, 7, 4), torch.randn(3, 7, 3).mul(3).softmax(dim=2)
    total = dsimvc.complete_losses(features, memberships)["total"]
    assert_close(total, written_out(features, memberships))


def test_long_features_are_shortened_and_short_ones_kept():
    network = dsimvc.Network(DIMS, 3, 8, 16, unit_rows=False)
    batch = [torch.randn(6, dim) * torch.logspace(0, 5, 6)[:, None] for dim in DIMS]
    raw = network.feature_head(network.encoders[0](batch[0])).norm(dim=1)
    assert raw.min() < 3**0.5 < raw.max()
    assert_close(network(batch)[0][0].norm(dim=1), raw.clamp_max(3**0.5))


def test_a_safe_step_is_the_bi_level_step_written_out(monkeypatch):
    monkeypatch.setattr(dsimvc, "LOOK_AHEAD_RATE", 0.05)  # so that the look-ahead shows in float32
    network = dsimvc.Network(DIMS, 3, 8, 8, unit_rows=False)
    for parameter in network.parameters():
        parameter.data *= 2
    weight_net = nn.Sequential(nn.Linear(3, 1), nn.Sigmoid())
    complete, imputed = ([torch.randn(size, dim) for dim in DIMS] for size in (7, 5))
    plain, plain_weights = deepcopy(network), deepcopy(weight_net)
    theta = dict(plain.named_parameters())

    def gradient(constant_weights):
        features, memberships = plain(imputed)
        weights = plain_weights(memberships.mean(dim=0))[:, 0]
        weights = weights.detach() if constant_weights else weights
        loss = written_out(*plain(complete)) + written_out(features, memberships, weights)
        return torch.autograd.grad(loss, list(theta.values()), create_graph=True)

    ahead = {n: p - 0.05 * g for (n, p), g in zip(theta.items(), gradient(False), strict=True)}
    written_out(*functional_call(plain, ahead, (complete,))).backward()
    torch.optim.SGD(plain_weights.parameters(), 1000).step()

    before = deepcopy(weight_net)
    dsimvc.safe_step(
        network, weight_net, torch.optim.SGD(weight_net.parameters(), 1000), complete, imputed
    )
    assert (weight_net[0].weight - before[0].weight).abs().max() > 0.01
    assert_close(weight_net.state_dict(), plain_weights.state_dict(), atol=1e-3, rtol=1e-3)
    assert_close([p.grad for p in network.parameters()], list(gradient(True)), atol=1e-4, rtol=1e-3)
    assert_close(network.state_dict(), plain.state_dict())


def test_a_missing_row_is_the_mean_of_its_donors():
    _, present, x = incomplete(n_samples=60)
    network = dsimvc.Network(DIMS, 3, 32, 64, unit_rows=True)
    for parameter in network.parameters():
        parameter.data *= 3
    filled, counts = impute(x, present, network), set()
    features = [normalize(network.feature_head(network.encoders[v](x[v]))) for v in range(3)]

    def ranked(i, u, allowed):
        return [
            j for j in (-features[u] @ features[u][i]).argsort().tolist() if allowed[j] and j != i
        ]

    for i, v in np.argwhere(~present):
        first, *later = np.flatnonzero(present[i])
        donors = ranked(i, first, present[:, first] & present[:, v])[:3]
        donors += [j for u in later if present[j := ranked(i, u, present[:, u])[0], v]]
        counts.add(len(donors))
        assert_close(filled[v][i], x[v][donors].mean(dim=0))
    assert counts == {3, 4}


def test_the_last_phase_keeps_its_steps_and_complete_data_needs_no_auxiliary_network():
    settings = {"epochs": 8, "max_steps": 8, "latent_size": 8, **SMALL}
    gaps, whole = (DSIMVC(**settings).fit(incomplete(rate=rate)[0]) for rate in (0.5, 0))
    epochs = {name: len(history) for name, history in gaps.phases_.items()}
    assert epochs == {"pretraining": 2, "auxiliary_pretraining": 4, "auxiliary": 2, "training": 8}
    assert list(whole.phases_) == ["pretraining", "training"]
    assert "imputed" in gaps.history_[0] and "imputed" not in whole.history_[0]
