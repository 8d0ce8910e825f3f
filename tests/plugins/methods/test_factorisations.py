"""The invariants of PVC, IMG, DAIMC and UEAF, and their fast steps against the textbook forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_sylvester
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

from imcbench import estimator, hide
from imcbench_plugins.methods import daimc, img, pvc, ueaf
from imcbench_plugins.methods.shared.spectral import smooth
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

VIEWS = hide(planted()[0], "view", 0.4)
PRESENT = np.c_[np.arange(40) % 4 != 1, np.arange(40) % 4 != 2]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_no_block_of_pvc_raises_its_objective_or_goes_below_zero(rng):
    data = [rng.random((40, dim)) * PRESENT[:, [v]] for v, dim in enumerate([7, 5])]
    bases = [rng.random((3, x.shape[1])) for x in data]
    factors = pvc.Factors(data, PRESENT, rng.random((40, 3)), bases, pvc.PVC(n_clusters=3))
    values = [factors.objective()]
    for has in [[True, False], [False, True], None, [True, True]] * 5:
        factors.fit_codes(has) if has else factors.fit_bases()
        values.append(factors.objective())
    assert (np.diff(values) <= 1e-9).all() and values[-1] < values[0] / 2
    assert min(matrix.min() for matrix in [factors.codes, *bases]) >= 0
    terms = [
        np.square((x - factors.codes @ u)[seen]).sum() + factors.codes[seen].sum() * len(x.T) / 300
        for x, u, seen in zip(data, bases, PRESENT.T, strict=True)
    ]
    assert values[-1] == pytest.approx(sum(terms))


def test_pvcs_coordinate_steps_solve_nonnegative_least_squares(rng):
    basis, rows = rng.normal(size=(4, 30)), rng.normal(size=(10, 30))
    found = pvc.nonnegative(basis @ basis.T, rows @ basis.T, np.ones((10, 4)), sweeps=200)
    assert_allclose(found, [nnls(basis.T, row)[0] for row in rows], atol=1e-9)


@pytest.mark.parametrize(("scale", "clips"), [(1e-4, False), (0.02, True)])
def test_imgs_thin_affinity_is_the_dense_one(rng, scale, clips):
    points, target = rng.normal(size=(2, 40, 3))
    distances = scale * cdist(points, points, "sqeuclidean")
    columns = (1 + distances.sum(axis=0)) / 40 - distances
    assert (columns < 0).any() == clips
    assert_allclose(columns.sum(axis=0), 1)
    dense = (columns.clip(0) + columns.clip(0).T) / 2
    affinity = img.Affinity(points, scale)
    assert_allclose(affinity(np.eye(40)), dense, atol=1e-12)
    system = np.eye(40) + 3 * (np.diag(dense.sum(axis=1)) - dense)
    found = smooth(affinity, affinity.degrees, 3, target, 1e-12)
    assert_allclose(found, np.linalg.solve(system, target), atol=1e-9)


def test_img_stops_once_the_codes_meet_their_copy():
    assert img.IMG(n_clusters=3, starts=1, random_state=0).fit(VIEWS).diagnostics_["gap"] < 1e-8


@pytest.mark.parametrize("width", [2, 9])
def test_daimcs_basis_solves_its_sylvester_equation(rng, width):
    data, codes, b = rng.normal(size=(40, width)), rng.random((40, 3)), rng.normal(size=(width, 3))
    expected = solve_sylvester(10 * b @ b.T, codes.T @ codes, data.T @ codes + 10 * b)
    assert_allclose(daimc.fit_basis(data, codes, b, 10), expected, atol=1e-9)


def test_no_step_of_daimc_raises_its_objective(rng):
    data = [rng.normal(size=(40, dim)) * PRESENT[:, [v]] for v, dim in enumerate([7, 5])]
    bases, regressors = ([rng.normal(size=(x.shape[1], 3)) for x in data] for _ in range(2))
    codes, model = rng.random((40, 3)), daimc.DAIMC(n_clusters=3)

    def objective():
        return model._objective(data, PRESENT, codes, bases, regressors)

    for _ in range(4):
        values = [objective()]
        for v in 0, 1:
            bases[v] = daimc.fit_basis(data[v], codes * PRESENT[:, [v]], regressors[v], 10)
        values.append(objective())
        codes = daimc.fit_codes(data, PRESENT, codes, bases)
        values.append(objective())
        regressors = [daimc.fit_regressor(u, b, 1) for u, b in zip(bases, regressors, strict=True)]
        assert (np.diff([*values, objective()]) < 0).all()
        product = codes @ bases[0].T
        codes, bases = daimc.normalise(codes, bases)
        assert_allclose(codes @ bases[0].T, product)
        assert_allclose(codes.sum(axis=0), 1)
        assert codes.min() >= 0


def test_daimc_takes_two_steps_on_codes_that_have_nearly_settled(rng, monkeypatch):
    data = [rng.normal(size=(40, dim)) * PRESENT[:, [v]] for v, dim in enumerate([7, 5])]
    bases, codes = [rng.normal(size=(x.shape[1], 3)) for x in data], rng.random((40, 3))
    for _ in range(3):
        codes = daimc.fit_codes(data, PRESENT, codes, bases)
    found = daimc.fit_codes(data, PRESENT, codes, bases)
    monkeypatch.setattr(daimc, "MAX_CODE_STEPS", 1)
    once = daimc.fit_codes(data, PRESENT, codes, bases)
    assert_array_equal(found, daimc.fit_codes(data, PRESENT, once, bases))
    assert not np.array_equal(found, once)


def test_ueaf_infers_only_the_missing_rows_and_lowers_their_error(rng):
    seen, codes = PRESENT[:, 0], rng.normal(size=(40, 3))
    view = ueaf.View(rng.random((seen.sum(), 12)), seen, 3, 0.5, rng)
    observed, laplacian = view.data[seen], np.diag(view.degrees) - view.links.toarray()

    def error():
        inferred = view.data[~seen]
        roughness = np.trace(inferred @ laplacian @ inferred.T)
        return np.square(view.data - codes @ view.basis.T).sum() + 0.5 * roughness

    for _ in range(3):
        before = error()
        assert view.fit(codes) == pytest.approx(error()) and error() < before
        assert_allclose(view.basis.T @ view.basis, np.eye(3), atol=1e-12)
        assert_array_equal(view.data[seen], observed)


def test_ueafs_graph_has_rows_on_the_simplex_and_no_loops(rng):
    similarity = ueaf.Similarity(300, rng)  # more than one block of rows
    similarity.fit(*rng.normal(size=(2, 300, 3)), pull=0.5)
    assert_allclose(similarity.matrix.sum(axis=1), 1, atol=1e-5)
    assert similarity.matrix.min() == 0 and not similarity.matrix.diagonal().any()
    assert_allclose(ueaf.on_simplex(np.array([[0.9, 0.5, -1]])), [[0.7, 0.3, 0]])


def test_a_view_of_low_rank_takes_ueafs_weight_only_as_published():
    (telling, _), labels = planted(dims=(12, 4), separation=8)
    vague = np.random.default_rng(1).normal(size=(120, 3)) + 4 * np.eye(3)[labels // 2]
    views = [telling, vague]  # the second cannot tell two of the classes apart
    settings = {"n_clusters": 3, "max_iter": 15, "starts": 3, "random_state": 0}
    published, ours = (
        estimator("ueaf", preset=p, **settings).fit(views) for p in ("paper", "fast")
    )
    assert published.weights_[1] > 0.7 and accuracy(labels, published.labels_) < 0.75
    assert ours.weights_.tolist() == [0.5, 0.5] and accuracy(labels, ours.labels_) > 0.9


def test_ueafs_weights_sum_to_one():
    model = ueaf.UEAF(n_clusters=3, learn_weights=True, max_iter=3, starts=1, random_state=0).fit(
        VIEWS
    )
    assert model.weights_.sum() == pytest.approx(1) and model.weights_.min() > 0
