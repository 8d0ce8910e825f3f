"""Raw values are prepared by their kind, and wild samples decide nothing."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import imcbench
from imcbench.cli import main
from imcbench.clustering.output.report.page import report_page
from imcbench.clustering.output.request import Request
from planted import planted

QUICK = {"method": "mean-kmeans", "preset": "fast", "subsamples": 0}
GROUPS = np.arange(90) % 3
IDS = [f"p{number}" for number in range(90)]


def raw(kind, seed=0):
    """Three groups, in samples whose depth or loading differs much more than the groups do."""
    fixed, rng = np.random.default_rng(9), np.random.default_rng(seed)
    logs = fixed.normal(4, 1, 80) + fixed.normal(0, 0.3, (3, 80))[GROUPS]
    levels = np.exp(logs + rng.normal(0, 0.2, logs.shape) + rng.normal(0, 0.7, (90, 1)))
    values = rng.poisson(levels) if kind == "counts" else 1e4 * levels
    return pd.DataFrame(values, IDS).add_prefix("g")


@pytest.mark.parametrize("form", ["file", "frame", "array", "anndata"])
@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_raw_values_cluster_by_composition_in_every_form(tmp_path, kind, form):
    def given(frame):
        frame.to_csv(tmp_path / "rna.csv")
        if form == "anndata":
            return pytest.importorskip("anndata").AnnData(frame.astype(float))
        return {"file": tmp_path, "frame": {"rna": frame}, "array": [frame.to_numpy()]}[form]

    result = imcbench.cluster(given(raw(kind)), 3, **QUICK)
    assert ari(GROUPS, result.labels) == 1 and kind in result.preparation[0] and not result.doubts
    new = result.predict(given(raw(kind, seed=1) * 3)).cluster
    assert (new.fillna(-1) == result.labels).mean() > 0.95
    kept = imcbench.cluster(given(raw(kind)), 3, transform="none", **QUICK)
    np.testing.assert_allclose(kept.data.views[0], raw(kind))
    assert not kept.preparation and "follow each sample's total" in kept.doubts[0]


def test_only_cluster_prepares_and_only_the_views_that_have_no_transform(tmp_path):
    for name in "abc":
        raw("counts").add_prefix(name).to_csv(tmp_path / f"{name}.csv")
    assert not imcbench.load(tmp_path).transforms
    done = imcbench.cluster(tmp_path, 3, transform=["a=log", "b=none"], **QUICK).data.transforms
    assert {name: own["steps"] for name, own in done.items()} == {"a": ["log"], "c": ["counts"]}


def test_wild_samples_are_named_and_decide_nothing():
    views, labels = planted(90, (30, 20))
    views[0][[4, 7]] *= 300
    views[1][7] = np.nan
    covariates = pd.DataFrame({"months": np.arange(90) + 0.5, "died": 1})
    result = imcbench.cluster(views, 3, subsamples=2, covariates=covariates, survival="months,died")
    assert result.wild_samples().to_numpy().tolist() == [[n, "view1", "wild values"] for n in "58"]
    table = result.table()
    assert ari(np.delete(labels, 7), table.cluster.dropna()) == 1
    assert table.confidence[4] == 0.333 and table.loc[7].drop("id").isna().all()
    assert result.survival().events.sum() == 89 and "wild values" in str(result)
    assert len(result.labels) == len(result.embedding()) == len(result.filled()[0]) == 90
    np.testing.assert_array_equal(result.embedding()[8:], result.estimator.embedding_[7:])
    assert "wild values" in report_page(result, Request(command="", seed=0, subsamples=2))


def test_a_small_distant_group_is_not_wild():
    views, _ = planted(90, (30, 20))
    views[0][:5] += 50
    assert imcbench.cluster(views, 4, **QUICK).wild_samples().empty


def test_samples_with_almost_no_reads_get_no_cluster(bench, capsys):
    counts = raw("counts")
    counts.iloc[3], counts.iloc[5] = 1 * (np.arange(80) == 0), 1 * (np.arange(80) % 9 == 0)
    counts.to_csv("rna.csv")
    flags = ["--clusters=3", "--method=mean-kmeans", "--subsamples=0", "--save=model"]
    assert main(["cluster", "rna.csv", *flags, "--out=out.csv"]) == 0
    assert "p5    rna     almost no reads" in capsys.readouterr().out
    assert main(["assign", "model", "rna.csv", "--out=again.csv"]) == 0
    for name in "out.csv", "again.csv":
        found = pd.read_csv(name, index_col=0).cluster
        assert found.index[found.isna()].tolist() == ["p3", "p5"]
        assert ari(np.delete(GROUPS, [3, 5]), found.dropna()) == 1


def test_new_samples_that_are_already_logged_are_refused():
    for kind in "counts", "intensities":
        result = imcbench.cluster({"rna": raw(kind)}, 3, **QUICK)
        with pytest.raises(imcbench.InputError, match="'rna'"):
            result.predict({"rna": np.log2(1 + raw(kind, seed=1))})
