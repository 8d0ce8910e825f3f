import numpy as np
import pandas as pd
import pytest

from boards import grid, report
from imcbench.report import significance
from imcbench.report.figures import pareto_front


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


def test_the_bootstrap_interval_is_about_two_standard_errors_each_way():
    values = pd.DataFrame({"spread": [0.0, 2.0] * 50, "constant": 3.0})
    ends = significance.intervals(values)
    assert ends.to_numpy() == pytest.approx(np.array([[0.8, 1.2], [3, 3]]), abs=0.021)


def test_seeds_and_rates_do_not_make_up_for_too_few_datasets(tmp_path):
    values = ordered(5, "ab")
    rows = [row for s in range(9) for r in (0, 0.5) for row in grid(values, seed=s, rate=r)]
    page = report(tmp_path, rows, "--focus=a")
    assert "too few datasets" in page and "below 0.0625" in page and "| cannot tell |" in page


def test_the_chosen_method_is_set_against_the_rest(tmp_path):
    page = report(tmp_path, grid(ordered(8)), "--focus=b")
    assert "| a | 0 | 8 | -4.50 | 0.0078 | 0.016 | worse |" in page
    assert "| c | 8 | 0 | +4.50 | 0.0078 | 0.016 | better |" in page


@pytest.mark.parametrize(("higher", "front"), [(True, ["a", "c"]), (False, ["a", "b"])])
def test_the_pareto_front_has_those_that_nothing_quicker_beats(higher, front):
    points = pd.DataFrame({"seconds": [1, 2, 3, 4], "score": [5, 4, 9, 9]}, list("abcd"))
    assert list(pareto_front(points, higher).index) == front
