import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import cosine_similarity, normalize
from torch.testing import assert_close

from formulas import SMALL
from imcbench_plugins.methods import corregen, divide
from planted import planted


def sinkhorn(cost, rows, columns):
    """In logarithms, as published."""
    logs, right = -cost.detach().double() / 0.03, 0
    for _ in range(50):
        left = rows.log() - (logs + right).logsumexp(dim=1)
        right = columns.log() - (logs + left[:, None]).logsumexp(dim=0)
    return (logs + left[:, None] + right).exp().float()


@pytest.mark.parametrize("warming_up", [True, False])
def test_the_loss_is_the_published_one(warming_up):
    model, x = divide.Model([6, 4], 16, 5).eval(), [torch.randn(9, d) for d in (6, 4)]
    masses, spare, expected = normalize(1 + torch.rand(2, 9), p=1), torch.tensor([0.2]), 0
    k = [model.targets[v](x[v]) for v in (0, 1)]
    for v, w in (0, 1), (1, 0):
        z, mass = model.encoders[v](x[v]), masses[v]
        within = cosine_similarity(z[:, None], k[v], dim=2)
        across = cosine_similarity(model.decoders[v](z)[:, None], k[w], dim=2)
        cost = torch.block_diag(1 - across, 201 * (1 - across).max().view(1, 1))
        plan = sinkhorn(cost, torch.cat([mass, spare]), torch.cat([masses[w], spare]))[:9, :9]
        a = (torch.eye(9) + sinkhorn(1 - within, mass, mass) / mass[:, None]) / 2
        for cosines, aims in (within, a), (across, plan / (0.8 * mass[:, None])):
            joint = (cosines / 0.5).exp() / (cosines / 0.5).exp().sum()
            expected -= ((torch.eye(9) if warming_up else aims) * (9 * joint).log()).sum() / 81 / 2
    total = corregen.terms(model, x, None if warming_up else masses, 0.5, 0.2)["total"]
    assert_close(total, expected)


def test_transport_finds_shuffled_partners_and_leaves_out_a_row_without_one():
    order, even = torch.tensor([2, 0, 1, 4, 3]), torch.full([5], 0.2)
    cost = 1 - torch.eye(5)[order]
    cost[4] = 2
    expected = 0.2 * torch.eye(5)[order]
    expected[4] = 0
    assert_close(corregen.partial_transport(cost, even, even, 0.2), expected, atol=0.01, rtol=0)


def test_a_points_mass_falls_with_its_distance_and_rises_with_its_clusters_size():
    points = np.array([-1, 0, 1] * 2 + [99, 100, 101], float)[:, None]
    distances = np.tile([1, 0, 1], 3) / np.sqrt(2 / 3 + 1e-3)
    expected = np.repeat([2 / 3, 1 / 3], [6, 3]) * (10 ** np.exp(-0.1 * distances) - 1) / 9
    assert_allclose(corregen.typicality(points, 2, 0), expected, rtol=1e-6)


def test_transport_and_the_masses_count_from_their_shares_of_training(monkeypatch):
    seen, terms = [], corregen.terms
    monkeypatch.setattr(corregen, "terms", lambda *a: seen.append(a[2]) or terms(*a))
    corregen.CorreGen(epochs=8, warmup=0.25, **SMALL).fit(planted(30)[0])
    assert [masses is None for masses in seen] == [True] * 2 + [False] * 6
    assert [bool(masses.std() > 1e-6) for masses in seen[2:]] == [False] * 4 + [True] * 2


def test_given_the_networks_the_second_views_order_changes_nothing():
    first, second = planted()[0]
    model = corregen.CorreGen(epochs=3, **SMALL).fit([first, second])
    assert_allclose(model._read_out([first, second[::-1]])[0], model.embedding_, atol=1e-5)
