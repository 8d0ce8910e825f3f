"""Every term of an objective counts: fits against dense formulas, with no weight negligible."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_sylvester, subspace_angles
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist

from imcbench import fill, hide, scale
from imcbench_plugins.methods import bmvc, daimc, eerimvc, img, pic, pvc, ueaf
from imcbench_plugins.methods.shared.algebra import polar, spread, unit_rows
from imcbench_plugins.methods.shared.observed import observed_rows
from imcbench_plugins.methods.shared.spectral import leading_of_graph, normalised
from planted import planted

VIEWS = hide(planted(n_samples=40, separation=3)[0], "view", 0.4)
ROWS, PRESENT = observed_rows(VIEWS)
COMMON = {"n_clusters": 3, "random_state": 0}


def squared(matrix):
    return np.square(matrix).sum()


def between(points):
    return cdist(points, points, "sqeuclidean")


def laplacian(links):
    symmetric = (links + links.T) / 2
    return np.diag(symmetric.sum(axis=1)) - symmetric


def assert_minimum_over_nonnegatives(values, gradient):
    assert_allclose(np.minimum(values, gradient), 0, atol=1e-7)


def test_pvcs_codes_and_bases_each_minimise_the_whole_objective():
    rng = np.random.default_rng(0)
    data = [spread(np.abs(x), seen) for x, seen in zip(ROWS, PRESENT.T, strict=True)]
    codes, bases = rng.random((40, 3)), [rng.random((3, x.shape[1])) for x in data]
    factors = pvc.Factors(data, PRESENT, codes, bases, pvc.PVC(**COMMON, sparsity=0.3, sweeps=500))

    def residual(v):
        return (codes @ bases[v] - data[v]) * PRESENT[:, [v]]

    factors.fit_bases()
    for v in 0, 1:
        assert_minimum_over_nonnegatives(bases[v], codes.T @ residual(v))
    for has in [True, False], [False, True], [True, True]:
        factors.fit_codes(has)
    sparsity = PRESENT @ (0.3 * np.array([[6], [4]]) / 3)
    misfit = sum(2 * residual(v) @ bases[v].T for v in (0, 1))
    assert_minimum_over_nonnegatives(codes, misfit + sparsity)


def test_img_follows_its_dense_updates():
    ridge, graph_weight, spread_weight, paired = 0.5, 0.3, 0.8, PRESENT.all(axis=1)
    data = [np.nan_to_num(x / np.sqrt(np.nansum(x**2, axis=0))) for x in VIEWS]
    codes = np.random.default_rng(0).random((40, 3))
    copy, multiplier, links = codes.copy(), np.zeros((40, 3)), np.full((40, 40), 1 / 40)
    for penalty in 0.1 * 1.1 ** np.arange(4):
        gram = codes[paired].T @ codes[paired] + ridge * np.eye(3)
        bases = [np.linalg.solve(gram, codes[paired].T @ x[paired]) for x in data]
        for i, has in enumerate(PRESENT):
            own = np.flatnonzero(has)
            gram = sum(2 * bases[v] @ bases[v].T for v in own) + penalty * np.eye(3)
            aim = sum(2 * bases[v] @ data[v][i] for v in own) - multiplier[i] + penalty * copy[i]
            codes[i] = np.linalg.solve(gram, aim)
        system = 2 * graph_weight * laplacian(links) + penalty * np.eye(40)
        copy = np.linalg.solve(system, multiplier + penalty * codes)
        costs = graph_weight * between(copy) / (4 * spread_weight)
        links = ((1 + costs.sum(axis=0)) / 40 - costs).clip(0)
        multiplier += penalty * (codes - copy)
    links = (links + links.T) * (1 - np.eye(40)) / 2
    scaling = links.sum(axis=1, keepdims=True) ** -0.5
    expected = scaling * np.linalg.eigh(scaling * links * scaling.T)[1][:, :-4:-1]

    weights = {"ridge": ridge, "graph_weight": graph_weight, "spread_weight": spread_weight}
    model = img.IMG(**COMMON, **weights, max_iter=4, starts=1).fit(VIEWS)
    assert_allclose(np.abs(model.embedding_), np.abs(expected), atol=1e-7)
    assert model.diagnostics_["gap"] == pytest.approx(np.abs(codes - copy).max())


def test_daimc_follows_its_dense_updates(monkeypatch):
    monkeypatch.setattr(daimc, "MAX_CODE_STEPS", 1)
    alignment, sparsity, identity = 0.7, 0.4, np.eye(3)
    model = daimc.DAIMC(**COMMON, alignment=alignment, sparsity=sparsity, max_iter=3, starts=1)
    data = [np.nan_to_num(unit_rows(x)) for x in VIEWS]
    codes, bases = daimc.normalise(*model._start(data, PRESENT))
    regressors = [u @ np.linalg.inv(u.T @ u + 1e-5 * identity) for u in bases]
    for _ in range(3):
        raising = lowering = 0
        for v, (x, b) in enumerate(zip(data, regressors, strict=True)):
            own = codes * PRESENT[:, [v]]
            u = solve_sylvester(alignment * b @ b.T, own.T @ own, x.T @ own + alignment * b)
            raising += (x @ u).clip(0) + own @ (-u.T @ u).clip(0)
            lowering += (-x @ u).clip(0) + own @ (u.T @ u).clip(0)
            bases[v] = u
        codes, bases = daimc.normalise(codes * np.sqrt(raising / lowering), bases)
        regressors = [
            np.linalg.solve(u @ u.T + np.diag(sparsity / 2 / np.linalg.norm(b, axis=1)), u)
            for u, b in zip(bases, regressors, strict=True)
        ]
    objective = sum(
        squared((x - codes @ u.T)[seen])
        + alignment * (squared(b.T @ u - identity) + sparsity * np.linalg.norm(b, axis=1).sum())
        for x, seen, u, b in zip(data, PRESENT.T, bases, regressors, strict=True)
    )
    model.fit(VIEWS)
    assert_allclose(model.embedding_, codes, atol=1e-5)
    assert model.objective_[-1] == pytest.approx(objective, rel=1e-4)


def test_ueaf_follows_its_dense_updates():
    views = hide(planted(n_samples=14, dims=(12, 10))[0], "view", 0.4)  # few, so F is exact
    (rows, present), rng = observed_rows(views), np.random.default_rng(0)
    features, graph, rank = 0.5, 0.2, 0.02
    parts = [ueaf.View(x, seen, 3, features, rng) for x, seen in zip(rows, present.T, strict=True)]
    links, weights = ueaf.Similarity(14, rng).matrix.astype(float), np.full(2, 0.5)
    for _ in range(3):
        spectrum = np.linalg.eigh(laplacian(links))[1][:, :3]
        mean = np.average([part.data @ part.basis for part in parts], 0, weights**3)
        codes = np.linalg.solve(np.eye(14) + graph * laplacian(links**2), mean)
        aims = -rank * between(spectrum) / (2 * graph * sum(weights**3))
        links = ueaf.on_simplex(aims / between(codes).clip(1e-10) - 1e9 * np.eye(14))
        graph_term, errors = graph / 2 * np.vdot(between(codes), links**2), np.zeros(2)
        for v, (part, seen) in enumerate(zip(parts, present.T, strict=True)):
            roughness = features * laplacian(part.links.toarray())
            part.basis = polar(part.data.T @ codes)
            smoothing = np.linalg.inv(np.eye(len(roughness)) + roughness)
            part.data[~seen] = inferred = codes[~seen] @ part.basis.T @ smoothing
            errors[v] = squared(part.data - codes @ part.basis.T)
            errors[v] += np.vdot(inferred @ roughness, inferred)
            errors[v] += features * len(inferred) * graph_term
        weights = errors**-0.5 / sum(errors**-0.5)

    settings = {"feature_weight": features, "graph_weight": graph, "rank_weight": rank}
    model = ueaf.UEAF(**COMMON, **settings, learn_weights=True, max_iter=3, starts=1).fit(views)
    assert_allclose(model.embedding_, unit_rows(codes), atol=1e-4)
    assert_allclose(model.weights_, weights, atol=1e-5)
    rank_term = rank * np.linalg.eigvalsh(laplacian(links))[:3].sum()
    objective = (weights**3 @ errors + rank_term) / present.sum()
    assert model.objective_[-1] == pytest.approx(objective, rel=1e-4)


def test_eerimvc_ends_where_no_block_can_raise_its_objective(monkeypatch):
    monkeypatch.setattr(eerimvc, "TOLERANCE", 1e-14)
    model = eerimvc.EERIMVC(**COMMON, prior_weight=0.7, max_iter=500)
    partitions, model.prior_ = eerimvc.base_partitions(ROWS, PRESENT, 3)
    model._fuse(partitions, PRESENT)
    turned = [each @ polar(each.T @ model.consensus_) for each in partitions]
    aim = np.tensordot(model.weights_, turned, 1) + 0.7 * model.prior_
    assert_allclose(model.consensus_, polar(aim), atol=1e-5)
    assert model.objective_[-1] == pytest.approx(np.vdot(model.consensus_, aim))
    agreements = np.tensordot(turned, model.consensus_)
    assert_allclose(model.weights_, agreements / np.linalg.norm(agreements), atol=1e-6)


def test_pics_weights_minimise_perturbation_plus_roughness():
    links = [pic.adaptive_links(x, seen, 5) for x, seen in zip(ROWS, PRESENT.T, strict=True)]
    graphs = [normalised(s + s.T) for s in pic.completed(links, PRESENT)]
    spectra = [leading_of_graph(graph, 3) for graph in graphs]
    gram = sum(
        np.array([[np.vdot(a @ u, b @ u) for a in graphs] for b in graphs]) for _, u in spectra
    )
    roughness = 0.05 * np.linalg.norm(gram) / 2  # with two views, Q ∝ [[1, −1], [−1, 1]]

    def objective(first):
        mixed = first * graphs[0] + (1 - first) * graphs[1]
        perturbation = sum(squared(mixed @ u - u * values) for values, u in spectra)
        return perturbation + roughness * (2 * first - 1) ** 2

    model = pic.PIC(**COMMON, n_neighbors=5, smoothness=0.05).fit(VIEWS)
    first = minimize_scalar(objective).x
    assert_allclose(model.weights_, [first, 1 - first], atol=1e-5)
    expected = np.linalg.eigh((first * graphs[0] + (1 - first) * graphs[1]).toarray())[1][:, -3:]
    assert subspace_angles(model.embedding_, unit_rows(expected)).max() < 1e-4


def test_a_round_of_bmvc_follows_its_dense_updates():
    ridge, variance, clustering, rng = 0.3, 0.2, 0.02, np.random.default_rng(0)
    settings = {"ridge": ridge, "variance_weight": variance, "clustering_weight": clustering}
    before, after = (
        bmvc.BMVC(**COMMON, **settings, fill_views=True, n_rounds=n).fit(VIEWS) for n in (1, 2)
    )
    features = [bmvc.anchor_features(x, 6, rng) for x in fill(scale(VIEWS))]
    projections = [
        np.linalg.solve((1 - variance) * x.T @ x + ridge * np.eye(6), x.T @ before.embedding_)
        for x in features
    ]
    fits = np.array([x @ u for x, u in zip(features, projections, strict=True)])
    votes = np.tensordot(before.weights_**5, fits, 1)
    codes = np.sign(votes + clustering * before.centres_[before.labels_])
    assert_array_equal(after.embedding_, codes)
    errors = np.array(
        [
            squared(codes - fit) - variance * squared(fit) + ridge * squared(u)
            for fit, u in zip(fits, projections, strict=True)
        ]
    )
    assert_allclose(after.weights_, errors**-0.25 / sum(errors**-0.25))


def test_bmvc_gives_a_tied_bit_the_sign_that_balances_its_centre():
    codes = np.ones((2, 20))
    codes[0, 0] = -1
    centres, _ = bmvc.binary_clusters(codes, np.zeros(2, int), n_clusters=1)
    assert centres.tolist() == [[-1] + [1] * 19]
