"""The verdict on a clustering, and the evidence that comes with it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import imcbench
from imcbench.cli import main
from imcbench.clustering.evidence import trust
from imcbench.clustering.evidence.consensus import consensus
from imcbench.clustering.evidence.separation import separation
from imcbench.clustering.evidence.shuffling import shuffled_copy
from imcbench.clustering.placing.reduction import points_of
from planted import planted

QUICK = {"method": "mean-kmeans", "preset": "fast", "subsamples": 0}


def along(position, rng):
    """Two views in which the samples lie along one line."""
    shapes = [(len(position), width) for width in (20, 12)]
    return [np.outer(position, rng.normal(size=s[1])) + rng.normal(size=s) for s in shapes]


def test_a_shuffled_copy_keeps_the_covariance_and_the_gaps_and_loses_the_clusters():
    views, labels = planted(n_samples=600, n_clusters=2, separation=10)
    copy = shuffled_copy(views, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(np.hstack(copy).T), np.cov(np.hstack(views).T), atol=0.3)
    halves = points_of(copy).views[0][:, 0] > 0
    assert (
        separation(points_of(copy), halves.astype(int)) < 0 < separation(points_of(views), labels)
    )
    views[0][:300] = views[1][300:310, 0] = np.nan
    for view, copied in zip(views, shuffled_copy(views, np.random.default_rng(0)), strict=True):
        assert (np.isnan(view) == np.isnan(copied)).all()
        np.testing.assert_allclose(np.nanstd(copied, axis=0), np.nanstd(view, axis=0), rtol=0.15)


def test_auto_calls_a_gradient_one_group():
    rng = np.random.default_rng(0)
    views = imcbench.hide(along(rng.normal(size=90), rng), "view", 0.3)
    result = imcbench.cluster(views, subsamples=4)
    assert not result.labels.any() and "one group" in result.doubts[0]
    counts = result.counts().set_index("clusters")
    assert counts.chosen.idxmax() == 1 and counts.runner_up.idxmax() == result.n_asked
    assert result.table().second_choice.isna().all() and not result.predict(views).cluster.any()


@pytest.mark.parametrize("count", [2, 4])
def test_slices_of_a_flat_gradient_are_stable_and_yet_doubted(count):
    rng = np.random.default_rng(0)
    views = along(rng.uniform(-3, 3, 300), rng)
    result = imcbench.cluster(views, count, method="mean-kmeans", subsamples=4)
    assert result.n_clusters == count and result.stability.overall > 0.7
    assert "separation" in result.doubts[0]


def test_random_mutations_beside_real_clusters_raise_no_doubt():
    views, labels = planted(n_samples=90, dims=(30, 20), n_clusters=2)
    views.append(1.0 * (np.random.default_rng(0).random((90, 60)) < 0.015))
    result = imcbench.cluster(views, 2, subsamples=2)
    assert adjusted_rand_score(labels, result.labels) == 1 and not result.doubts


@pytest.mark.parametrize("method", [None, "mean-kmeans"])
def test_the_chosen_count_has_the_most_evidence_and_the_runner_up_the_next(method):
    result = imcbench.cluster(planted(n_samples=60)[0], method=method, subsamples=0)
    ranked = result.counts().sort_values("evidence", ascending=False, ignore_index=True)
    assert ranked.clusters[0] == 3 and ranked.index[ranked.chosen].tolist() == [0]
    assert ranked.index[ranked.runner_up].tolist() == [1] and "runner-up" in str(result)


def test_a_view_that_decides_alone_is_named():
    views = {
        "rna": planted(dims=[20], separation=15)[0][0],
        "dust": planted(120, [8], 3, 0, 1)[0][0],
    }
    result = imcbench.cluster(views, 3, **QUICK)
    alone = result.contributions().set_index("view").alone
    assert alone["rna"] > 0.95 and alone["dust"] < 0.2
    assert [doubt[:18] for doubt in result.doubts] == ["View 'rna' decides"]


def test_a_sample_between_two_clusters_is_unsure_and_names_the_other():
    views, labels = planted(n_samples=300)
    for view in views:
        view[0] = view[labels != 2].mean(axis=0)
    table = imcbench.cluster(views, 3, **QUICK).table()
    assert table.confidence.idxmin() == 0 and table.confidence.median() > 0.99
    assert {table.cluster[0], table.second_choice[0]} == {table.cluster[3], table.cluster[1]}


def test_a_consensus_outvotes_each_methods_own_errors():
    truth = np.arange(90) % 3
    found = {name: (truth + n + (np.arange(90) // 10 == n)) % 3 for n, name in enumerate("abc")}
    assert adjusted_rand_score(truth, consensus(found)) == 1


def test_several_methods_are_compared(bench):
    views, labels = planted()
    odd = bench.method("Odd", "return np.arange(120) // 40")
    result = imcbench.cluster(views, 3, method=f"{odd},mean-kmeans,k-pod", subsamples=0)
    assert adjusted_rand_score(labels, result.labels) == 1
    assert result.agreement()["k-pod"].round(1).tolist() == [0, 1, 1]
    assert any("disagree" in doubt for doubt in result.doubts)


def test_large_data_is_fitted_whole_only_once(bench, monkeypatch):
    monkeypatch.setattr(trust, "_SUBSAMPLE_SIZE", 100)
    monkeypatch.setattr(trust, "_COPY_SIZE", 100)
    method = bench.method(body="print(len(views[0]), file=open('sizes', 'a'))")
    views = [view + 9 * (np.arange(1000) % 2)[:, None] for view in planted(1000, separation=0)[0]]
    result = imcbench.cluster(views, 2, method=method)
    first, *others = np.loadtxt("sizes")
    assert first == 1000 and max(others) == 100
    assert result.stability.per_sample.mean() > 0.98 and not result.doubts


def test_a_result_survives_pickling_and_shows_names_as_text_in_a_notebook():
    views = dict(zip(["<b>", "b"], planted()[0], strict=True))
    for method in "mean-kmeans", None:
        result = imcbench.cluster(views, 3, method=method, subsamples=0)
        again = pickle.loads(pickle.dumps(result))
        pd.testing.assert_frame_equal(again.predict(views), result.predict(views))
        assert "3 clusters" in repr(again) and "&lt;b&gt;" in again._repr_html_()
    assert (again.estimator.predict(list(views.values())) == result.labels).all()


def test_one_command_goes_from_files_to_a_report(bench, capsys):
    views, labels = planted()
    (folder := bench.folder / "cohort").mkdir()
    ids = pd.Index([f"p{number}" for number in range(120)], name="id")
    for name, view in zip("ab", views, strict=True):
        pd.DataFrame(view, ids).add_prefix(f"={name}").to_csv(folder / f"{name}.csv")
    clinical = {"batch": labels, "months": 1 + 10 * labels + np.arange(120) / 100, "died": 1}
    pd.DataFrame(clinical, ids)[::-1].to_csv(folder / "clinical.csv")
    command = ["cluster", "cohort", "--clusters=3", "--method=mean-kmeans", "--subsamples=0"]
    command += ["--covariates=cohort/clinical.csv", "--out=cohort/out.csv", "--markers=m.csv"]
    for wrong in "--survival=months,dead", "--out=cohort/clinical.csv", "--report=report.txt":
        assert main([*command, wrong]) == 2
    assert not (folder / "out.csv").exists()
    assert main([*command, "--survival=months,died", "--report=report.html"]) == 0
    said = capsys.readouterr()
    assert "log-rank" in said.out.lower() and "cannot be told apart in 'batch'" in said.err
    assert "log-rank" in (bench.folder / "report.html").read_text().lower()
    assert pd.read_csv("m.csv").feature.str.startswith("'=").all()
    result = imcbench.cluster("cohort", 3, covariates="cohort/clinical.csv", **QUICK)
    assert result.data.view_names == ["a", "b"]
    (folder / "clinical.csv").unlink()
    with pytest.warns(UserWarning, match="result of clustering"):
        assert imcbench.load("cohort").view_names == ["a", "b"]
