import numpy as np
import torch
from torch.testing import assert_close

from formulas import SMALL, closest, contrast, incomplete, size_penalty, unit_graph
from imcbench import scale
from imcbench_plugins.methods.icmvc import ICMVC

VIEWS, PRESENT, _ = incomplete(dims=(6, 4))
SETTINGS = {"epochs": 3, "latent_size": 5, "n_neighbours": 3, "batch_size": 10, **SMALL}


def test_the_codes_are_those_of_dense_graphs_with_borrowed_neighbours():
    model = ICMVC(**SETTINGS).fit(VIEWS).model_
    x = [torch.tensor(np.nan_to_num(view)).float() for view in scale(VIEWS)]
    own = [
        dict(zip(seen, seen[closest(rows[seen], 3)], strict=True))
        for rows, seen in zip(x, map(np.flatnonzero, PRESENT.T), strict=True)
    ]
    for v, encoder in enumerate(model.encoders):
        links = unit_graph([own[v if PRESENT[i, v] else 1 - v][i] for i in range(24)])
        first = encoder.first(links @ x[v])
        second = encoder.middle[0](links @ first) + first
        third = encoder.middle[1](links @ second) + second
        assert_close(encoder(), encoder.last(links @ third), atol=1e-4, rtol=1e-4)


def test_the_loss_and_its_gradient_are_the_specified_sum():
    fitted = ICMVC(**SETTINGS, allow_empty=True).fit(VIEWS)
    sets = torch.randperm(24)[:20].view(2, 10)
    model = fitted.model_
    h = model.encode()
    shares = (model.attention(torch.cat(h, dim=1)).sigmoid() / 10).softmax(dim=1)
    fused = shares[:, :1] * h[0] + shares[:, 1:] * h[1]
    first, second, joint = (model.head(codes).softmax(dim=1) for codes in (*h, fused))
    z = [model.projectors[v](h[v]) for v in (0, 1)]
    targets = torch.stack([first, second, joint]).max(dim=0).values.detach() ** 2
    targets /= targets.sum(dim=1, keepdim=True)
    expected = sum(contrast(z[0][rows], z[1][rows], 1) for rows in sets)
    expected += contrast(first.T, second.T, 0.5) + size_penalty(first) + size_penalty(second)
    expected += (targets * (targets / joint).log()).sum() / 24
    total, parameters = model.losses(sets)["total"], list(model.parameters())
    assert_close(total, expected)
    gradients = (torch.autograd.grad(loss, parameters) for loss in (total, expected))
    assert_close(*gradients, atol=1e-4, rtol=1e-3)
    assert shares.min() >= 0.475 and joint.argmax(dim=1).tolist() == fitted.labels_.tolist()
