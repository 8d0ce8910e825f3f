import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from imcbench import hide
from imcbench_plugins.methods.fusion import observed
from imcbench_plugins.methods.fusion.observed import Observed
from imcbench_plugins.methods.fusion.pairs import AllPairs, NearPairs
from imcbench_plugins.methods.fusion.penalties import PENALTIES, make_penalty
from imcbench_plugins.methods.fusion.solver import descend, solve
from planted import planted


@pytest.fixture(scope="module")
def data():
    """More features than the solver takes at once."""
    return Observed.of(hide(planted(n_samples=45, dims=(40, 30))[0], "entry", 0.4))


@pytest.fixture(params=["near", "all"])
def pairs(request, data):
    return AllPairs() if request.param == "all" else NearPairs.of(*data.nearest(20, 0))[0]


@pytest.mark.parametrize("name", PENALTIES)
def test_each_weight_is_the_derivative_over_twice_the_distance(name):
    penalty, d, h = make_penalty(name, scale=2.0, power=0.3), np.linspace(0.05, 5, 30), 1e-6
    slope = (penalty.value((d + h) ** 2) - penalty.value((d - h) ** 2)) / (2 * h)
    assert penalty.weight(d**2) == pytest.approx(slope / (2 * d), rel=1e-5)


def test_the_penalties_have_their_published_form():
    values = [make_penalty(name, 2.0, 0.5).value(np.array(16.0)) for name in ("h1", "lp", "l1")]
    assert values == pytest.approx([1 - np.exp(-4), 16.02**0.25, 16.02**0.5])


def test_conjugate_gradients_match_a_dense_solve(data, pairs):
    weights = np.random.default_rng(0).uniform(size=len(pairs.squared_distances(data.values)))
    laplacian = pairs.laplacian(weights)
    dense = laplacian @ np.eye(45)
    expected = [
        np.linalg.solve(np.diag(seen) + dense, values)
        for seen, values in zip(data.seen.T, data.values.T, strict=True)
    ]
    found = solve(laplacian, data, data.values, tolerance=1e-10)
    assert found == pytest.approx(np.transpose(expected), abs=1e-8)


@pytest.mark.parametrize("name", PENALTIES)
def test_the_objective_never_rises_on_a_fixed_graph(data, pairs, name):
    penalty, squared = make_penalty(name, 20.0, 0.5), pairs.squared_distances(data.values)
    rounds = descend(data, pairs, penalty, data.values, squared, [2] * 12)
    objective = np.array([each.objective for each in rounds])
    assert (np.diff(objective) <= 1e-9).all()
    assert objective[-1] < 0.999 * objective[0]


def test_the_rounds_end_where_the_stated_objective_is_flat(data):
    penalty, start = make_penalty("h1", 20.0, 0.5), data.values
    *_, last = descend(data, AllPairs(), penalty, start, pdist(start) ** 2, [1] * 40)

    def objective(centres):
        misfit = np.sum((data.seen * (centres - data.values)) ** 2)
        return misfit + last.lambda_ * np.sum(1 - np.exp(-(squareform(pdist(centres)) ** 2) / 40))

    assert last.objective == pytest.approx(objective(last.centres))
    assert objective(0.995 * last.centres) > last.objective < objective(1.005 * last.centres)


def test_first_distances_are_shrunk_by_how_little_is_shared(data):
    table = np.where(data.seen, data.values, np.nan)
    gaps = (table[:, None] - table) ** 2
    expected = 70 * (np.nansum(gaps, axis=2) + 6) / ((~np.isnan(gaps)).sum(axis=2) + 3)
    np.fill_diagonal(expected, np.inf)
    neighbours, squared = data.nearest(5, 0)
    assert squared == pytest.approx(np.take_along_axis(expected, neighbours, axis=1))
    assert np.sort(squared) == pytest.approx(np.sort(expected)[:, :5])


def test_searching_in_parts_finds_neighbours_in_the_right_cluster(monkeypatch):
    monkeypatch.setattr(observed, "MAX_PART", 50)
    views, labels = planted(n_samples=140, separation=20)
    neighbours, _ = Observed.of(views).nearest(4, 0)
    assert (labels[neighbours] == labels[:, None]).all()
    assert (neighbours != np.arange(140)[:, None]).all()
