"""Batches: their offsets come off, and groups that go with them stay."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import imcbench
from imcbench.cli import main

QUICK = {"method": "mean-kmeans", "preset": "fast", "subsamples": 0}
GROUPS = np.arange(90) % 3
EVEN = np.arange(90) // 45
UNEVEN = 1 * ((GROUPS == 0) != (np.arange(90) < 9))  # batch 1 is group 0, in 90 % of samples


def cohort(batches, offset=1.0, seed=0, groups=GROUPS):
    """Two views. Every seed has the same groups and the same offsets."""
    fixed, rng = np.random.default_rng(9), np.random.default_rng(seed)
    return {
        name: 0.7 * fixed.normal(size=(3, width))[groups]
        + offset * 1.5 * fixed.normal(size=(9, width))[batches]
        + rng.normal(size=(len(groups), width))
        for name, width in [("rna", 60), ("protein", 40)]
    }


def clustered(views, batches, **options):
    return imcbench.cluster(
        views, 3, covariates=pd.DataFrame({"Batch": batches}), **QUICK | options
    )


@pytest.mark.parametrize("batches", [EVEN, UNEVEN, np.arange(90) // 15])
def test_offsets_come_off_however_the_groups_are_spread(batches):
    views = cohort(batches)
    result = clustered(views, batches)
    assert ari(GROUPS, result.labels) == 1 and not result.doubts
    assert "taken off rna, protein" in result.preparation[0]
    moved = result.data.views[0] - cohort(batches, offset=0)["rna"]
    assert moved.std(axis=0).mean() < 0.4
    kept = clustered(views, batches, batch="none")
    assert ari(GROUPS, kept.labels) < 0.8 and "--batch Batch" in kept.doubts[-1]


def test_groups_that_go_with_a_harmless_batch_lose_nothing():
    views = cohort(UNEVEN, offset=0)
    result = clustered(views, UNEVEN)
    np.testing.assert_array_equal(result.data.views[0], views["rna"])
    assert ari(GROUPS, result.labels) == 1 and not result.doubts


@pytest.mark.parametrize("batches", [GROUPS, 1 * (GROUPS == 0)])
def test_a_batch_that_is_a_group_is_called_neither(batches):
    result = clustered(cohort(batches, offset=0), batches)
    [doubt] = result.doubts
    assert ari(GROUPS, result.labels) == 1 and "cannot be told apart" in doubt


def confounded(seed, n, distance, offset, beside=0):
    """Two groups that are the batches in 90 % of samples. Two more may cross them evenly."""
    rng = np.random.default_rng(seed)
    groups, others = np.arange(n) % 2, np.arange(n) // 2 % 2
    batches = groups ^ (np.arange(n) < n // 10)
    clean = rng.normal(size=(n, 100)) + distance / 200**0.5 * rng.normal(size=(2, 100))[groups]
    clean += beside * rng.normal(size=(2, 100))[others]
    views = [clean + offset * rng.normal(size=(2, 100))[batches]]
    return views, batches, groups + 2 * others * (beside > 0)


@pytest.mark.parametrize("offset", [0.4, 1.2])
@pytest.mark.parametrize(
    ("n", "distance", "beside", "is_allowed"),
    [(60, 4, 0, False), (150, 4, 0, False), (150, 6, 0, True), (160, 6, 0.7, True)],
)
def test_weak_groups_in_batches_of_their_own_are_kept_or_named(
    n, distance, beside, is_allowed, offset
):
    views, batches, groups = confounded(0, n, distance, offset, beside)
    covariates = pd.DataFrame({"batch": batches})
    result = imcbench.cluster(views, groups.max() + 1, covariates=covariates, **QUICK)
    is_told = any("cannot be told apart" in doubt for doubt in result.doubts)
    assert ari(groups, result.labels) > 0.8 or (is_told and not is_allowed)


def test_a_shift_along_a_gradient_of_the_samples_is_kept():
    rng = np.random.default_rng(0)
    batches, axis = np.arange(200) % 2, rng.normal(size=300)
    clean = np.outer(rng.normal(size=200) + 1.5 * batches, axis / 2) + rng.normal(size=(200, 300))
    result = clustered([clean + 0.7 * rng.normal(size=(2, 300))[batches]], batches)
    before, after = (
        v[1::2].mean(axis=0) - v[::2].mean(axis=0) for v in (clean, *result.data.views)
    )
    assert np.linalg.norm(after - before) < 0.3 * np.linalg.norm(before)
    assert "was kept" in result.preparation[0] and "cannot be told apart" in result.doubts[0]


def test_gaps_mutations_and_samples_of_no_batch_stay_as_they_are():
    views = cohort(EVEN)
    views["protein"][::4] = views["rna"][1::4, :5] = np.nan
    views["rna"][:, -1] = EVEN
    result = clustered(views, np.where(np.arange(90) == 2, None, np.array(["a", "b"])[EVEN]))
    assert ari(np.delete(GROUPS, 2), np.delete(result.labels, 2)) == 1
    for before, after in zip(views.values(), result.data.views, strict=True):
        assert (np.isnan(before) == np.isnan(after)).all() and (before[2] == after[2]).all()
    assert (result.data.views[0][:, -1] == EVEN).all()


@pytest.mark.parametrize("groups", [GROUPS, np.minimum(GROUPS, 1), 0 * GROUPS])
def test_new_samples_of_known_and_new_batches_find_their_clusters(tmp_path, groups):
    result = clustered(cohort(EVEN), EVEN)
    result.save(tmp_path / "model")
    model, expected = imcbench.load_model(tmp_path / "model"), result.labels[groups]
    for batches, is_named in (EVEN, False), (EVEN, True), (2 * EVEN, True):
        covariates = pd.DataFrame({"Batch": batches}) if is_named else None
        found = model.predict(cohort(batches, seed=1, groups=groups), covariates=covariates)
        assert (found.cluster.fillna(-1) == expected).mean() > 0.95
    assert model.predict(cohort(0 * EVEN + 2, seed=1, groups=groups)).cluster.isna().all()


def test_the_commands_say_what_they_did_and_refuse_what_they_cannot(bench, capsys):
    ids = pd.Index([f"p{number}" for number in range(90)], name="id")
    (bench.folder / "data").mkdir()
    for name, view in cohort(EVEN).items():
        pd.DataFrame(view, ids).add_prefix(name).to_csv(f"data/{name}.csv")
    pd.DataFrame({"day": EVEN, "age": range(90)}, ids).to_csv("facts.csv")
    pd.DataFrame({"day": [7, *EVEN[1:]]}, ids).to_csv("new.csv")
    cluster = "cluster data --clusters=3 --method=mean-kmeans --subsamples=0 --out=o.csv --save=m"
    for command, status, words in [
        (f"{cluster} --batch=day", 2, "needs --covariates"),
        (f"{cluster} --covariates=facts.csv --batch=days", 2, "Did you mean 'day'"),
        (f"{cluster} --covariates=facts.csv --batch=age", 2, "90 different values"),
        (f"{cluster} --covariates=facts.csv --batch=day", 0, "--batch none"),
        ("assign m data --out=a.csv --covariates=new.csv", 2, "Batch '7' is new"),
        ("assign m data --out=a.csv --covariates=facts.csv", 0, "stored offsets"),
        ("assign m data --out=a.csv", 0, "known batch that it fits best"),
    ]:
        assert main(command.split()) == status and words in "".join(capsys.readouterr())
    own, assigned = (pd.read_csv(name).cluster for name in ("o.csv", "a.csv"))
    assert ari(GROUPS, own) == 1 and (own == assigned).all()
