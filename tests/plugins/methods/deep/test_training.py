"""What the neural methods share: phases, budgets, scaling and the care for missing rows."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from torch.testing import assert_close

import imcbench
from formulas import SMALL, contrast, incomplete, unit_graph
from imcbench import presence
from imcbench_plugins.methods.cpspan import CPSPAN
from imcbench_plugins.methods.records import neural
from imcbench_plugins.methods.shared import batches, losses, scaling, training
from imcbench_plugins.methods.shared.batch_norm import statistics_measured
from imcbench_plugins.methods.shared.graph_layers import Graph
from imcbench_plugins.methods.shared.neighbours import graph

NAMES = [record.name for record in neural.RECORDS]
VIEWS = incomplete(dims=(6, 4), n_samples=60)[0]


def fitted(method, **params):
    model = imcbench.estimator(method, preset="fast", **SMALL | {"max_steps": 6} | params)
    model.fit_predict(VIEWS)
    return model


@pytest.mark.parametrize(
    ("budget", "epochs"),
    [
        ({}, [8, 2]),
        ({"max_steps": 1000}, [8, 2]),
        ({"max_steps": 15}, [4, 1]),
        ({"max_steps": 1}, [1, 1]),
        ({"max_steps": 30, "full_budget_from": 120}, [4, 1]),
        ({"max_steps": 45, "full_budget_from": 10_000}, [4, 1]),
        ({"max_steps": 15, "full_budget_from": 10}, [4, 1]),
    ],
)
def test_a_budget_shortens_all_phases_alike(budget, epochs):
    views = incomplete(n_samples=60, rate=0)[0]  # three batches an epoch
    model = CPSPAN(pretraining_epochs=8, epochs=2, batch_size=20, **SMALL, **budget).fit(views)
    assert list(model.phases_) == ["pretraining", "alignment"]
    assert [len(history) for history in model.phases_.values()] == epochs


@pytest.mark.parametrize("method", NAMES)
def test_a_callback_follows_the_last_phase_and_changes_nothing(method):
    calls = []
    plain, watched = fitted(method), fitted(method, callback=lambda *call: calls.append(call))
    assert_array_equal(watched.embedding_, plain.embedding_)
    assert [call[:2] for call in calls] == list(enumerate(plain.history_, 1))
    assert_array_equal(calls[-1][3], plain.labels_)


# DCCA whitens its untrained outputs, which magnifies their rounding.
@pytest.mark.parametrize("method", [name for name in NAMES if not name.startswith("dcca")])
def test_bfloat16_trains_on_nearly_the_same_loss(method):
    exact, rounded = (fitted(method, precision=p, max_steps=2) for p in ("float32", "bfloat16"))
    assert rounded.history_[0]["total"] == pytest.approx(exact.history_[0]["total"], 0.1, 0.05)


@pytest.mark.parametrize(
    "method",
    sorted(set(NAMES) - {"completer", "dcp", "dcca", "dccae", "ae2nets"}),
)
def test_what_stands_in_a_missing_view_never_reaches_the_result(method, monkeypatch):
    clean, honest = fitted(method), scaling.scaled

    def poisoned(views, kind):
        return [
            x + 100 * np.isnan(view) for x, view in zip(honest(views, kind), views, strict=True)
        ]

    monkeypatch.setattr(training, "scaled", poisoned)
    monkeypatch.setattr("imcbench_plugins.methods.icmvc.scaled", poisoned)
    assert_allclose(fitted(method).embedding_, clean.embedding_, atol=1e-6)


@pytest.mark.parametrize(
    "method",
    ["completer", "dcp", "divide", "proimp", "sure", "ghicmc", "dcg", "rac-dmvc", "corregen"],
)
def test_after_a_short_run_batch_norm_has_forgotten_its_start(method, monkeypatch):
    honest, reset = fitted(method), torch.nn.BatchNorm1d.reset_running_stats
    unlimited = fitted(method, max_steps=None, epochs=2)

    def far_off(layer):
        reset(layer)
        if layer.track_running_stats:
            layer.running_var += 100

    monkeypatch.setattr(torch.nn.BatchNorm1d, "reset_running_stats", far_off)
    assert_array_equal(fitted(method).embedding_, honest.embedding_)
    # Without a budget, the running statistics count, as published.
    assert not np.allclose(
        fitted(method, max_steps=None, epochs=2).embedding_, unlimited.embedding_
    )


def test_measured_statistics_are_the_batches_means_without_dropout():
    model, rows = (
        torch.nn.Sequential(torch.nn.Dropout(), torch.nn.BatchNorm1d(3)),
        torch.rand(2, 9, 3),
    )
    model(100 * rows[0])
    with statistics_measured(model):
        for batch in rows:
            model(batch)
    assert_close(model[1].running_mean, rows.mean(dim=(0, 1)))
    assert_close(model[1].running_var, rows.var(dim=1).mean(dim=0))
    assert model[0].training and model[1].momentum == 0.1


@pytest.mark.parametrize("method", ["dsimvc", "icmvc", "dvimc"])
def test_a_head_leaves_no_cluster_empty_unless_allowed_to(method):
    model = fitted(method, n_clusters=20, max_steps=2).unwrapped
    assert len(set(model.labels_)) == 20
    assert len(set(model.set_params(allow_empty=True)._read_out(VIEWS)[1])) < 20
    assert imcbench.estimator(method, preset="paper", n_clusters=2).allow_empty


def test_each_scaling_is_that_of_the_observed_rows():
    seen = presence(VIEWS)[:, 0]
    rows = VIEWS[0][seen]
    for kind, expected in {
        "public": imcbench.scale(VIEWS)[0][seen],
        "standard": (rows - rows.mean(axis=0)) / rows.std(axis=0),
        "view-standard": (rows - rows.mean()) / rows.std(),
        "feature": (rows - rows.min(axis=0)) / np.ptp(rows, axis=0),
        "view": (rows - rows.min()) / np.ptp(rows),
        "none": rows,
    }.items():
        assert_allclose(scaling.scaled(VIEWS, kind)[0][seen], expected, atol=1e-12)


def test_pretraining_takes_every_observed_row_of_each_view_and_no_other():
    _, present, inputs = incomplete()
    seen = [[], [], []]
    networks = [lambda x, kept=kept: kept.append(x) or 0 * x for kept in seen]
    step = batches.autoencoding(networks, inputs, present)
    total = step(torch.arange(present.sum(axis=0).max()), 0)["total"]
    for [rows], x, has in zip(seen, inputs, present.T, strict=True):
        assert_close(rows.unique(dim=0), x[has].unique(dim=0))
    assert_close(total, sum(rows.square().mean() for [rows] in seen))


def test_nt_xent_has_the_values_and_gradients_of_its_formula():
    rows = torch.randn(2, 8, 3, requires_grad=True)
    ours = losses.nt_xent(rows, 0.5)
    expected = sum(contrast(matrix[:4], matrix[4:], 0.5) for matrix in rows) / 2
    assert_close(ours, expected)
    assert_close(*(torch.autograd.grad(loss, rows) for loss in (ours, expected)))


def test_a_graph_multiplies_and_differentiates_as_its_dense_matrix():
    chosen = np.array([[1], [0], [0], [0], [3]])
    rows, upstream = torch.randn(5, 3, requires_grad=True), torch.randn(5, 3)
    ours, dense = (links @ rows for links in (Graph(graph(chosen), "cpu"), unit_graph(chosen)))
    assert_close(ours, dense)
    assert_close(*(torch.autograd.grad(product, rows, upstream) for product in (ours, dense)))
    lonely = Graph(csr_array(([1.0], ([0], [1])), shape=(3, 3)), "cpu") @ torch.eye(3)
    assert_close(lonely.norm(dim=1), torch.tensor([1.0, 1, 0]))


def test_a_head_that_diverged_is_a_failure_and_not_one_cluster():
    with pytest.raises(FloatingPointError, match="diverged"):
        fitted("icmvc", learning_rate=1e30)
