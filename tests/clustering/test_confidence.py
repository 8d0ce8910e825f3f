"""What the model learns: confidence, clusters that bend, samples like no cluster, other units."""

import io
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import imcbench
from imcbench.clustering.evidence.separation import separation
from imcbench.clustering.placing import judge
from imcbench.clustering.placing.model import learn_model
from imcbench.clustering.placing.reduction import points_of
from planted import planted

QUICK = {"method": "mean-kmeans", "preset": "fast", "subsamples": 0}


def learnt(views, labels):
    return learn_model(imcbench.MultiViewData(list(views)), {}, labels)


def rows(views, which):
    return [view[which] for view in views]


def rings(n_samples, seed):
    rng, labels = np.random.default_rng(seed), np.arange(n_samples) % 2
    angles = rng.uniform(0, 2 * np.pi, (2, n_samples, 1))
    circles = np.concatenate([np.cos(angles), np.sin(angles)], axis=2) * (1 + 2 * labels[:, None])
    return list(circles + rng.normal(0, 0.15, circles.shape)), labels


def test_overlapping_groups_are_right_as_often_as_the_confidence_says():
    """The labels are cut from the values, so they are far easier to predict than the groups."""
    views, truth = planted(6000, [4], n_clusters=2, separation=1.6)
    means = np.array([views[0][truth == group].mean(axis=0) for group in range(2)])
    labels = ((views[0][:, None] - means) ** 2).sum(axis=2).argmin(axis=1)
    model, held_out = learnt(rows(views, slice(2000)), labels[:2000])
    own = held_out.probabilities[np.arange(2000), labels[:2000]]
    assert own.mean() == pytest.approx((labels == truth).mean(), abs=0.04)
    placed = model.predict(rows(views, slice(2000, None))).assign(truth=truth[2000:]).dropna()
    for level in 0.8, 0.9, 0.95:
        near = placed[(placed.confidence - level).abs() < 0.03]
        assert (near.cluster == near.truth).mean() == pytest.approx(level, abs=0.06)


@pytest.mark.parametrize(("n_guessed", "n_useless"), [(50, 1), (110, 1), (60, 2)])
def test_a_sample_with_only_useless_views_is_near_chance(n_guessed, n_useless):
    [useful], labels = planted(150, [20])
    useless = list(np.random.default_rng(1).normal(size=(n_useless, 150, 6)))
    useful[:n_guessed] = np.nan
    labels[:n_guessed] = sum(useless)[:n_guessed, :3].argmax(axis=1)
    model, held_out = learnt([*useless, useful], labels)
    placed = model.predict([*useless, useful])
    assert held_out.probabilities[:n_guessed].max() < 0.45
    assert placed.confidence[:n_guessed].max() < 0.45 < 0.95 < placed.confidence[n_guessed:].mean()
    assert placed.cluster.tolist() == labels.tolist()


def test_guesses_that_were_learnt_from_the_other_samples_do_not_vouch_for_noise():
    [useful], labels = planted(300, [20], n_clusters=2)
    noise = np.random.default_rng(0).normal(size=(300, 30))
    guesser = np.linalg.lstsq(noise[200:], labels[200:] - 0.5, rcond=None)[0]
    useful[:200], labels[:200] = np.nan, noise[:200] @ guesser > 0
    assert learnt([useful, noise], labels)[1].probabilities[:200].max() < 0.55


def test_a_sample_that_lacks_the_one_telling_feature_is_near_chance():
    labels = np.arange(300) % 3
    view = np.random.default_rng(0).normal(size=(300, 4)) + np.outer(labels, [8, 0, 0, 0])
    placed = learnt([view], labels)[0].predict([view[:30] * [np.nan, 1, 1, 1]])
    assert placed.confidence.max() < 0.5


def test_a_view_given_twice_makes_no_sample_surer():
    [view], labels = planted(900, [5], separation=2)
    once, twice = (learnt([view] * n, labels)[1].probabilities for n in (1, 2))
    assert np.abs(once - twice).mean() < 0.02


def test_new_samples_on_rings_are_placed_and_those_outside_them_are_not():
    model, held_out = learnt(*rings(240, 0))
    views, labels = rings(400, 1)
    for given in views, [views[0], None]:
        assert (model.predict(given).cluster == labels).sum() >= 0.97 * 400
    assert held_out.probabilities.max(axis=1).mean() > 0.97
    outside = [view[labels == 1] * 2 for view in views]
    assert model.predict(outside, same_units=True).cluster.isna().mean() > 0.9


