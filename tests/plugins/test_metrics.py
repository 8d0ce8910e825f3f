from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from imcbench import Metric
from imcbench.plugin import registry
from imcbench.plugin.targets import resolve

labelings = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=30)


def score(name, true, predicted):
    return resolve(registry.find(Metric, name).target)(np.array(true), np.array(predicted))


@given(labelings)
def test_acc_is_the_best_of_all_matchings(pairs):
    best = max(sum(t == match[p] for t, p in pairs) for match in permutations(range(5)))
    assert score("acc", *zip(*pairs, strict=True)) == pytest.approx(best / len(pairs))


@given(labelings)
def test_the_f_score_counts_pairs(pairs):
    together = np.array([(a[0] == b[0], a[1] == b[1]) for a, b in combinations(pairs, 2)])
    if together.any():
        expected = 2 * together.all(axis=1).sum() / together.sum()
        assert score("f-score", *zip(*pairs, strict=True)) == pytest.approx(expected)


def test_nmi_and_purity_of_a_split_class():
    true, predicted = [0, 0, 1, 1], [0, 0, 1, 2]
    information = entropy([2, 2])
    assert score("nmi", true, predicted) == pytest.approx(
        2 * information / (information + entropy([2, 1, 1]))
    )
    assert (score("purity", true, predicted), score("purity", predicted, true)) == (1, 0.75)


@pytest.mark.parametrize("name", registry.records(Metric))
def test_renamed_classes_score_one(name):
    assert score(name, [0, 0, 1, 1, 2, 2], [2, 2, 0, 0, 1, 1]) == pytest.approx(1)


@given(labelings)
@example([(0, 0)])
@example([(0, 0), (0, 0), (0, 1)])
@example([(0, 0), (1, 1), (2, 2)])
@example([(n % 4, n % 6) for n in range(200_000)])  # products of its pairs exceed 64 bits
def test_nmi_and_ari_are_those_of_scikit_learn(pairs):
    true, predicted = zip(*pairs, strict=True)
    nmi = normalized_mutual_info_score(true, predicted)
    assert score("nmi", true, predicted) == pytest.approx(nmi, abs=1e-12)
    assert score("ari", true, predicted) == adjusted_rand_score(true, predicted)
