import math
from itertools import product

import numpy as np
import pytest

from imcbench import InputError, NotApplicable
from imcbench_plugins.methods.fusion.theory import (
    geometry,
    log_failure_bound,
    log_pair_bound,
    success_bound,
)

SETTING = {"n_features": 50, "observed": 0.6, "kappa": 0.5, "coherence": 1.5}
BETA = 1 - (1 - (math.e / 2) ** -9) * (1 - math.exp(-18 * 0.75**2 / 1.5**2))


def bound(n_clusters, size, **changes):
    return log_failure_bound(n_clusters=n_clusters, cluster_size=size, **SETTING | changes)


def test_geometry_of_four_points():
    found = geometry(np.array([[0, 0], [1, 0], [4, 4], [4, 4.5]]), list("aabb"))
    assert (found.epsilon, found.delta) == (1, 5)
    assert found.kappa == pytest.approx(2**0.5 / 5)
    assert found.coherence == pytest.approx(2 * 4.5**2 / (3**2 + 4.5**2))


def test_one_point_in_two_classes_has_infinite_kappa():
    assert geometry(np.array([[0.0], [1], [1]]), [0, 0, 1]).kappa == np.inf


def test_the_pair_bound_has_its_closed_form():
    assert log_pair_bound(**SETTING) == pytest.approx(math.log(BETA))
    assert log_pair_bound(**SETTING | {"observed": 0}) == 0


@pytest.mark.parametrize("size", [2, 5, 30])
def test_the_bound_for_k_clusters_reduces_to_the_one_for_two(size):
    two = sum(BETA ** (i * (size - i)) * math.comb(size, i) ** 2 for i in range(1, size))
    assert bound(2, size) == pytest.approx(math.log(two))


@pytest.mark.parametrize(("n_clusters", "size"), [(3, 6), (4, 5), (5, 3)])
def test_the_convolution_equals_the_sum_over_ordered_tuples(n_clusters, size):
    total = sum(
        BETA ** ((size**2 - sum(m * m for m in parts)) / 2)
        * math.prod(math.comb(size, m) for m in parts)
        for parts in product(range(size + 1), repeat=n_clusters)
        if sum(parts) == size and np.count_nonzero(parts) >= 2
    )
    assert bound(n_clusters, size) == pytest.approx(math.log(total))


def test_a_thousand_points_a_cluster_leave_only_the_swaps_of_one_point():
    swaps = math.log(3 * 2 * 1000**2) + 999 * math.log(BETA)
    assert bound(3, 1000) == pytest.approx(swaps)


def test_a_bound_above_one_promises_nothing():
    assert success_bound(bound(2, 1000, observed=0.001)) == 0
    assert success_bound(math.log(0.25)) == pytest.approx(0.75)


def test_no_guarantee_applies_from_kappa_one():
    with pytest.raises(NotApplicable, match="no guarantee applies"):
        bound(2, 10, kappa=1)


@pytest.mark.parametrize("bad", [{"observed": 50}, {"kappa": np.nan}, {"n_features": 2.5}])
def test_a_bad_value_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        bound(2, 10, **bad)


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for i, group in enumerate(rest):
            yield [*rest[:i], [items[0], *group], *rest[i + 1 :]]


def ideal_solutions(points, epsilon):
    """Every best partition. A group can share a centre if it spans at most ε in each feature."""
    feasible = [
        sorted(groups)
        for groups in partitions(list(range(len(points))))
        if all(np.ptp(points[group], axis=0).max() <= epsilon for group in groups)
    ]
    fused = [sum(math.comb(len(group), 2) for group in groups) for groups in feasible]
    return [groups for groups, count in zip(feasible, fused, strict=True) if count == max(fused)]


def test_the_ideal_problem_recovers_the_clusters_when_kappa_is_below_one():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], 2)
    outcomes = {True: [], False: []}
    for spread in np.linspace(0.2, 2, 40):
        points = labels[:, None] + spread * rng.uniform(size=(6, 3))
        found = geometry(points, labels)
        right = ideal_solutions(points, found.epsilon) == [[[0, 1], [2, 3], [4, 5]]]
        outcomes[found.kappa < 1].append(right)
    assert len(outcomes[True]) >= 5
    assert all(outcomes[True])
    assert not all(outcomes[False])
