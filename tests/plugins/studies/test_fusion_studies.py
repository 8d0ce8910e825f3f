from types import SimpleNamespace

import numpy as np
import pytest

from imcbench import MultiViewData
from imcbench_plugins.studies.fusion import bound, centres, guarantee, penalties, success

LAB = SimpleNamespace(seeds=[0, 1])


def test_the_more_a_penalty_saturates_the_more_gap_it_leaves():
    table, _ = penalties.study(LAB)
    gap = table[table.spread < 0.1].groupby("penalty").gap.max()
    assert gap["l1"] < 0.3 < gap["lp"] < 0.99 < gap["h1"]


def test_the_bound_rises_with_size_and_observed_share_and_falls_with_kappa():
    table, _ = bound.study(LAB, cluster_sizes=[5, 50], kappas=[0.3, 0.6], observed=[0.6, 0.9])
    failure = table.log10_failure_bound.to_numpy().reshape(2, 2, 2)
    assert (np.diff(failure, axis=0) > 0).all()
    assert (np.diff(failure, axis=1) < 0).all()
    assert (np.diff(failure, axis=2) < 0).all()


def test_single_values_and_a_large_kappa_give_one_row_with_no_guarantee():
    table, _ = bound.study(LAB, cluster_sizes=10, kappas=1.2, observed=0.5)
    assert table.note.str.startswith("no guarantee applies").tolist() == [True]


def test_trials_succeed_where_the_bound_promises_it_and_fail_with_almost_no_data():
    table, _ = success.study(LAB, separations=16, observed=[0.03, 0.6])
    assert table.success_rate.tolist() == [0, 1]
    assert table.success_bound.tolist() == pytest.approx([0, 1])


def test_no_guarantee_covers_wine():
    table, _ = guarantee.study(LAB, datasets="wine")
    assert table.kappa[0] > 1
    assert "no guarantee applies" in table.note[0]


@pytest.mark.parametrize(("sizes", "note"), [([5, 5], ""), ([5, 4], "classes of one size")])
def test_tight_classes_get_a_bound_if_their_sizes_are_equal(monkeypatch, sizes, note):
    labels = np.repeat([0, 1], sizes)
    data = MultiViewData([np.outer(labels, np.ones(100))], labels)
    monkeypatch.setattr(guarantee, "load", lambda name: data)
    (row,) = guarantee.study(LAB, datasets="tight")[0].itertuples()
    assert (row.kappa, row.coherence) == pytest.approx((0, 1))
    assert (note in row.note and np.isnan(row.success_bound)) if note else row.success_bound > 0.99


def test_the_centres_of_the_simulated_set_fuse_into_three():
    table, figure = centres.study(LAB, datasets="simulated", rates=0.5)
    assert table[["acc_given_k", "acc_without_k", "clusters_found"]].values.tolist() == [[1, 1, 3]]
    assert figure.axes[0].get_title() == "50% missing, finds 3"
