"""What every registered method owes the harness."""

import numpy as np
import pytest

import imcbench
from imcbench import Method, NotApplicable, hide
from imcbench.methods.finding import skip_reason
from imcbench.methods.fitting import gaps_in
from imcbench.plugin import registry
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

OURS = [m.name for m in registry.records(Method).values() if m.target.startswith("imcbench_")]
pytestmark = pytest.mark.parametrize("method", OURS)


# This cluster head starts untrained, and by its paper may leave a cluster empty.
WITH_HEAD = {"ghicmc": 25}  # the steps before it tells two apart


def small(method, steps=None):
    budget = {"max_steps": steps or WITH_HEAD.get(method, 4), "full_budget_from": None}
    return {**budget, "hidden_size": 32} if registry.find(Method, method).accelerated else {}


def predict(method, views, n_clusters=3, seed=0, **params):
    record = registry.find(Method, method)
    dims = [view.shape[1] for view in views]
    if reason := skip_reason(record, len(views[0]), dims, gaps_in(views), np.inf):
        raise NotApplicable(reason)
    params = small(method) | params
    model = imcbench.estimator(
        method, preset="fast", n_clusters=n_clusters, random_state=seed, **params
    )
    return model.fit_predict(views)


def case(rate=0.5, masking="view", change=lambda view: view, **shape):
    (first, *others), _ = planted(**shape)
    return hide([change(first), *others], masking, rate)


# The views, and whether a method may decline them.
CASES = {
    "rate 0": (case(0), False),
    "rate 1": (case(1), True),
    "rate 1 of three views": (case(1, dims=(6, 4, 5)), True),
    "11 samples": (case(n_samples=11), False),
    "257 complete samples": (case(0, n_samples=257), False),
    "one view": (case(masking="entry", dims=(6,)), True),
    "six views": (case(dims=(3, 4, 5, 3, 4, 5)), True),
    "a constant column": (case(change=lambda view: np.c_[view, np.ones(len(view))]), False),
    "a view scaled by 1e6": (case(change=lambda view: view * 1e6), False),
    "a narrow view": (case(dims=(6, 1)), False),
    "missing entries": (case(masking="entry"), False),
}


@pytest.mark.parametrize("name", CASES)
def test_awkward_data_is_clustered_or_declined_with_a_reason(method, name):
    views, may_decline = CASES[name]
    try:
        labels = predict(method, views)
    except NotApplicable as reason:
        assert may_decline and "view" in str(reason)
    else:
        assert labels.shape == (len(views[0]),) and set(labels) <= {0, 1, 2}
        assert len(set(labels)) >= (2 if method in WITH_HEAD else 3)


def test_every_named_check_passes(method):
    imcbench.check(method, params=small(method, steps=4))


def test_planted_clusters_are_found(method):
    views, labels = planted(n_samples=300, separation=10)
    found = predict(method, hide(views, "view", 0.2), **small(method, steps=100))
    assert accuracy(labels, found) > 0.95
