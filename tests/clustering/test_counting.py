"""How many clusters: small cohorts, subgroups and near ties."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import imcbench
from imcbench.clustering.evidence.trust import Stability
from planted import planted

KMEANS = {"method": "mean-kmeans", "subsamples": 4}
GROUPS = np.repeat([0, 1, 2], [70, 45, 35])


def nested():
    """Groups 1 and 2 are relatives: well apart, and much further from group 0."""
    rng = np.random.default_rng(0)
    places = np.array([[0, 0], [30, 4], [30, -4]])[GROUPS]
    turns = (np.linalg.qr(rng.normal(size=(8, 2)))[0].T for _ in range(2))
    return [places @ turn + rng.normal(size=(150, 8)) for turn in turns]


def test_only_a_test_with_enough_samples_answers_one_group():
    small, large = (imcbench.cluster(planted(n, separation=0)[0], **KMEANS) for n in (30, 150))
    assert small.n_clusters > 1 and small.too_small and "too small to confirm" in small.doubts[0]
    assert large.n_clusters == 1 and not large.too_small and len(large.tree()) == 1
    clear = imcbench.cluster(planted(40, n_clusters=2, separation=9)[0], **KMEANS)
    assert clear.n_clusters == 2 and not clear.too_small and not clear.doubts


def along(places, rng):
    turns = (np.linalg.qr(rng.normal(size=(width, 1)))[0].T for width in (20, 12))
    return [places[:, None] @ turn + rng.normal(size=(len(places), turn.size)) for turn in turns]


@pytest.mark.parametrize("seed", range(2))
def test_a_flat_gradient_is_one_group_and_groups_that_overlap_are_not(seed):
    rng = np.random.default_rng(seed)
    flat = imcbench.cluster(along(rng.uniform(0, 20, 150), rng), **KMEANS)
    assert flat.n_clusters == 1 and flat.stability.flat
    groups = np.arange(100) % 2
    overlapping = imcbench.cluster(along(2.5 * groups, rng), **KMEANS)
    assert ari(groups, overlapping.labels) > 0.4


def test_more_copies_are_clustered_only_if_they_could_change_the_verdict():
    clear, noise = (
        imcbench.cluster(planted(300, n_clusters=2, separation=apart)[0], 2, method="mean-kmeans")
        for apart in (12, 0)
    )
    assert len(clear.stability.shuffled_separation) == 2 and clear.stability.confirmed
    assert len(noise.stability.shuffled_separation) == 5 and noise.stability.like_noise


def test_a_given_number_stands_and_the_tree_has_the_subgroups():
    result = imcbench.cluster(nested(), 2, **KMEANS)
    tree = result.tree().set_index("group")
    assert tree.samples.to_dict() == {"all": 150, "0": 80, "0a": 45, "0b": 35, "1": 70}
    assert tree.confirmed["0a"] and tree.parent["0b"] == "0"
    assert ari(GROUPS, result.subgroups().group) == 1
    assert "    subgroup 0a: 45 samples; confirmed" in str(result)


def test_auto_takes_clear_subgroups_as_clusters_and_shows_their_family():
    result = imcbench.cluster(nested(), **KMEANS)
    assert result.counts().set_index("clusters").evidence.idxmax() == 2
    assert ari(GROUPS, result.labels) == 1 and (result.estimator.labels_ == result.labels).all()
    family = result.tree().set_index("group").loc["1+2"]
    assert (family.kind, family.samples, family.near_tie) == ("family", 80, 2)


def test_a_near_tie_is_shown_and_not_taken_without_a_valley(monkeypatch):
    scores = {2: 1.0, 3: 0.97, 4: 0.9}
    monkeypatch.setattr("imcbench.clustering.evidence.counting.silhouettes", lambda *_: scores)
    result = imcbench.cluster(planted(n_clusters=2, separation=9)[0], **KMEANS)
    assert result.n_clusters == 2 and result.counts().near_tie.tolist() == [False, True, False]
    subgroups = result.tree().query("kind == 'subgroup'")
    assert subgroups.near_tie.tolist() == [3, 3] and not subgroups.confirmed.any()
    assert subgroups.samples.sum() == 60 and "near tie of 3 clusters" in str(result)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_two_cores_give_what_one_gives():
    script = """
import os, numpy as np, imcbench
from imcbench.clustering import side_by_side as module
views, found = [np.random.default_rng(0).normal(size=(60, 5))], []
for cores in 1, 2:
    module.cpu_count = lambda: cores
    assert (os.getpid() in module.side_by_side([os.getpid] * 2)) == (cores == 1)
    own = imcbench.cluster(views, 2, method="mean-kmeans", subsamples=4).stability
    found.append([own.overall, *own.per_sample, *own.shuffled, *own.shuffled_separation])
np.testing.assert_allclose(*found)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


@pytest.mark.parametrize(
    ("stability", "depth", "doubt"),
    [(0.86, 1.2, "continuum"), (0.6, 1.2, "noise"), (0.86, 0.2, "noise"), (0.86, 1.6, "continuum")],
)
def test_a_shallow_valley_keeps_clusters_that_are_far_steadier_than_noise(stability, depth, doubt):
    found = Stability(stability, np.ones(300), [0.55] * 2, depth, [0.3] * 5, np.array([depth]))
    assert doubt in found.doubts[0] and not found.confirmed
    assert found.rejected == (doubt == "noise")


@pytest.mark.parametrize(("depth", "is_one_group"), [(0.8, True), (1.2, False)])
def test_steady_clusters_on_level_ground_need_a_deeper_valley(depth, is_one_group):
    found = Stability(0.86, np.ones(300), [0.55] * 2, depth, [0.0] * 5, np.array([depth]), True)
    assert found.rejected == is_one_group