def test_a_valley_is_found_between_rings_and_not_in_a_disc_cut_into_rings():
    views, labels = rings(240, 0)
    assert separation(points_of(views), labels) > 5
    disc = np.random.default_rng(0).normal(size=(600, 2))
    assert separation(points_of([disc]), 1 * (np.linalg.norm(disc, axis=1) > 1.2)) < 0


def test_the_cohorts_own_samples_keep_their_clusters_in_any_order(monkeypatch):
    monkeypatch.setattr(judge, "MAX_SAMPLES", 200)  # as large data is learnt from in part
    monkeypatch.setattr(judge, "_BLOCK", 70)
    views, labels = planted(400, separation=2)
    views[0][0] = 40
    views = imcbench.hide(views, "entry", 0.2)
    model, held_out = learnt(views, labels)
    assert 0.7 < (held_out.probabilities.argmax(axis=1) == labels).mean() < 0.95
    assert model.predict(rows(views, slice(None, None, -1))).cluster.tolist() == [*labels[::-1]]


@pytest.mark.parametrize("dims", [(6, 5), (60, 40), (400, 5)])
def test_a_group_that_the_cohort_lacks_is_left_out_and_the_others_are_not(dims):
    views, labels = planted(1200, dims, n_clusters=4, separation=7)
    views = imcbench.hide([view + 8 for view in views], "view", 0.2)
    old = (np.arange(1200) < 200) & (labels < 3)
    model = learnt(rows(views, old), labels[old])[0]
    assert model.predict(rows(views, labels == 3)).cluster.isna().mean() > 0.9
    assert model.predict(rows(views, ~old & (labels < 3))).cluster.isna().mean() <= 0.03


def test_a_small_broad_cluster_is_not_left_out_more_than_the_others():
    rng, labels = np.random.default_rng(0), 1 * (np.arange(3300) % 15 == 0)
    view = rng.normal(size=(3300, 10)) * (1 + 2 * labels[:, None]) + 12 * labels[:, None]
    model = learnt([view[:300]], labels[:300])[0]
    assert model.predict([view[300:][labels[300:] == 1]]).cluster.isna().mean() <= 0.05


def test_a_model_holds_no_id_and_no_samples_values(tmp_path):
    views, labels = planted(40, (6, 50), separation=2)
    labels[0] = 3  # the mean of this cluster would be the sample
    ids = [f"patient-{number}" for number in range(40)]
    model = learn_model(imcbench.MultiViewData(views, ids=ids), {}, labels)[0]
    model.save(tmp_path / "model")
    assert b"patient" not in (tmp_path / "model").read_bytes()
    with ZipFile(tmp_path / "model") as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        stored = np.hstack([np.load(io.BytesIO(archive.read(name))).ravel() for name in names])
    assert not np.isin(np.hstack(views), stored).any()
    for view, classifier in zip(views, model.judge.classifiers, strict=True):
        points = classifier.reduction(view)
        assert np.linalg.norm(points[:, None] - classifier.mixture.means, axis=2).min() > 0.5
    assert model.predict(views).cluster.tolist() == labels.tolist()


def measured(width, level):
    """A model of two views around this level, and new samples."""
    views, labels = planted(300, (width, 8), separation=2 * width**0.5)
    views = [pd.DataFrame(view + level).add_prefix(f"v{n}_") for n, view in enumerate(views)]
    old = imcbench.cluster({"a": views[0][:150], "b": views[1][:150]}, 3, **QUICK)
    return old.model, *(view[150:].reset_index(drop=True) for view in views), labels[150:]


CHANGES = {
    "larger": lambda view: view * 1000,
    "smaller": lambda view: view / 10,
    "unlogged": lambda view: 2**view,
    "logged": lambda view: np.log1p(view.abs()) / 2,
}


@pytest.fixture(scope="module", params=[(5, 12), (5, 0), (80, 12), (80, 0)], ids=str)
def cohort(request):
    return measured(*request.param)


@pytest.mark.parametrize("change", CHANGES)
def test_a_view_on_another_scale_is_refused_by_name(cohort, change):
    model, a, b, _ = cohort
    with pytest.raises(imcbench.InputError, match=r"(?i)view 'a'.*--same-units"):
        model.predict({"a": CHANGES[change](a), "b": b})


def test_one_feature_in_other_units_is_refused_by_name_unless_the_user_insists(cohort):
    model, a, b, _ = cohort
    views = {"a": a.assign(v0_2=a.v0_2 * 88), "b": b}
    with pytest.raises(imcbench.InputError, match="'v0_2' of view 'a' is about"):
        model.predict(views)
    assert model.predict(views, same_units=True).cluster.isna().mean() > 0.8


