import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from boards import grid, report, section
from imcbench.benchmark.report import significance
from imcbench.benchmark.report.figures import pareto_front


def ordered(n_datasets, methods="abc"):
    """Every dataset puts the methods in the same order, by margins that all differ."""
    margins = np.arange(1, n_datasets + 1) / 100
    return {method: 0.9 - place * margins for place, method in enumerate(methods)}


def test_friedman_on_a_unanimous_order_has_its_closed_form():
    test = significance.friedman(pd.DataFrame(ordered(10)))
    assert test.statistic == pytest.approx(10 * 2) and test.p == pytest.approx(np.exp(-10))
    assert test.ranks.to_dict() == {"a": 1, "b": 2, "c": 3}
    assert test.critical_difference == pytest.approx(2.343 * np.sqrt(3 * 4 / 60), abs=1e-3)
    assert test.cliques() == [(0, 1), (1, 2)]


def test_methods_that_all_tie_are_one_clique():
    test = significance.friedman(pd.DataFrame(np.ones((6, 3))))
    assert test.p == 1 and test.cliques() == [(0, 2)]


def test_holm_multiplies_the_smallest_exact_p_by_the_number_of_rivals():
    merits = pd.DataFrame(ordered(8, "ab")).assign(same=lambda table: table["a"])
    tests = significance.paired_tests(merits, "a")
    assert tests.loc["b", ["wins", "losses", "p", "holm"]].tolist() == [8, 0, 2 / 256, 4 / 256]
    assert tests.loc["b", "lead"] == pytest.approx(0.045)
    assert tests.loc["same", ["wins", "losses", "holm"]].tolist() == [0, 0, 1]


def test_holm_is_that_of_statsmodels():
    p = [0.04, 0.001, 0.9, 0.012, 0.012, 0.6, 0.013]
    assert significance.holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_friedman_says_how_many_datasets_it_needs(tmp_path):
    assert "Friedman's test needs 5 datasets; there are 2." in report(tmp_path, grid(ordered(2)))


def test_seeds_and_rates_do_not_make_up_for_too_few_datasets(tmp_path):
    values = ordered(5, "ab")
    rows = [row for s in range(9) for r in (0, 0.5) for row in grid(values, seed=s, rate=r)]
    page = report(tmp_path, rows, "--focus=a")
    assert "too few datasets" in page and "below 0.0625" in page and "| cannot tell |" in page


def test_the_chosen_method_is_set_against_the_rest(tmp_path):
    page = report(tmp_path, grid(ordered(8)), "--focus=b")
    assert "| a | 0 | 8 | -4.50 | 0.0078 | 0.016 | worse |" in page
    assert "| c | 8 | 0 | +4.50 | 0.0078 | 0.016 | better |" in page


def test_the_pareto_front_has_those_that_nothing_quicker_beats():
    points = pd.DataFrame({"cpu_seconds": [1, 2, 3, 4], "rating": [5.0, 4, 9, 9]}, list("abcd"))
    assert list(pareto_front(points).index) == ["a", "c"]


def against_zero(leads):
    return significance.paired_tests(pd.DataFrame({"a": leads, "b": 0.0}), "a").loc["b"]


@pytest.mark.parametrize("zero", [0, 9e-7, -9e-7])
def test_wilcoxon_drops_a_tie_and_stays_exact(zero):
    assert against_zero([1, 2, 3, 4, 5, zero])[["wins", "losses", "p"]].tolist() == [5, 0, 0.0625]


@pytest.mark.parametrize("seed", range(5))
def test_wilcoxon_with_equal_leads_is_the_test_over_all_signs(seed):
    random = np.random.RandomState(seed)
    leads = random.choice([-2, -1, 1, 2, 3], 9)
    signed_ranks = stats.rankdata(abs(leads)) * np.sign(leads)
    signs = 1 - 2 * (np.arange(2**9)[:, None] >> np.arange(9) & 1)
    expected = np.mean(abs(signs @ signed_ranks) >= abs(signed_ranks.sum()))
    assert against_zero(leads + random.uniform(-4e-7, 4e-7, 9))["p"] == pytest.approx(expected)


@pytest.mark.parametrize("higher", [True, False])
def test_a_failure_loses_its_dataset_in_the_tests(tmp_path, higher):
    rows = grid({"a": [0.5] * 6, "b": [0.5] * 5}, metrics=f"acc:{'max' if higher else 'min'}")
    rows += [rows[0] | {"dataset": "d5", "method": "b", "acc": None, "status": "failed"}]
    assert "| b | 1 | 0 | – | 1 | 1 | cannot tell |" in report(tmp_path, rows)


def test_scores_within_a_millionth_tie_in_every_table_and_test(tmp_path):
    # Rounded to six digits, these two would differ.
    page = report(tmp_path, grid({"a": [0.5000004] * 8, "b": [0.5000006] * 8, "c": [0.500001] * 8}))
    for method in "abc":
        assert f"| 1 | {method} | 1000 | 8 of 8 | 50 % |" in page
        assert f"| {method} | **50.00** |" in section(page, "d0, masking")
    assert "χ²(2) = 0.0, p = 1." in page and "| c | 0 | 0 |" in page


@pytest.mark.parametrize(("other", "place"), [(0.500001, 1), (0.500002, 2)])
def test_a_tie_ends_at_a_millionth(tmp_path, other, place):
    assert f"| {place} | a |" in report(tmp_path, grid({"a": [0.5], "b": [other]}))


def test_a_slower_method_that_only_ties_is_not_on_the_pareto_front():
    points = pd.DataFrame({"cpu_seconds": [1, 2], "rating": [0.5, 0.5000009]}, list("ab"))
    assert list(pareto_front(points).index) == ["a"]


def test_friedmans_own_ranks_are_printed_beside_its_threshold(tmp_path):
    rows = grid({"a": [0.9] * 4 + [0.1], "b": [0.5] * 5, "c": [0.3] * 5})
    assert "where 1 is best: a 1.40, b 1.80, c 2.80." in report(tmp_path, rows)
