import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from imcbench import MultiViewData
from imcbench.clustering.evidence import markers as module
from imcbench.clustering.evidence import totals
from imcbench.clustering.evidence.markers import markers, strongest

LABELS = np.arange(90) % 3


def traits(data, labels):
    return strongest(markers(data, labels))


def test_markers_are_students_test_on_the_observed_values(monkeypatch):
    monkeypatch.setattr(module, "_BLOCK_ENTRIES", 200)
    rng = np.random.default_rng(0)
    view = 1e6 + rng.normal(size=(90, 7))
    view[LABELS == 1, 4] += 3
    view[rng.random(view.shape) < 0.2] = np.nan
    table = markers(MultiViewData([view, rng.normal(size=(90, 2))]), LABELS).query("view=='view1'")
    assert len(table) == 21 and table.query("cluster == 1").feature.iloc[0] == "column 5"
    for row in table.to_dict("records"):
        column = pd.Series(view[:, int(row["feature"][-1]) - 1])
        inside, outside = (column[(row["cluster"] == LABELS) == side].dropna() for side in (1, 0))
        difference = (inside.mean() - outside.mean()) / column.std()
        expected = len(inside), difference, stats.ttest_ind(inside, outside).pvalue
        assert (row["n"], row["difference"], row["p"]) == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(table.fdr, multipletests(table.p, method="fdr_bh")[1])


def test_what_cannot_be_tested_has_no_p_and_is_no_trait():
    constant, exact = np.full(90, 0.1), (LABELS == 0) * 1.0
    rare = np.where(np.arange(90) < 3, np.arange(90), np.nan)
    data = MultiViewData([np.c_[constant, rare, exact]], feature_names=[["same", "rare", "exact"]])
    table = markers(data, LABELS)
    assert set(table.feature[table.fdr.notna()]) == {"exact"} and table.p[0] < 1e-100
    assert traits(data, LABELS).feature.tolist() == ["exact"] * 3
    assert traits(data, np.zeros(90, int)).empty


def test_traits_are_the_three_strongest_of_all_views_and_ties_keep_their_order():
    strong = (LABELS == 0) + np.random.default_rng(0).normal(0, 0.1, 90)
    weak = strong + np.random.default_rng(1).normal(0, 1, 90)
    found = traits(MultiViewData([np.c_[weak, -strong], np.c_[3 * strong, strong]]), LABELS)
    assert list(found) == ["cluster", "view", "feature", "mean", "mean_of_others", "difference"]
    assert found.cluster.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    names = (found.view + " " + found.feature)[:3].tolist()
    assert names == ["view1 column 2", "view2 column 1", "view2 column 2"]


def test_clusters_of_sequencing_depth_are_doubted_and_others_are_not():
    rng = np.random.default_rng(0)
    depth = rng.lognormal(0, 1, 90)
    counts = rng.poisson(depth[:, None] * rng.lognormal(3, 1, (3, 40))[LABELS]).astype(float)
    counts[:9] = np.nan
    data = MultiViewData([counts, rng.normal(size=(90, 30)) + depth[:, None]], view_names="ab")
    [doubt] = totals.doubts(data, depth.argsort().argsort() // 30)
    assert "total in a" in doubt and "cpm" in doubt
    assert totals.doubts(data, LABELS) == totals.doubts(data, np.zeros(90, int)) == []


def test_totals_from_before_a_transform_count_and_change_the_remedy():
    view = np.random.default_rng(0).normal(size=(90, 5))
    before = {"sample_totals": {"view1": 10.0**LABELS}, "transforms": {"view1": {"steps": ["cpm"]}}}
    [doubt] = totals.doubts(MultiViewData([view], **before), LABELS)
    assert "from 1 in cluster 0 to 100 in cluster 2" in doubt and "--transform" not in doubt
