import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from torch.nn.functional import mse_loss

from formulas import SMALL, incomplete, is_weighted_sum
from imcbench_plugins.methods import sure

VIEWS, PRESENT, _ = incomplete(dims=(6, 4), n_samples=60)


def test_a_negative_pair_in_stage_2_peaks_at_a_third_of_the_margin():
    def term(distance, positive=False, forgiving=True):
        pair = torch.tensor([distance]), torch.tensor([positive])
        return 2 * sure.contrastive_loss(*pair, 6, forgiving).item()

    assert [term(0.0), term(6.0), term(9.0)] == [0, 0, 0]
    assert term(1.9) < term(2.0) == pytest.approx(4 * 36 / 27) and term(2.0) > term(2.1)
    assert term(2.0, forgiving=False) == 16 and term(3.0, positive=True) == 9


def test_each_sample_has_its_own_pair_and_distinct_random_partners():
    ids = torch.arange(20.0)[:, None]
    (left, right), positive = sure.Pairs([ids, ids], 5)[torch.arange(120)]
    assert left[positive].tolist() == right[positive].tolist() == ids.tolist()
    assert {len(right[~positive & (left[:, 0] == i)].unique()) for i in range(20)} == {5}
    assert len(sure.Pairs([ids, ids], 30).positive) == 20 * 21


def test_the_margin_and_the_loss_are_those_of_all_pairs(monkeypatch):
    monkeypatch.setattr(sure, "DROPOUT", 0)
    model = sure.SURE(epochs=1, learning_rate=1e-30, **SMALL).fit(VIEWS)
    x = [rows[PRESENT.all(axis=1)] for rows in model._scaled(VIEWS, "feature")]
    pairs = [(i, i) for i in range(30)] + list(np.ndindex(30, 30))  # as many negatives as samples
    sides = [rows[list(samples)] for rows, samples in zip(x, zip(*pairs, strict=True), strict=True)]
    codes = [f(rows) for f, rows in zip(model.model_.encoders, sides, strict=True)]
    same, other = (codes[0] - codes[1]).norm(dim=1).split([30, 900])
    margin = round((same.mean() + other.mean()).item())
    contrastive = (same.square().sum() + (margin - other).relu().square().sum()) / (2 * 930)
    decoded = [g(torch.cat(codes, dim=1)) for g in model.model_.decoders]
    assert model.diagnostics_["margin"] == margin
    total = contrastive + 0.5 * sum(map(mse_loss, decoded, sides))
    assert model.history_[0]["total"] == pytest.approx(total.item(), rel=1e-4)


def test_stage_2_starts_after_the_first_epoch_that_reaches_the_margin_and_stays():
    settings = {"epochs": 12, "batch_size": 128, "learning_rate": 0.02, **SMALL}
    never, model = (sure.SURE(switch_at=t, **settings).fit(VIEWS) for t in (99, 0.65))
    limit = 0.65 * model.diagnostics_["margin"]
    first = 1 + [epoch["negative_distance"] >= limit for epoch in never.history_].index(True)
    assert never.diagnostics_["stage_1_epochs"] == 12
    assert 1 < model.diagnostics_["stage_1_epochs"] == first < 12
    assert model.history_[:first] == never.history_[:first]
    assert model.history_[first]["contrastive"] < never.history_[first]["contrastive"]
    assert is_weighted_sum(model.history_[-1], contrastive=1, reconstruction=0.5)


def test_a_missing_code_is_the_mean_of_the_three_nearest_across_the_views():
    codes = np.hsplit(sure.SURE(epochs=3, **SMALL).fit(VIEWS).embedding_, 2)
    for v, seen in enumerate(PRESENT.T):
        nearest = cdist(codes[1 - v][~seen], codes[v][seen]).argsort(axis=1)[:, :3]
        assert_allclose(codes[v][~seen], codes[v][seen][nearest].mean(axis=1), atol=1e-6)
