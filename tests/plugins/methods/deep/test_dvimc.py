import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import logsigmoid, softplus
from torch.testing import assert_close

from formulas import SMALL, incomplete, is_weighted_sum
from imcbench import InputError
from imcbench_plugins.methods import dvimc
from imcbench_plugins.methods.shared.batches import Batch
from imcbench_plugins.metrics.scores import accuracy
from planted import planted


@pytest.mark.parametrize("likelihood", ["gaussian", "bernoulli"])
def test_the_losses_and_their_gradients_are_those_of_each_sample_written_out(likelihood):
    _, present, x = incomplete()
    x, model = [rows.sigmoid() for rows in x], dvimc.Model([6, 4, 5], 3, hidden=8, latent=2)
    weights, centres, variances = model.prior.parameters()
    weights.data, centres.data = torch.tensor([0.2, 0.3, 0.5]), torch.randn(3, 2)
    variances.data += torch.rand(3, 2)
    components, state = Normal(centres, variances.sqrt()), torch.get_rng_state()
    noise, expected = (
        torch.randn(2, 24, 2),
        dict.fromkeys(["reconstruction", "mixture", "coherence"], 0),
    )
    for i, has in enumerate(present):
        own = np.flatnonzero(has)
        means, raw = torch.stack([model.encoders[v](x[v][i]) for v in own]).chunk(2, dim=1)
        variance = 1 / (1 / softplus(raw)).sum(dim=0)
        joint = Normal(variance * (means / softplus(raw)).sum(dim=0), variance.sqrt())
        first, second = joint.loc + joint.scale * noise[:, i]
        for v in own:
            y, true = model.decoders[v](first), x[v][i]
            bits = -true * logsigmoid(y) - (1 - true) * logsigmoid(-y)
            errors = (y - true).square() if likelihood == "gaussian" else bits
            expected["reconstruction"] += errors.sum() / 24
        shares = weights * components.log_prob(second).sum(dim=1).exp()
        shares = shares / shares.sum()
        apart = kl_divergence(joint, components).sum(dim=1) + (shares / weights).log()
        expected["mixture"] += shares @ apart / 24
        views = Normal(means, softplus(raw).sqrt())
        expected["coherence"] += kl_divergence(joint, views).sum(dim=1).mean() / 24
    torch.set_rng_state(state)
    losses = model.losses(Batch(x, present), likelihood)
    assert_close(losses, expected)
    parameters = list(model.parameters())
    assert_close(
        *(torch.autograd.grad(sum(each.values()), parameters) for each in (losses, expected))
    )


def test_with_one_view_the_posterior_is_that_views():
    model = dvimc.DVIMC(max_steps=10, **SMALL).fit(incomplete(dims=(6,), rate=0)[0])
    assert model.history_[-1]["coherence"] == pytest.approx(0, abs=1e-5)


def test_the_prior_stays_a_mixture_and_gives_the_labels():
    model = dvimc.DVIMC(max_steps=30, prior_rate=5, allow_empty=True, **SMALL).fit(incomplete()[0])
    weights, centres, variances = model.model_.prior.parameters()
    assert weights.sum().item() == pytest.approx(1) and weights.min() > 0 and variances.min() > 0
    densities = Normal(centres, variances.sqrt()).log_prob(torch.tensor(model.embedding_)[:, None])
    assert (weights.log() + densities.sum(dim=2)).argmax(dim=1).tolist() == model.labels_.tolist()
    assert is_weighted_sum(model.history_[0], reconstruction=1, mixture=1, coherence=10)


def test_a_collapsed_mixture_gives_way_to_kmeans_on_the_codes():
    views, labels = planted(n_samples=160, dims=(10, 10), n_clusters=8, separation=12)
    settings = SMALL | {
        "n_clusters": 8,
        "max_steps": 100,
        "prior_rate": 1,
        "pretraining_rate": 0.01,
    }
    model = dvimc.DVIMC(**settings).fit(views)
    assert accuracy(labels, model.labels_) > 0.8
    assert len(set(model.set_params(allow_empty=True)._read_out(views)[1])) < 6


def test_a_shortened_run_decays_both_rates_as_far_and_clips_its_gradients(monkeypatch):
    rates, norms, step = [], [], torch.optim.Adam.step

    def recording(self):
        if len(self.param_groups) == 2:
            rates.append([group["lr"] for group in self.param_groups])
            gradients = [p.grad for group in self.param_groups for p in group["params"]]
            norms.append(torch.nn.utils.get_total_norm(gradients).item())
        step(self)

    monkeypatch.setattr(torch.optim.Adam, "step", recording)
    dvimc.DVIMC(max_steps=10, scaling="none", **SMALL).fit([100 * x for x in incomplete()[0]])
    np.testing.assert_allclose(rates, np.outer(0.9 ** np.arange(0, 30, 5), [5e-4, 0.05]))
    assert max(norms) == pytest.approx(10, rel=1e-3)


def test_the_bernoulli_likelihood_needs_values_from_0_to_1():
    with pytest.raises(InputError, match="scaling of DVIMC"):
        dvimc.DVIMC(likelihood="bernoulli", **SMALL).fit(incomplete()[0])
