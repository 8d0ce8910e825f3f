import numpy as np
import pytest
import torch
from scipy.stats import entropy
from torch.nn.functional import mse_loss

import imcbench
from imcbench import fill, hide
from imcbench_plugins.methods.completer import Completer
from imcbench_plugins.methods.completer.model import Model, contrastive_loss
from imcbench_plugins.methods.shared import networks
from imcbench_plugins.methods.shared.schedule import batch_sizes
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

LOSSES = ["contrastive", "prediction", "reconstruction"]


def codes(seed):
    logits = np.random.default_rng(seed).normal(size=(2, 9, 5))
    return torch.tensor(3 * logits).softmax(dim=2)


def joint_of(first, second):
    joint = sum(np.outer(a, b) + np.outer(b, a) for a, b in zip(first, second, strict=True))
    return joint / joint.sum()


def small(**params):
    defaults = {"n_clusters": 3, "random_state": 0, "hidden_size": 32, "latent_size": 8}
    return imcbench.estimator("completer", preset="fast", precision="float32", **defaults | params)


@pytest.mark.parametrize("alpha", [0, 9])
def test_the_contrastive_loss_is_the_double_sum_and_information_plus_entropy(alpha):
    first, second = codes(0)
    joint = joint_of(first.numpy(), second.numpy())
    p, q = joint.sum(axis=1), joint.sum(axis=0)
    double_sum = sum(
        joint[i, j] * np.log(joint[i, j] / (p[i] * q[j]) ** (alpha + 1))
        for i, j in np.ndindex(joint.shape)
    )
    information = entropy(p) + entropy(q) - entropy(joint.ravel())
    loss = contrastive_loss(first, second, alpha).item()
    assert loss == pytest.approx(-double_sum)
    assert loss == pytest.approx(-information - alpha * (entropy(p) + entropy(q)))


def test_with_two_views_the_losses_are_the_papers():
    torch.manual_seed(0)
    model, x = Model([4, 6], [(0, 1)], 16, 5), [torch.rand(9, 4), torch.rand(9, 6)]
    losses = model.losses(x, torch.ones(9, 2, dtype=bool), LOSSES, alpha=9)
    z = [model.encoders[v](x[v]) for v in (0, 1)]
    expected = {
        "contrastive": contrastive_loss(*z, 9),
        "prediction": mse_loss(model.predictors["0>1"](z[0]), z[1])
        + mse_loss(model.predictors["1>0"](z[1]), z[0]),
        "reconstruction": sum(mse_loss(model.decoders[v](z[v]), x[v]) for v in (0, 1)),
    }
    torch.testing.assert_close(losses, expected)


def test_a_view_that_no_sample_of_a_batch_has_adds_nothing():
    torch.manual_seed(0)
    model, x = Model([4, 6, 3], [(0, 1), (0, 2)], 16, 5), [torch.rand(9, d) for d in (4, 6, 3)]
    present = torch.tensor([[True, True, False]] * 9)
    three, two = (model.losses(x[:n], present[:, :n], LOSSES, alpha=9) for n in (3, 2))
    torch.testing.assert_close(three, two)


def test_the_predictors_rest_during_the_warm_up():
    weights = []
    model = small(epochs=10)
    model.callback = lambda *_: weights.append(
        model.model_.predictors["0>1"][0].weight.sum().item()
    )
    model.fit(planted()[0])
    assert weights[0] == weights[1] != weights[2]
    assert ["prediction" in epoch for epoch in model.history_] == [False] * 2 + [True] * 8
    last = model.history_[-1]
    total = last["contrastive"] + 0.1 * (last["prediction"] + last["reconstruction"])
    assert last["total"] == pytest.approx(total)
    alone = small(epochs=5, contrastive_weight=0, reconstruction_weight=0).fit(planted()[0])
    assert "prediction" in alone.history_[0]


def test_a_callback_changes_nothing():
    views = hide(planted()[0], "view", 0.5)
    plain, watched = (small(epochs=3, callback=f).fit(views) for f in (None, lambda *_: None))
    np.testing.assert_array_equal(plain.embedding_, watched.embedding_)


def test_recovery_beats_mean_fill_in_the_original_scale_for_new_samples_too():
    views, _ = planted(n_samples=400, separation=12)
    views = [views[0] * 100 - 5000, views[1]]
    masked = hide(views, "view", 0.5)
    model = small(learning_rate=5e-3, hidden_size=64).fit([view[:300] for view in masked])
    np.testing.assert_allclose(model.transform(masked)[:300], model.embedding_, atol=1e-5)
    guesses = zip(views, masked, model.recover(masked), fill(masked), strict=True)
    for truth, shown, recovered, means in guesses:
        gaps = np.isnan(shown)
        np.testing.assert_array_equal(recovered[~gaps], truth[~gaps])
        for rows in slice(300), slice(300, None):
            error, baseline = (((x - truth)[rows] ** 2).sum() for x in (recovered, means))
            assert error < baseline / 2


def test_the_defaults_are_the_paper_preset():
    assert imcbench.estimator("completer", preset="paper", n_clusters=2).get_params() == (
        Completer(n_clusters=2).get_params()
    )


@pytest.mark.parametrize(
    ("n_samples", "sizes"), [(5, [5]), (256, [256]), (257, [257]), (258, [256, 2])]
)
def test_no_batch_has_one_sample(n_samples, sizes):
    assert batch_sizes(n_samples, 256, even=False) == sizes


@pytest.mark.parametrize(
    ("n_pairs", "sizes"),
    [(16, [16]), (320, [256, 64]), (319, [319]), (10_000, [256] * 38 + [272])],
)
def test_a_last_batch_of_under_a_quarter_joins_the_one_before(n_pairs, sizes):
    assert Completer(n_clusters=2)._batch_sizes("training", n_pairs) == sizes


def test_without_a_predictor_a_missing_code_lies_on_its_own_views_units():
    model = Model([3, 3, 3], [], hidden=4, latent=6)
    model.encoders = torch.nn.ModuleList([torch.nn.Identity()] * 3)
    classes = torch.arange(12) % 3
    units = [torch.eye(6)[each] for each in (classes, 5 - classes, classes // 2)]
    present = torch.tensor([[1.0, 1, 0]] * 6 + [[0, 1, 1]] * 6)
    model.tabulate(units, present)
    torch.testing.assert_close(model.predict(units[0], 0, 1), units[1])
    torch.testing.assert_close(model.predict(units[1], 1, 0), units[0])
    # No sample has both the first and the third view.
    torch.testing.assert_close(model.predict(units[0], 0, 2), units[2].mean(dim=0).expand(12, 6))


def test_without_a_predictor_incomplete_samples_join_their_clusters():
    views, labels = planted(n_samples=150, separation=12)
    model = small(prediction_weight=0, latent_size=6, learning_rate=0.01, epochs=60)
    assert accuracy(labels, model.fit_predict(hide(views, "view", 0.6))) > 0.95


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")
def test_onednn_layers_have_the_plain_layers_values_and_gradients(monkeypatch):
    monkeypatch.setattr(networks, "_ONEDNN_IS_FASTER", True)
    torch.manual_seed(0)
    layer, rows = networks.Linear(256, 256), torch.randn(7, 256, requires_grad=True)
    ours, plain = (
        (y, *torch.autograd.grad(y.square().sum(), [rows, *layer.parameters()]))
        for y in (layer(rows), torch.nn.Linear.forward(layer, rows))
    )
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)
