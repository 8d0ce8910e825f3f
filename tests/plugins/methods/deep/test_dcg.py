import pytest
import torch
from torch.nn.functional import mse_loss
from torch.testing import assert_close

from formulas import SMALL, contrast, incomplete, is_weighted_sum, size_penalty
from imcbench_plugins.methods.completer.model import contrastive_loss
from imcbench_plugins.methods.dcg import DCG, Denoiser, Model


def dot_contrast(first, second):
    rows = torch.cat([first, second])
    scores = (rows @ rows.T).exp()
    terms = [scores[i, (i + 9) % 18] / (scores[i].sum() - scores[i, i]) for i in range(18)]
    return -torch.stack(terms).log().mean()


def test_the_losses_on_pairs_are_those_of_the_authors_code():
    model, x = Model([6, 4], 3, 16, 5, 4), [torch.rand(9, d) for d in (6, 4)]
    z = [model.encoders[v](x[v]) for v in (0, 1)]
    shares = (model.attention(torch.cat(z, dim=1)).sigmoid() / 10).softmax(dim=1)
    fused = shares[:, [0]] * z[0] + shares[:, [1]] * z[1]
    y = torch.stack([model.head(code).softmax(dim=1) for code in (*z, fused)])
    aim = y.amax(dim=0) ** 2 / (y.amax(dim=0) ** 2).sum(dim=1, keepdim=True)
    expected = {
        "reconstruction": sum(mse_loss(model.decoders[v](z[v]), x[v]) for v in (0, 1)),
        "generation": sum(
            dot_contrast(model.denoisers[v].last_step(z[v]), z[1 - v]) for v in (0, 1)
        ),
        "information": sum(contrastive_loss(fused, code, 9) for code in z),
        "clusters": contrast(y[0].T, y[1].T, 0.5) + size_penalty(y[0]) + size_penalty(y[1]),
        "confidence": (aim * (aim / y[2]).log()).sum() / 9,
    }
    assert_close(model.losses(x, 9), expected)


def test_a_denoiser_that_knows_the_code_has_no_loss_and_its_last_step_returns_the_code():
    code, kept = torch.rand(1, 5), (1 - torch.linspace(1e-4, 0.02, 100)).cumprod(dim=0)[:, None]
    denoiser = Denoiser(5, 4)
    denoiser.forward = lambda x, t: (x - kept[t.long()].sqrt() * code) / (1 - kept[t.long()]).sqrt()
    assert denoiser.loss(code.expand(200, 5)).item() == pytest.approx(0, abs=1e-6)
    assert_close(denoiser.last_step(code + 0.01), code)


def test_all_six_terms_count_and_a_missing_code_is_the_other_views_denoised():
    views, present, _ = incomplete(dims=(6, 4))
    fitted = DCG(epochs=2, latent_size=5, denoiser_size=4, **SMALL).fit(views)
    terms = "reconstruction", "generation", "information", "clusters", "confidence", "diffusion"
    assert is_weighted_sum(fitted.history_[-1], **dict.fromkeys(terms, 1))
    model = fitted.model_.eval()
    z = [f(x) for f, x in zip(model.encoders, fitted._scaled(views, "feature"), strict=True)]
    for v, missing in enumerate(~present.T):
        z[v][missing] = model.denoisers[v].last_step(z[1 - v][missing])
    assert_close(torch.tensor(fitted.embedding_), model.fuse(z))
