from itertools import combinations

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import mse_loss

from formulas import SMALL, incomplete
from imcbench_plugins.methods.completer import Completer
from imcbench_plugins.methods.completer.estimator import _drawn_pairs
from imcbench_plugins.methods.dcp import DCP

ONE_STEP = {"epochs": 1, "warmup": 0, "learning_rate": 1e-30, "latent_size": 5, **SMALL}


def information(first, second, alpha=10):
    joint = first.T @ second + second.T @ first
    joint = joint / joint.sum()
    p = joint.sum(dim=1)
    return -(joint * (joint.log() - alpha * p.log()[:, None] - alpha * p.log())).sum()


@pytest.mark.parametrize("graph", ["core", "complete"])
def test_the_loss_of_four_views_is_the_specified_sum(graph):
    views, present, _ = incomplete(dims=(6, 4, 5, 3))
    model = DCP(graph=graph, **ONE_STEP).fit(views)
    nets, x = model.model_, [rows[present.all(axis=1)] for rows in model._inputs(views)]
    z = [f(rows) for f, rows in zip(nets.encoders, x, strict=True)]
    pairs = [(0, 1), (0, 2), (0, 3)] if graph == "core" else list(combinations(range(4), 2))
    c = sum((1 if (u, v) == (0, 1) else 0.1) * information(z[u], z[v]) for u, v in pairs)
    e = sum(
        mse_loss(nets.predictors[f"{u}>{v}"](z[u]), z[v])
        for pair in pairs
        for u, v in (pair, pair[::-1])
    )
    r = sum(mse_loss(nets.decoders[v](z[v]), x[v]) for v in range(4))
    divisor, losses = 3 if graph == "core" else 4, model.history_[0]
    assert losses["contrastive"] == pytest.approx(c.item() / divisor, rel=1e-5)
    assert losses["prediction"] == pytest.approx(e.item() / divisor, rel=1e-4)
    rest = 0.1 * r / 2 + 0.1 * e / divisor
    assert losses["total"] - losses["contrastive"] == pytest.approx(rest.item(), rel=1e-3)
    assert len(nets.predictors) == 2 * len(pairs)


@pytest.mark.parametrize("graph", ["core", "complete"])
def test_with_two_views_it_is_completer(graph):
    views = incomplete(dims=(6, 4))[0]
    ours, theirs = DCP(graph=graph, epochs=4, **SMALL), Completer(epochs=4, **SMALL)
    assert_allclose(ours.fit(views).embedding_, theirs.fit(views).embedding_, atol=1e-6)


def test_a_missing_code_comes_by_way_of_the_core_view():
    views, present, _ = incomplete(n_samples=60)
    model = DCP(**ONE_STEP).fit(views)
    codes = torch.tensor(model.embedding_).reshape(60, 3, 5)
    only_second = (present == [False, True, False]).all(axis=1)
    nets = model.model_.eval()
    core = nets.predictors["1>0"](codes[only_second, 1])
    torch.testing.assert_close(codes[only_second, 0], core)
    torch.testing.assert_close(codes[only_second, 2], nets.predictors["0>2"](core))
    assert only_second.any() and np.allclose(codes.sum(dim=2), 1)


@pytest.mark.parametrize(
    ("n_rows", "sizes"), [(9, [9]), (256, [256]), (512, [256]), (513, [256] * 2)]
)
def test_the_last_batch_is_dropped_but_never_the_only_one(n_rows, sizes):
    assert DCP(n_clusters=2)._batch_sizes("training", n_rows) == sizes


def test_drawn_pairs_keep_each_pairs_expected_weights():
    pairs = {(0, 1): (1.0, 0.5), (0, 2): (0.1, 0.5), (1, 2): (0.1, 0.5)}
    draws = [_drawn_pairs(pairs, 2) for _ in range(2000)]
    assert {len(drawn) for drawn in draws} == {2}
    for pair, weights in pairs.items():
        assert_allclose(np.mean([d.get(pair, (0, 0)) for d in draws], axis=0), weights, rtol=0.05)
