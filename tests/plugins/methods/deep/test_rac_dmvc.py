import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import cosine_similarity, mse_loss, normalize
from torch.testing import assert_close

from formulas import SMALL, incomplete, is_weighted_sum
from imcbench_plugins.methods.rac_dmvc import RACDMVC, Model

VIEWS, PRESENT, _ = incomplete(dims=(6, 4), n_samples=40)


def kernel(first, second):
    return (-torch.cdist(normalize(first), normalize(second)).square() / 0.7).exp()


@pytest.mark.parametrize("warming_up", [True, False])
def test_the_losses_and_their_gradients_are_the_four_terms_written_out(warming_up):
    model, centres = Model([6, 4], 3, hidden=16, latent=5).eval(), torch.randn(3, 10)
    x, aims = ([torch.randn(9, d) for d in (6, 4)] for _ in range(2))
    k = [model.targets[v](x[v]) for v in (0, 1)]

    def term(a, c, guide):
        w = torch.eye(9) if warming_up else kernel(guide, c).detach().fill_diagonal_(1)
        w, s = w / w.sum(dim=1, keepdim=True), cosine_similarity(a[:, None], c, dim=2) / 0.5
        return (((1 - w) * s.exp()).sum(dim=1).log() - (w * s).sum(dim=1)).mean()

    def shares(rows, centres):
        return (cosine_similarity(rows[:, None], centres, dim=2) / 0.5).softmax(dim=1)

    expected, q = 0, shares(torch.cat(k, dim=1), centres)
    for v, w in (0, 1), (1, 0):
        z = model.encoders[v](x[v])
        p = model.decoders[v](z)
        expected += mse_loss(model.reconstructors[w](z), aims[w])
        expected += term(z, k[v], k[v]) + term(p, k[w], p)
        expected += 0 if warming_up else (q * (q / shares(p, model.centres[v])).log()).sum() / 9
    total = model.terms(x, aims, k, None if warming_up else centres, 0.5, 0.7)["total"]
    assert_close(total, expected / 2)
    wanted = list(model.encoders.parameters())
    assert_close(*(torch.autograd.grad(loss, wanted) for loss in (total, expected / 2)))


def test_distillation_starts_after_the_warm_up():
    history = RACDMVC(epochs=5, warmup=0.4, **SMALL).fit(VIEWS).history_
    assert ["distillation" in epoch for epoch in history] == [False] * 2 + [True] * 3
    assert is_weighted_sum(history[-1], reconstruction=1, within=1, across=1, distillation=1)


@torch.no_grad()
def test_a_missing_code_is_the_mean_of_two_attentions_over_all_samples():
    with torch.enable_grad():
        fitted = RACDMVC(epochs=3, bandwidth=0.7, latent_size=5, **SMALL).fit(VIEWS)
    model, halves = fitted.model_.eval(), []
    k = [f(x) for f, x in zip(model.targets, fitted._scaled(VIEWS, "standard"), strict=True)]
    for v, w in (0, 1), (1, 0):
        code, queries = k[v].clone(), model.decoders[w](k[w])
        for i in np.flatnonzero(~PRESENT[:, v]):
            pools = queries[PRESENT[:, w]], k[v][PRESENT[:, v]]
            code[i] = sum(normalize(kernel(queries[[i]], r), p=1) @ r for r in pools) / 2
        halves.append(normalize(model.decoders[v](code)))
    assert_allclose(fitted.embedding_, normalize(torch.cat(halves, dim=1)), atol=1e-5)
