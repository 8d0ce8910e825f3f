"""Each masking does what docs/protocol.md says. Seeds are fixed, so no test is flaky."""

import doctest
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import imcbench
from imcbench import InputError, presence

N = 6000


@pytest.fixture
def views():
    rng = np.random.default_rng(0)
    return [rng.normal(size=(N, dim)) for dim in (1, 2, 3)]


def lost(views, masking, rate, **params):
    return ~presence(imcbench.hide(views, masking, rate, **params))


def per_fifth(flags, by):
    """How many are flagged in each fifth, from the lowest to the highest."""
    return flags[np.argsort(by)].reshape(5, -1).sum(axis=1)


def fits(counts, shares=None):
    expected = None if shares is None else np.sum(counts) * np.divide(shares, np.sum(shares))
    return stats.chisquare(counts, expected).pvalue > 0.001


def test_view_draws_all_proper_subsets_alike(views):
    subsets = np.bincount(lost(views, "view", 1) @ [1, 2, 4], minlength=8)
    assert subsets[0] == subsets[7] == 0
    assert fits(subsets[1:7])


@pytest.mark.parametrize("masking", ["view", "entry", "per-view", "unbalanced"])
def test_gaps_ignore_position_and_values(masking, views):
    hidden = np.isnan(np.hstack(imcbench.hide(views, masking, 0.3)))
    assert all(fits(per_fifth(column, np.arange(N))) for column in hidden.T)
    other = imcbench.hide([-view for view in views], masking, 0.3)
    assert (np.isnan(np.hstack(other)) == hidden).all()


def test_entry_spreads_over_the_columns(views):
    assert fits(np.isnan(np.hstack(imcbench.hide(views, "entry", 0.5))).sum(axis=0))


def test_per_view_favours_no_pair_of_views(views):
    subsets = np.bincount(lost(views, "per-view", 0.4) @ [1, 2, 4])
    assert fits(subsets[[1, 2, 4]]) and fits(subsets[[3, 5, 6]])


def test_unbalanced_shares(views):
    assert lost(views, "unbalanced", 0.4).mean(axis=0).tolist() == [0.2, 0.4, 0.6]
    given = lost(views, "unbalanced", 0.3, weights=[2, 0, 1])
    assert given.mean(axis=0).tolist() == [0.6, 0, 0.3]


# The mean weight in each fifth, where weights run from 1 to 10.
RISING = 1 + 9 * np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def test_mar_follows_the_observed_view_and_nothing_else(views):
    missing = lost(views, "mar", 0.3)
    counts = per_fifth(missing.any(axis=1), views[0][:, 0])
    assert fits(counts, RISING) and not fits(counts)
    assert not missing[:, 0].any()
    assert fits(np.bincount(missing @ [0, 1, 2])[1:])
    assert (lost([views[0], -views[1], views[2][::-1]], "mar", 0.3) == missing).all()


def test_mar_takes_another_driver(views):
    missing = lost(views, "mar", 0.3, driver=3)
    assert not missing[:, 2].any()
    assert views[2][missing.any(axis=1)].mean() > 0.2


@pytest.mark.parametrize(("ratio", "shares"), [(10, RISING), (0.1, RISING[::-1]), (1, None)])
def test_mnar_follows_the_hidden_value(ratio, shares, views):
    hidden = np.isnan(np.hstack(imcbench.hide(views, "mnar", 0.2, ratio=ratio)))
    values = np.hstack(views)
    assert all(fits(per_fifth(hidden[:, c], values[:, c]), shares) for c in range(6))
    assert fits(per_fifth(hidden[:, 0], values[:, 1]))


@pytest.mark.parametrize("masking", ["mar", "mnar"])
def test_units_do_not_matter(masking, views):
    masked = [imcbench.hide(v, masking, 0.3) for v in (views, [np.exp(v) for v in views])]
    assert (np.isnan(np.hstack(masked[0])) == np.isnan(np.hstack(masked[1]))).all()


@pytest.mark.parametrize(
    ("masking", "params"),
    [
        ("mar", {"driver": 4}),
        ("mar", {"ratio": 0}),
        ("mnar", {"ratio": -1}),
        ("unbalanced", {"weights": [1, 2]}),
        ("unbalanced", {"weights": [0, 0, 0]}),
        ("unbalanced", {"weights": "1"}),
    ],
)
def test_bad_parameters_are_named(masking, params, views):
    with pytest.raises(InputError, match=f"{next(iter(params))} must be"):
        imcbench.hide(views, masking, 0.3, **params)


def test_the_worked_examples_in_the_docs():
    page = Path(__file__).parents[3] / "docs/protocol.md"
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted >= 6 and not result.failed
