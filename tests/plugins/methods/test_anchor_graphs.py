"""IMVC-CBG and SIMVC-SA: their invariants, and that each term of their objectives counts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles

from imcbench import hide, presence
from imcbench_plugins.methods.imvc_cbg import IMVCCBG
from imcbench_plugins.methods.shared.algebra import polar, unit_rows
from imcbench_plugins.methods.simvc_sa import SIMVCSA
from planted import planted

VIEWS = hide(planted(n_samples=60, dims=(6, 4, 5), separation=3)[0], "view", 0.5)
PRESENT = presence(VIEWS)
DATA = [np.nan_to_num(unit_rows(view)) for view in VIEWS]
BOTH = pytest.mark.parametrize("method", [IMVCCBG, SIMVCSA])


def fit(method, views=VIEWS, **params):
    return method(n_clusters=3, random_state=0, n_init=1, **params).fit(views)


def squared(matrix):
    return np.square(matrix).sum()


def assert_minimum_on_simplex(rows, gradient):
    """Each row sums to 1, and is positive only where its gradient is least."""
    assert_allclose(rows.sum(axis=-1), 1)
    slack = gradient - gradient.min(axis=-1, keepdims=True)
    assert_allclose(np.minimum(rows, slack), 0, atol=1e-9)


def test_imvc_cbg_fits_its_projections_and_then_its_anchors():
    # With one anchor per cluster, the projections leave the anchors nothing to gain.
    before, after = (fit(IMVCCBG, anchors_per_cluster=2, max_iter=rounds) for rounds in (2, 3))
    sums, weights = [x.T @ before.graph_ for x in DATA], before.weights_**2
    for projection, each in zip(after.projections_, sums, strict=True):
        assert_allclose(projection, polar(each @ before.anchors_.T), atol=1e-9)
    aim = sum(a * w.T @ each for a, w, each in zip(weights, after.projections_, sums, strict=True))
    assert_allclose(after.anchors_, polar(aim), atol=1e-9)


def test_imvc_cbgs_graph_and_weights_minimise_the_whole_objective():
    before, after = (fit(IMVCCBG, ridge=0.3, max_iter=rounds) for rounds in (2, 3))
    gradient, errors = 0.3 * after.graph_, np.zeros(3)
    for v, projection in enumerate(after.projections_):
        basis = projection @ after.anchors_
        assert_allclose(basis.T @ basis, np.eye(3), atol=1e-12)
        residual = (after.graph_ @ basis.T - DATA[v]) * PRESENT[:, [v]]
        gradient += before.weights_[v] ** 2 * residual @ basis
        errors[v] = squared(residual)
    assert_minimum_on_simplex(after.graph_, gradient)
    assert_minimum_on_simplex(after.weights_, after.weights_ * errors)
    objective = after.weights_**2 @ errors + 0.3 * squared(after.graph_)
    assert after.objective_[-1] == pytest.approx(objective)
    assert subspace_angles(after.embedding_, after.graph_).max() < 1e-9


def test_a_heavy_ridge_links_each_sample_to_all_anchors_alike():
    assert_allclose(fit(IMVCCBG, ridge=1e9, anchors_per_cluster=2).graph_, 1 / 6, atol=1e-8)


def test_each_step_of_simvc_sa_minimises_the_whole_objective():
    before, after = (fit(SIMVCSA, alignment=0.7, ridge=0.2, max_iter=rounds) for rounds in (3, 4))
    consensus = polar(sum(graph.links @ graph.rotation for graph in before.graphs_))
    assert_allclose(after.consensus_, consensus, atol=1e-9)
    errors, penalties = np.zeros(3), 0
    for v, (old, new) in enumerate(zip(before.graphs_, after.graphs_, strict=True)):
        assert_allclose(new.anchors, polar(DATA[v].T @ old.links), atol=1e-9)
        residual = (new.links @ new.anchors.T - DATA[v]) * PRESENT[:, [v]]
        gradient = before.weights_[v] ** 2 * residual @ new.anchors
        gradient += 0.7 * (new.links - consensus @ old.rotation.T) + 0.2 * new.links
        assert_minimum_on_simplex(new.links, gradient)
        assert_allclose(new.rotation, polar(new.links.T @ consensus), atol=1e-9)
        errors[v] = squared(residual)
        penalties += 0.7 * squared(new.links @ new.rotation - consensus) + 0.2 * squared(new.links)
    assert_minimum_on_simplex(after.weights_, after.weights_ * errors)
    assert after.objective_[-1] == pytest.approx(after.weights_**2 @ errors + penalties)
    assert subspace_angles(after.embedding_, unit_rows(consensus)).max() < 1e-9


@BOTH
def test_the_objective_falls_and_never_rises(method):
    objective = fit(method).objective_
    assert (np.diff(objective) <= 1e-9).all() and objective[-1] < 0.9 * objective[0]


@BOTH
def test_the_length_of_a_sample_does_not_matter(method):
    lengths = 2.0 ** (np.arange(60)[:, None] % 5)
    rescaled = [VIEWS[0] * lengths, *VIEWS[1:]]
    assert_array_equal(fit(method, rescaled).embedding_, fit(method).embedding_)


@BOTH
def test_anchors_never_outnumber_the_samples(method):
    most, more = (fit(method, anchors_per_cluster=n, max_iter=3).embedding_ for n in (20, 50))
    assert_array_equal(most, more)
    assert most.shape == (60, 3)
