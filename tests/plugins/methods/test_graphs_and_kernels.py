"""The invariants of EE-R-IMVC, PIC and BMVC, and the memory of those that avoid n × n."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from sklearn.metrics import normalized_mutual_info_score

import imcbench
from imcbench import hide
from imcbench_plugins.methods import bmvc, eerimvc, pic
from imcbench_plugins.methods.shared.observed import observed_rows
from imcbench_plugins.methods.shared.spectral import leading, leading_of_graph, normalised
from planted import planted

VIEWS = hide(planted(dims=(6, 4, 5), separation=3)[0], "view", 0.5)
ROWS, PRESENT = observed_rows(VIEWS)


def test_eerimvc_climbs_among_orthonormal_partitions_and_keeps_the_observed_rows():
    model = eerimvc.EERIMVC(n_clusters=3)
    partitions, model.prior_ = eerimvc.base_partitions(ROWS, PRESENT, 3)
    before = np.array(partitions)
    model._fuse(partitions, PRESENT)
    assert (np.diff(model.objective_) >= -1e-12).all() and np.ptp(model.objective_) > 0
    assert_allclose(model.consensus_.T @ model.consensus_, np.eye(3), atol=1e-10)
    assert np.linalg.norm(model.weights_) == pytest.approx(1)
    assert_array_equal(np.array(partitions)[PRESENT.T], before[PRESENT.T])
    for partition, seen in zip(partitions, PRESENT.T, strict=True):
        assert_allclose(partition[~seen].T @ partition[~seen], np.eye(3), atol=1e-10)


def test_a_heavy_prior_is_eerimvcs_answer():
    model = eerimvc.EERIMVC(n_clusters=3, prior_weight=1e8, starts=1).fit(VIEWS)
    assert_allclose(model.consensus_, model.prior_, atol=1e-6)


def test_pics_completed_graphs_are_stochastic_and_their_spectra_end_at_one():
    links = [pic.adaptive_links(x, seen, 10) for x, seen in zip(ROWS, PRESENT.T, strict=True)]
    for graph in pic.completed(links, PRESENT):
        assert_allclose(graph.sum(axis=1), 1)
        values = np.linalg.eigvalsh(normalised(graph + graph.T).toarray())
        assert values[0] >= -1 and values[-1] == pytest.approx(1)


def test_pics_weights_lie_on_the_simplex_and_ignore_the_eigenvectors_signs():
    links = [pic.adaptive_links(x, seen, 10) for x, seen in zip(ROWS, PRESENT.T, strict=True)]
    graphs = [normalised(s + s.T) for s in pic.completed(links, PRESENT)]
    spectra = [leading_of_graph(graph, 3) for graph in graphs]
    weights = pic.least_perturbing_weights(graphs, spectra, 0.1)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1) and np.ptp(weights) > 0
    spectra[1][1][:, 1] *= -1
    assert_allclose(pic.least_perturbing_weights(graphs, spectra, 0.1), weights, atol=1e-7)


def test_pic_weighs_identical_views_alike():
    assert_allclose(pic.PIC(n_clusters=3).fit([ROWS[0]] * 3).weights_, 1 / 3, atol=1e-6)


def test_bmvc_has_binary_codes_and_each_sample_at_a_nearest_centre():
    model = bmvc.BMVC(n_clusters=3, random_state=0).fit(VIEWS)
    assert {*model.embedding_.ravel()} == {*model.centres_.ravel()} == {-1, 1}
    distances = (model.embedding_[:, None] != model.centres_).sum(axis=2)
    assert_array_equal(distances[range(120), model.labels_], distances.min(axis=1))
    assert model.weights_.sum() == pytest.approx(1)


@pytest.mark.parametrize(("dataset", "least"), [("handwritten", 0.7), ("cub", 0.6)])
def test_bmvc_finds_the_classes_of_complete_data(catalogue, dataset, least):
    data = imcbench.load(dataset)
    order = np.random.default_rng(0).permutation(len(data.labels))
    found = bmvc.BMVC(n_clusters=10, random_state=0).fit_predict([x[order] for x in data.views])
    assert normalized_mutual_info_score(data.labels[order], found) > least


def test_bmvc_tells_apart_the_samples_that_lack_the_widest_view():
    views, labels = planted(n_samples=300, dims=(9, 4, 4), separation=10)
    views[0][:100] = np.nan
    found = bmvc.BMVC(n_clusters=3, random_state=0).fit_predict(views)
    assert normalized_mutual_info_score(labels[:100], found[:100]) > 0.9


def test_bmvcs_clusters_follow_the_gaps_only_when_they_are_filled():
    views, labels = planted(n_samples=300, dims=(40, 40), separation=5)
    views = hide(views, "view", 0.7)
    gaps = imcbench.presence(views) @ [1, 2]
    filled, ours = (
        imcbench.estimator("bmvc", preset=preset, n_clusters=3, random_state=0).fit_predict(views)
        for preset in ("paper", "fast")
    )
    assert normalized_mutual_info_score(gaps, filled) > 0.2
    assert normalized_mutual_info_score(gaps, ours) < 0.05
    assert normalized_mutual_info_score(labels, ours) > 0.7


@pytest.mark.parametrize("method", [bmvc.BMVC, eerimvc.EERIMVC])
def test_the_units_of_a_feature_do_not_matter_to_a_kernel(method):
    rescaled = [view * 8.0 ** np.arange(view.shape[1]) for view in VIEWS]
    first, second = (method(n_clusters=3, random_state=0).fit(v) for v in (VIEWS, rescaled))
    assert_array_equal(first.embedding_, second.embedding_)


def test_bmvcs_hash_is_the_minimum_of_its_term():
    rng = np.random.default_rng(0)
    features, codes = rng.normal(size=(50, 8)), rng.choice([-1.0, 1.0], (50, 4))

    def term(u):
        fitted = features @ u
        return ((codes - fitted) ** 2).sum() - 0.01 * (fitted**2).sum() + 0.003 * (u**2).sum()

    fitted, penalty = bmvc.Hash(features, bmvc.BMVC(n_clusters=2)).fit(codes)
    best = np.linalg.lstsq(features, fitted, rcond=None)[0]
    assert ((codes - fitted) ** 2).sum() + penalty == pytest.approx(term(best))
    for step in 1e-5 * rng.normal(size=(10, 8, 4)):
        assert term(best + step) > term(best)


def test_lanczos_agrees_with_a_full_decomposition():
    matrix = np.random.default_rng(0).normal(size=(450, 450))
    values, vectors = leading((matrix + matrix.T).dot, 450, 4)
    assert_allclose(values, np.linalg.eigvalsh(matrix + matrix.T)[:-5:-1])
    assert_allclose((matrix + matrix.T) @ vectors, vectors * values, atol=1e-3)


def test_each_part_of_a_graph_brings_its_own_eigenvalue_one():
    graph = normalised(csr_array(block_diag(*[np.ones((150, 150))] * 4)))
    assert_allclose(leading_of_graph(graph, 5)[0], [1, 1, 1, 1, 0], atol=1e-10)


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("pvc", {"max_iter": 2}),
        ("img", {"max_iter": 5, "starts": 1}),
        ("daimc", {"max_iter": 2, "starts": 1}),
        ("pic", {}),
        ("imvc-cbg", {"max_iter": 2, "n_init": 1}),
        ("simvc-sa", {"max_iter": 2, "n_init": 1}),
        ("bmvc", {"n_anchors": 50, "n_bits": 16, "n_rounds": 1}),
    ],
)
def test_memory_stays_below_one_byte_per_pair_of_samples(method, params):
    views = hide(planted(n_samples=8000)[0], "view", 0.3)
    model = imcbench.estimator(method, preset="fast", n_clusters=3, random_state=0, **params)
    tracemalloc.start()
    model.fit(views)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2
