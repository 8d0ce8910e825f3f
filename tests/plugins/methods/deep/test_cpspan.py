from itertools import combinations, product

import numpy as np
import torch
from torch.nn.functional import cosine_similarity, mse_loss
from torch.testing import assert_close

from formulas import SMALL, incomplete, is_weighted_sum
from imcbench_plugins.methods import cpspan
from imcbench_plugins.methods.shared.batches import Batch


def test_the_losses_are_the_specified_sums_and_skip_a_pair_that_no_sample_has():
    _, present, x = incomplete(n_samples=40)
    present[present[:, 1], 2] = False
    model = cpspan.Model([6, 4, 5], hidden=8, latent=3)
    z = [f(rows) for f, rows in zip(model.encoders, x, strict=True)]
    expected = {"reconstruction": 0, "samples": 0, "prototypes": 0}
    for v, seen in enumerate(present.T):
        expected["reconstruction"] += mse_loss(model.decoders[v](z[v][seen]), x[v][seen])
    for u, v in list(combinations(range(3), 2))[:2]:
        left, right = (z[w][present[:, u] & present[:, v]] for w in (u, v))
        expected["samples"] += (1 - cosine_similarity(left, right)).square().mean()
        for a, b in product(left.T, right.T):
            expected["prototypes"] += (1 - cosine_similarity(a, b, dim=0)) ** 2 / 9
    losses = model.losses(Batch(x, present))
    assert_close(losses, expected)
    sum(losses.values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_alignment_weighs_its_terms_and_pretraining_only_reconstructs():
    weights = {"sample_weight": 0.3, "prototype_weight": 0.7}
    model = cpspan.CPSPAN(max_steps=40, **weights, **SMALL).fit(incomplete()[0])
    assert is_weighted_sum(model.history_[-1], reconstruction=1, samples=0.3, prototypes=0.7)
    first, *_, last = model.phases_["pretraining"]
    assert set(last) == {"total"} and last["total"] < first["total"]


def test_a_missing_code_is_that_of_the_best_donor_or_else_the_mean():
    present = np.random.default_rng(0).random((3, 30)) < 0.6
    present[0] |= ~present.any(axis=0)
    present[2] &= ~present[0]  # so a sample with only the first view has no donor of the third
    codes = torch.randn(3, 30, 4) * torch.tensor(present)[..., None]
    filled, without_donor = cpspan.with_donors(codes, torch.tensor(present).float()), 0
    assert_close(filled[present], codes[present])
    for v, i in np.argwhere(~present):
        scores = {
            j: cosine_similarity(codes[shared, i], codes[shared, j]).mean()
            for j in np.flatnonzero(present[v])
            if (shared := present[:, i] & present[:, j]).any()
        }
        without_donor += not scores
        best = codes[v, max(scores, key=scores.get)] if scores else codes[v, present[v]].mean(dim=0)
        assert_close(filled[v, i], best)
    assert without_donor
