"""The wrapper of mofapy2, which keeps that package's side effects from the caller."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

from boards import grid, report
from imcbench import InputError, Method, NotApplicable, estimator, hide
from imcbench.plugin import registry
from imcbench_plugins.methods.mofa import MOFA
from planted import planted

VIEWS, LABELS = planted(n_samples=90, dims=(8, 6, 7), separation=10)


@pytest.fixture
def fit():
    pytest.importorskip("mofapy2")
    return lambda views, **params: MOFA(n_clusters=3, random_state=0, **params).fit(views)


def test_without_the_package_it_is_not_listed_but_reports_describe_it(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    assert registry.described(Method).keys() - registry.records(Method).keys() == {"mofa"}
    with pytest.raises(InputError, match="mofa needs mofapy2"):
        estimator("mofa")
    report(tmp_path, grid({"mofa": [0.5]}), "--format=site")
    assert "Argelaguet" in (tmp_path / "site/method-mofa.html").read_text("utf-8")


@pytest.mark.parametrize(("masking", "rate"), [("view", 1), ("entry", 0.3)])
def test_planted_clusters_are_found_with_no_complete_sample(fit, masking, rate):
    model = fit(hide(VIEWS, masking, rate), max_iter=60)
    assert model.embedding_.shape == (90, 10) and adjusted_rand_score(LABELS, model.labels_) > 0.9
    # Three clusters span two directions, and the other factors are left to shrink.
    variances = np.sort(model.embedding_.var(axis=0))
    assert variances[-2:].sum() > 0.8 * variances.sum()


def test_constant_and_empty_columns_are_dropped_and_the_factors_capped(fit):
    view = np.c_[VIEWS[0][:, :3], np.full(90, 0.1), np.full(90, np.nan)]
    assert fit([view, np.ones((90, 2))], max_iter=2).embedding_.shape == (90, 3)
    with pytest.raises(NotApplicable, match="varies"):
        fit([np.ones((90, 2))])


def test_a_fit_repeats_and_leaves_no_trace(fit, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    filters, (_, keys, *position) = list(warnings.filters), np.random.get_state()
    assert_array_equal(*(fit(VIEWS, max_iter=3).embedding_ for _ in range(2)))
    assert capsys.readouterr() == ("", "") and not any(tmp_path.iterdir())
    _, keys_after, *position_after = np.random.get_state()
    assert (keys == keys_after).all() and position == position_after
    assert warnings.filters == filters


@pytest.mark.parametrize(
    ("inside", "outside"), [(TypeError, RuntimeError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_what_stops_the_package_is_raised_and_is_no_exit(fit, monkeypatch, inside, outside):
    def stop(model):
        raise inside("the cause")

    monkeypatch.setattr("mofapy2.run.entry_point.train_model", stop)
    with pytest.raises(outside, match="the cause"):
        fit(VIEWS)
