"""The invariants of DCCAE, AE²-Nets, DIVIDE and ProImp."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import cosine_similarity, cross_entropy, mse_loss, normalize
from torch.testing import assert_close

from formulas import SMALL, contrast, is_weighted_sum, size_penalty
from imcbench import hide
from imcbench_plugins.methods import ae2nets, divide
from imcbench_plugins.methods.dcca import DCCA, correlation
from imcbench_plugins.methods.dccae import DCCAE
from imcbench_plugins.methods.proimp import model as proimp
from imcbench_plugins.methods.proimp.estimator import ProImp
from planted import planted

VIEWS = hide(planted()[0], "view", 0.4)


def test_dccae_without_reconstruction_is_dcca():
    plain = DCCA(epochs=5, **SMALL).fit(VIEWS).embedding_
    weightless, weighty = (
        DCCAE(epochs=5, reconstruction_weight=weight, **SMALL).fit(VIEWS) for weight in (0, 1)
    )
    assert_allclose(abs(weightless.embedding_), abs(plain), atol=1e-3)
    assert abs(abs(weighty.embedding_) - abs(plain)).max() > 0.01
    assert weighty.history_[-1]["reconstruction"] < weightless.history_[-1]["reconstruction"]


def test_dccaes_loss_is_minus_the_correlation_plus_both_views_errors():
    model = DCCAE(epochs=1, learning_rate=1e-30, reconstruction_weight=0.3, **SMALL).fit(VIEWS)
    x, networks = model._scaled(VIEWS, "feature"), model.model_
    z = [networks[v](x[v]) for v in (0, 1)]
    errors = sum((networks[2 + v](z[v]) - x[v]).square().sum() / 120 for v in (0, 1))
    expected = 0.3 * errors - correlation(*z, 1e-4)
    assert model.history_[0]["total"] == pytest.approx(expected.item(), abs=1e-4)


def test_ae2nets_loss_has_each_views_two_errors_and_every_part_is_trained():
    settings = {"epochs": 1, "batch_size": 120, "degradation_weight": 0.3, "code_rate": 1e-30}
    still, moved = (
        ae2nets.AE2Nets(learning_rate=rate, **settings, **SMALL).fit(VIEWS) for rate in (1e-30, 0.1)
    )
    model, expected = still.model_, 0
    for v, x in enumerate(still._scaled(VIEWS, "feature")):
        code = model.encoders[v](x)
        expected += mse_loss(model.decoders[v](code), x) / 2
        expected += 0.3 * mse_loss(model.degraders[v](model.latent), code) / 2
    assert still.history_[0]["total"] == pytest.approx(expected.item(), rel=1e-5)
    pairs = zip(model.parameters(), moved.model_.parameters(), strict=True)
    assert all((before - after).abs().max() > 0.01 for before, after in pairs)


def test_ae2nets_code_step_is_adam_on_the_batchs_rows_alone():
    model = ae2nets.Model([6, 4], n_samples=10, hidden=5, latent=3)
    before, rows, codes = deepcopy(model), torch.tensor([1, 4, 7]), torch.rand(3, 10)
    latent = before.latent[rows].requires_grad_()
    adam = torch.optim.Adam([latent], 0.1)
    for _ in range(5):
        adam.zero_grad()
        (0.7 * 2 * mse_loss(before.degrade(latent), codes)).backward()
        adam.step()
    model.fit_latent(rows, codes, weight=0.7, steps=5, rate=0.1)
    before.latent[rows] = latent.detach()
    assert_close(model.state_dict(), before.state_dict())


def test_ae2nets_moves_every_code_in_an_epoch_and_lowers_its_loss():
    still, moved = (
        ae2nets.AE2Nets(epochs=1, batch_size=50, code_rate=rate, **SMALL).fit(VIEWS).embedding_
        for rate in (1e-30, 0.1)
    )
    assert (still != moved).any(axis=1).all()
    history = ae2nets.AE2Nets(epochs=10, batch_size=20, code_steps=5, **SMALL).fit(VIEWS).history_
    assert history[-1]["total"] < history[0]["total"]


@pytest.mark.parametrize("steps", [0, 3])
def test_divides_loss_is_the_papers_with_the_walks_written_out(steps):
    queries, keys = torch.randn(12, 3), normalize(torch.randn(12, 3))
    transitions = (-torch.cdist(keys, keys).square() / 0.1).softmax(dim=1)
    targets = (torch.eye(12) + transitions.matrix_power(steps)) / 2
    assert_close(targets.sum(dim=1), torch.ones(12))
    loss = divide.contrast(queries, keys, divide.walked(keys, steps), 0.5)
    assert_close(12 * loss, cross_entropy(normalize(queries) @ keys.T / 0.5, targets))


def test_divide_contrasts_within_each_view_and_across_both():
    model, x = divide.Model([6, 4], hidden=8, latent=4).eval(), [torch.randn(9, d) for d in (6, 4)]
    expected = 0
    for v in 0, 1:
        keys = normalize(model.targets[v](x[v]))
        for queries in (
            model.encoders[v](x[v]),
            model.decoders[1 - v](model.encoders[1 - v](x[1 - v])),
        ):
            expected += divide.contrast(queries, keys, divide.walked(keys, 2), 0.5) / 2
    assert_close(model.losses(x, 0.5, 2)["total"], expected)


def test_divides_walks_count_from_their_share_of_training():
    early, late = (divide.DIVIDE(epochs=4, walks_from=at, **SMALL).fit(VIEWS) for at in (0.5, 1))
    assert early.history_[:2] == late.history_[:2] and early.history_[2] != late.history_[2]


def test_divides_targets_get_no_gradient_and_follow_the_encoders():
    model = divide.Model([6, 4], hidden=8, latent=4)
    model.losses([torch.randn(12, 6), torch.randn(12, 4)], 0.5, 2)["total"].backward()
    assert all(p.grad is None for p in model.targets.parameters())
    assert all(p.grad.any() for p in model.encoders.parameters())
    torch.optim.SGD(model.encoders.parameters(), 10).step()
    pairs = zip(model.targets.parameters(), model.encoders.parameters(), strict=True)
    expected = [0.9 * old + 0.1 * new for old, new in pairs]
    model.follow(0.9)
    assert_close(list(model.targets.parameters()), expected)


def test_proimps_attention_loss_is_least_when_balanced_and_sharp():
    attention = proimp.Attention(3, 8)(torch.randn(12, 8))
    assert_close(attention.sum(dim=1), torch.ones(12))
    assert proimp.attention_loss(attention) > 0
    assert proimp.attention_loss(torch.eye(3)) == pytest.approx(0, abs=1e-6)
    assert proimp.attention_loss(torch.eye(3)[[0, 0]]) == pytest.approx(np.log(3))


def test_proimps_loss_has_its_three_terms():
    model, x = proimp.Model([6, 4], 3, hidden=8, size=5).eval(), [torch.randn(9, d) for d in (6, 4)]
    h = [model.features(x[v], v) for v in (0, 1)]
    a = [model.attentions[v](h[v]) for v in (0, 1)]
    expected = contrast(*(model.sample_head(model.represent(h[v], a[v], v)) for v in (0, 1)), 0.5)
    expected += sum(size_penalty(each) - 0.02 * (each * each.log()).sum() / 9 for each in a) / 2
    assert_close(model.losses(x, None)["total"], expected)
    partners = torch.tensor([2, 0, 1])
    first, second = (model.attentions[v].describe_prototypes(h[v], a[v]) for v in (0, 1))
    u = model.prototype_head(torch.cat([second, first[partners]]))
    for i in range(6):
        cosines = cosine_similarity(u[i], u)
        cosines[(i + 3) % 6] = 0.75 - (cosines[(i + 3) % 6] - 0.75).abs()
        scores = (cosines / 2).exp()
        expected -= (scores[(i + 3) % 6] / (scores.sum() - scores[i])).log() / 6
    assert_close(model.losses(x, partners)["total"], expected)
    last = ProImp(epochs=3, latent_size=8, **SMALL).fit(VIEWS).history_[-1]
    assert is_weighted_sum(last, samples=1, attention=1, prototypes=1)


def test_proimp_matches_prototypes_that_the_same_samples_attend_to():
    first = torch.eye(3).repeat(4, 1)
    assert proimp.match(first, first[:, [2, 0, 1]]).tolist() == [2, 0, 1]


def test_proimps_codes_have_unit_halves_whatever_the_prototypes_order():
    model = ProImp(epochs=6, latent_size=8, **SMALL).fit(VIEWS)
    assert sorted(model.partners_.tolist()) == [0, 1, 2]
    assert_allclose(np.linalg.norm(model.embedding_.reshape(-1, 2, 8), axis=2), 1, atol=1e-6)
    order, prototypes = torch.tensor([1, 2, 0]), model.model_.attentions[0].prototypes
    prototypes.data = prototypes.data[order]
    model.partners_ = order.argsort()[model.partners_]
    assert_allclose(model._read_out(VIEWS)[0], model.embedding_, atol=1e-5)


def test_a_fit_on_the_cpu_leaves_the_callers_generators_alone(monkeypatch):
    gpu_seeds, before = [], torch.get_rng_state()
    for name in "manual_seed", "manual_seed_all":
        monkeypatch.setattr(torch.cuda, name, gpu_seeds.append)
    DCCA(epochs=1, device="cpu", **SMALL).fit(VIEWS)
    assert gpu_seeds == [] and torch.equal(torch.get_rng_state(), before)