def test_a_feature_with_an_offset_or_a_code_of_1_and_2_is_refused_by_name():
    [view], labels = planted(260, [6], separation=8)
    rare = np.arange(260) % 12 == 0
    old, new = np.split(np.c_[view + 37, rare], [200])
    model = learnt([old], labels[:200])[0]
    for column, offset, cause in (0, 273, "is about"), (6, 1, "had only 0 and 1"):
        with pytest.raises(imcbench.InputError, match=f"feature {column + 1} of .* {cause}"):
            model.predict([new + offset * np.eye(7)[column]])


def test_one_sample_or_one_cluster_is_not_taken_for_another_scale(cohort):
    model, a, b, labels = cohort
    for part in [*np.eye(150, dtype=bool)[:10], np.arange(150) < 6, labels == 0, labels == 2]:
        model.predict({"a": a[part], "b": b[part]})
    assert model.predict({"a": a, "b": b}).cluster.isna().mean() <= 0.03


def counted(kind):
    """A model of raw values with uneven totals, and new samples with their clusters."""
    rng, labels = np.random.default_rng(0), np.arange(180) % 3
    logs = (
        rng.normal(4, 1.5, 80) + rng.normal(0, 0.8, (3, 80))[labels] + rng.normal(0, 0.4, (180, 1))
    )
    view = rng.poisson(np.exp(logs)) if kind == "counts" else 1e4 * rng.lognormal(logs, 0.3)
    result = imcbench.cluster({"raw": view[:120]}, 3, **QUICK)
    assert result.data.transforms["raw"]["steps"] == [kind]
    return result.model, 1.0 * view[120:], result.labels[:60]


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_raw_values_may_be_in_any_unit_but_not_logged_or_nearly_empty(kind):
    model, view, labels = counted(kind)
    for scaled in view * 50, view / view.sum(axis=1, keepdims=True):
        assert (model.predict({"raw": scaled}).cluster == labels).sum() >= 58
    for logged in np.log2(1 + view), np.log(1 + view[:1]), np.log(1 + view) - 5:
        with pytest.raises(imcbench.InputError, match="View 'raw' is on another scale"):
            model.predict({"raw": logged})
    view[0] //= 500
    placed = model.predict({"raw": view})
    assert pd.isna(placed.cluster[0]) and placed.reason[0] == "almost no signal in raw"


@pytest.fixture(scope="module")
def two_groups():
    """A model, proper new samples with their clusters, and a shift of many features by a little."""
    views, labels = planted(900, [100], n_clusters=2, separation=10)
    shift = np.random.default_rng(0).choice([-0.55, 0.55], 100)
    return learnt(rows(views, slice(300)), labels[:300])[0], views[0][300:], labels[300:], shift


@pytest.mark.parametrize(("n_proper", "n_unseen"), [(0, 40), (0, 12), (150, 40)])
def test_a_group_that_moves_many_features_a_little_is_found_together(
    two_groups, n_proper, n_unseen
):
    model, view, labels, shift = two_groups
    unseen = view[labels == 0][-n_unseen:] + shift
    assert model.judge([unseen]).unlike.mean() < 0.6
    placed = model.predict([np.vstack([view[:n_proper], unseen])])
    assert placed.cluster[n_proper:].isna().mean() > 0.9
    assert placed.reason.str.contains("in a group of new samples").any()
    assert not (placed.confidence[n_proper:] > 0.8).any()
    assert (placed.cluster[:n_proper] == labels[:n_proper]).sum() >= 0.97 * n_proper


def test_all_clusters_shifted_alike_are_placed_but_not_surely(two_groups):
    model, view, labels, shift = two_groups
    assert model.predict([view]).confidence.quantile(0.05) > 0.99
    with pytest.warns(UserWarning, match="may be of another group"):
        placed = model.predict([view + 0.8 * shift])
    assert (placed.cluster == labels).sum() > 400 and placed.confidence.median() < 0.5


@pytest.mark.filterwarnings("ignore:6 of the 6 samples")
def test_repeats_of_one_strange_sample_are_no_group_and_alone_it_is_not_placed_surely(two_groups):
    model, view, labels, _ = two_groups
    row = model.judge([view]).strangeness.argsort()[-30]
    repeats = view[row] + np.random.default_rng(0).normal(0, 0.05, (6, 100))
    assert model.predict([repeats]).cluster.tolist() == [labels[row]] * 6
    assert model.predict([view[[row]]]).confidence[0] < 0.8
    assert model.predict([view]).confidence[row] > 0.99
