import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import imcbench
from imcbench import MultiViewData
from imcbench.clustering.evidence import markers as module
from imcbench.clustering.evidence import totals
from imcbench.clustering.evidence.markers import confirmed, in_words, markers, strongest
from imcbench.clustering.evidence.splits import Splits, splits

LABELS = np.arange(90) % 3
APART = Splits(np.arange(3), np.zeros(3))


def sides(view, row):
    column = pd.Series(view[:, row["column"] - 1])
    return [column[(row["cluster"] == LABELS) == side].dropna() for side in (1, 0)]


def test_between_real_clusters_p_is_of_the_rank_sum_test_on_the_observed_values(monkeypatch):
    monkeypatch.setattr(module, "_BLOCK_ENTRIES", 200)
    rng = np.random.default_rng(0)
    view = 1e6 + rng.normal(size=(90, 7)).round(1)
    view[LABELS == 1, 4] += 3
    view[rng.random(view.shape) < 0.2] = np.nan
    data = MultiViewData([view, rng.normal(size=(90, 2))])
    table = markers(data, LABELS, APART).query("view == 'view1'")
    assert len(table) == 21 and table.query("cluster == 1").feature.iloc[0] == "column 5"
    for row in table.to_dict("records"):
        inside, outside = sides(view, row)
        difference = (inside.mean() - outside.mean()) / pd.concat([inside, outside]).std()
        expected = len(inside), difference, stats.mannwhitneyu(inside, outside).pvalue
        assert (row["n"], row["difference"], row["p"]) == pytest.approx(expected, rel=1e-5, abs=0)
    np.testing.assert_allclose(table.fdr, multipletests(table.p, method="fdr_bh")[1])


@pytest.mark.parametrize("sparse_counts", [False, True])
def test_features_of_0_and_1_and_those_that_are_mostly_0_get_fishers_test(sparse_counts):
    rng = np.random.default_rng(0)
    view = (rng.random((90, 20)) < np.linspace(0.04, 0.12 if sparse_counts else 0.9, 20)) * 1.0
    view *= rng.integers(2, 9, view.shape) if sparse_counts else 1
    view[rng.random(view.shape) < 0.1] = np.nan
    table = markers(MultiViewData([view]), LABELS, APART).dropna()
    assert len(table) > 50 and set(table.binary) == {not sparse_counts}
    for row in table.to_dict("records"):
        counts = [[(side > 0).sum(), (side == 0).sum()] for side in sides(view, row)]
        assert row["p"] == pytest.approx(stats.fisher_exact(counts).pvalue)


def test_what_cannot_be_tested_has_no_p_and_a_binary_marker_is_told_in_shares():
    constant, exact = np.full(90, 0.1), (LABELS == 0) * 1.0
    rare = np.where(np.arange(90) < 3, np.arange(90), np.nan)
    data = MultiViewData([np.c_[constant, rare, exact]], feature_names=[["same", "rare", "exact"]])
    table = markers(data, LABELS, APART)
    assert set(table.feature[table.fdr.notna()]) == {"exact"}
    assert list(map(in_words, strongest(table).to_dict("records")))[:2] == [
        "more often exact (view1): 100%, others 0%",
        "less often exact (view1): 0%, others 50%",
    ]
    assert strongest(markers(data, np.zeros(90, int), splits(np.empty(0), []))).empty


def test_the_strongest_are_three_of_all_views_and_ties_keep_their_order():
    strong = (LABELS == 0) + np.random.default_rng(0).normal(0, 0.1, 90)
    weak = strong + np.random.default_rng(1).normal(0, 1, 90)
    data = MultiViewData([np.c_[weak, -strong], np.c_[3 * strong, strong]])
    found = strongest(markers(data, LABELS, APART))
    assert found.cluster.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    names = (found.view + " " + found.feature)[:3].tolist()
    assert names == ["view1 column 2", "view2 column 1", "view2 column 2"]


def test_valleys_are_tested_from_the_deepest_down():
    valleys = np.array([1.0, 4, 5, 9, 9, 2])  # 0 –1– 1, and 0 –4– 2 –2– 3
    found = splits(valleys, [0, -2])
    assert found.group.tolist() == [0, 0, 2, 3]
    np.testing.assert_allclose(found.p, stats.norm.sf([5 / 1.5**0.5] * 2 + [2] * 2))
    found = splits(valleys, [3, 3])
    assert len(set(found.group)) == 1 and found.p == pytest.approx([stats.norm.sf(1.5**-0.5)] * 4)


def test_nearly_level_ground_is_no_valley_however_high_the_ridge_of_the_copies():
    assert splits(np.array([1.5]), [-2.4] * 5).p == pytest.approx([0.05] * 2)


def test_slices_of_correlated_noise_have_no_markers():
    rng = np.random.default_rng(0)
    for count, subsamples in (2, 2), (3, 0), (4, 0):
        factors = rng.normal(size=(90, 2))
        views = [factors @ rng.normal(size=(2, 20)) + rng.normal(size=(90, 20)) for _ in "ab"]
        result = imcbench.cluster(views, count, subsamples=subsamples)
        plain = markers(result.data, result.labels, Splits(np.arange(count), np.zeros(count)))
        assert len(confirmed(plain)) > 20 and confirmed(result.markers()).empty
        assert result.traits().empty and "no marker is confirmed" in str(result)


def test_real_markers_are_found_and_what_only_slices_a_real_group_is_none(bench):
    rng = np.random.default_rng(0)
    view = rng.normal(size=(120, 20))
    view[:40, :5] += 3
    view[:, 5:10] += 2 * rng.normal(size=(120, 1))
    body = "return np.where(np.arange(120) < 40, 0, 1 + (views[0][:, 5:10].sum(axis=1) > 0))"
    result = imcbench.cluster([view], 3, method=bench.method(body=body), subsamples=0)
    found = confirmed(result.markers())
    assert len(found) == 15 and set(found.column) == {1, 2, 3, 4, 5}


def test_clusters_of_sequencing_depth_are_doubted_and_others_are_not():
    rng = np.random.default_rng(0)
    depth = rng.lognormal(0, 1, 90)
    counts = rng.poisson(depth[:, None] * rng.lognormal(3, 1, (3, 40))[LABELS]).astype(float)
    counts[:9] = np.nan
    data = MultiViewData([counts, rng.normal(size=(90, 30)) + depth[:, None]], view_names="ab")
    [doubt] = totals.doubts(data, depth.argsort().argsort() // 30)
    assert "total in a" in doubt and "a=counts" in doubt
    assert totals.doubts(data, LABELS) == totals.doubts(data, np.zeros(90, int)) == []


def test_totals_from_before_a_transform_count_and_change_the_remedy():
    view = np.random.default_rng(0).normal(size=(90, 5))
    before = {"sample_totals": {"view1": 10.0**LABELS}, "transforms": {"view1": {"steps": ["cpm"]}}}
    [doubt] = totals.doubts(MultiViewData([view], **before), LABELS)
    assert "from 1 in cluster 0 to 100 in cluster 2" in doubt and "--transform" not in doubt
