"""The maskings that change values, alone, combined, and through the benchmark."""

import pickle
import shlex

import numpy as np
import pytest

import imcbench
from bench import scores
from imcbench import InputError, presence
from imcbench.benchmark.engine.hashes import data_hash
from imcbench.cli import main
from imcbench.data.masks import shuffled_rows
from planted import planted

N = 400
NUMBERED = [np.tile(np.arange(float(N))[:, None], dim) for dim in (1, 2, 3)]
KEEPS_VIEWS = "pickle.dump(views, (HERE / f'seen{self.seed}.pkl').open('wb'))"


def changed_rows(before, after):
    pairs = zip(before, after, strict=True)
    return np.column_stack([(np.abs(a - b) > 0).any(axis=1) for a, b in pairs])


def equal(first, second):
    return np.array_equal(np.hstack(first), np.hstack(second), equal_nan=True)


def test_wrong_pairs_permutes_that_share_of_each_later_view_on_its_own():
    first, second, third = masked = imcbench.hide(NUMBERED, "wrong-pairs", 0.3)
    assert (first == NUMBERED[0]).all()
    for view in second, third:
        assert (view == view[:, :1]).all() and sorted(view[:, 0]) == list(range(N))
    moved = changed_rows(NUMBERED, masked)[:, 1:]
    assert all(115 <= count <= 120 for count in moved.sum(axis=0))  # a row may stay in place
    assert 20 < moved.all(axis=1).sum() < 55  # 36 by chance


def test_wrong_pairs_keeps_gaps_and_spares_samples_without_the_first_view():
    gappy = imcbench.hide(NUMBERED, "view", 0.6, seed=9)
    masked = imcbench.hide(gappy, "wrong-pairs", 1)
    assert (presence(masked) == presence(gappy)).all()
    moved, has_first = changed_rows(gappy, masked), presence(gappy)[:, 0]
    assert moved[has_first].any() and not moved[~has_first].any()


def test_noise_hits_one_view_of_that_share_with_twice_each_columns_deviation():
    rng = np.random.default_rng(0)
    views = [100 + rng.normal(size=(8000, 3)) * [1e-3, 50, 0], rng.exponential(size=(8000, 1))]
    views[1][:2000] = views[0][::3, 0] = np.nan
    masked = imcbench.hide(views, "noisy", 0.5)
    hit = changed_rows(views, masked)
    assert np.bincount(hit.sum(axis=1)).tolist() == [4000, 4000]
    assert hit[2000:].mean(axis=0) == pytest.approx([0.25, 0.25], abs=0.02)
    for view, after, rows in zip(views, masked, hit.T, strict=True):
        assert (np.isnan(after) == np.isnan(view)).all()
        noise, deviation = (after - view)[rows], np.nanstd(view, axis=0)
        assert np.nanstd(noise, axis=0) == pytest.approx(2 * deviation, rel=0.06)
        assert (np.abs(np.nanmean(noise, axis=0)) <= 0.15 * deviation).all()


def test_a_higher_rate_adds_noisy_rows_and_keeps_the_others():
    low, high = (imcbench.hide(NUMBERED, "noisy", rate) for rate in (0.2, 0.7))
    hit = changed_rows(NUMBERED, low).any(axis=1)
    assert hit.sum() == 80 and (np.hstack(low)[hit] == np.hstack(high)[hit]).all()


def test_two_maskings_apply_at_the_same_rate_and_independently():
    both, hidden = (imcbench.hide(NUMBERED, name, 0.5) for name in ("view+noisy", "view"))
    assert (presence(both) == presence(hidden)).all()
    noisy, incomplete = changed_rows(hidden, both).any(axis=1), ~presence(both).all(axis=1)
    assert noisy.sum() == incomplete.sum() == 200
    assert 80 < (noisy & incomplete).sum() < 120


@pytest.mark.parametrize(
    ("masking", "pinned"),
    [
        ("wrong-pairs", "b75f43e09a25706d"),
        ("noisy", "64dd70a6ab7a2f07"),
        ("view+noisy", "3abde6132893fcdd"),
    ],
)
def test_the_damage_is_pinned_whatever_the_layout_in_memory(masking, pinned):
    views = [np.arange(60 * dim).reshape(60, dim) * 37 % 101 / 7 for dim in (3, 2, 4)]
    views[1][::7] = views[2][::5, 1] = np.nan
    for layout in np.ascontiguousarray, np.asfortranarray:
        masked = imcbench.hide([layout(view) for view in views], masking, 0.4, seed=3)
        assert data_hash(masked, None) == pinned
    assert not equal(masked, imcbench.hide(views, masking, 0.4, seed=4))
    assert equal(imcbench.hide(views, masking, 0), views)


def test_a_method_gets_only_the_damaged_rows_and_each_damage_has_its_own_hash(bench):
    method, hashes = bench.method(body=KEEPS_VIEWS), set()
    for strength in 2, 3:
        params = {"noisy": {"strength": strength}}
        runs = bench.run(method, masking="view+noisy", seeds=1, params=params, debug=True)
        views = imcbench.hide(planted()[0], "view+noisy", 0.5, **params)
        order = shuffled_rows(len(views[0]), 0)
        seen = pickle.loads((bench.folder / "seen0.pkl").read_bytes())
        assert equal(seen, [view[order] for view in views])
        hashes |= {*runs["mask_hash"]}
    assert len(hashes) == 2


def test_damaged_views_are_exported_scored_replayed_and_verified(bench, capsys):
    folder, (views, labels) = bench.folder / "masks", planted()
    flags = ["--datasets", bench.data, "--masking=view+wrong-pairs", "--rates=0.5", "--seeds=1"]
    assert main(["masks", *flags, "--out", str(folder), "--unmasked"]) == 2
    assert "changes values" in capsys.readouterr().err and not folder.exists()
    assert main(["masks", *flags, "--out", str(folder)]) == 0
    exported = np.load(folder / "planted_view+wrong-pairs_0.5" / "seed0.npz")
    expected = imcbench.hide(views, "view+wrong-pairs", 0.5)
    assert equal([exported[f"X{v + 1}"] for v in range(len(views))], expected)
    masks, method = str(folder / "planted_view+wrong-pairs_0.5.npz"), bench.method()
    assert "folds" not in np.load(masks)

    np.savetxt(file := bench.folder / "labels.csv", labels, "%d")
    out = ["--out", str(bench.out)]
    assert main(["score", str(file), "--masks", masks, "--name", "truth", *out]) == 0
    bench.run(method, masks=masks, rates=None, seeds=None, debug=True)
    assert bench.saved()["mask_hash"].tolist() == [np.load(masks)["mask_hashes"][0]] * 2
    assert bench.saved().set_index("method")["acc"]["truth"] == 1
    assert main(["verify", str(bench.out), "--methods", method, "--datasets", bench.data]) == 0


@pytest.mark.parametrize(
    ("masking", "params", "reason"),
    [
        ("view+nosy", {}, "'nosy'.*noisy"),
        ("view+", {}, "masking ''"),
        ("noisy+wrong-pairs", {}, "needs at least 2 views; the data has 1"),
        ("noisy", {"noisy": {"strength": -1}}, "from 0 up"),
        ("entry+noisy", {"mar": {"ratio": 2}}, "name in --param"),
    ],
)
def test_a_bad_masking_stops_before_any_run(bench, masking, params, reason):
    data = bench.dataset("single", planted()[0][:1], planted()[1])
    with pytest.raises(InputError, match=reason):
        bench.run(bench.method(), datasets=data, masking=masking, rates=[0, 0.5], params=params)
    assert not bench.fits()


def test_several_maskings_share_rate_zero_and_the_recorded_command_repeats_them(bench):
    params = {"noisy": {"strength": 1}}
    options = {"masking": "mar,noisy,view+noisy", "rates": [0, 0.5], "seeds": 1, "params": params}
    runs = bench.run(bench.method(), **options, debug=True)
    assert runs[["masking", "rate", "masking_params"]].values.tolist() == [
        ["mar", 0, "{}"],
        ["mar", 0.5, "{}"],
        ["noisy", 0.5, '{"strength": 1}'],
        ["view+noisy", 0.5, '{"noisy": {"strength": 1}}'],
    ]
    assert main([*shlex.split(runs["command"][0])[1:], "--out=again", "--debug"]) == 0
    assert scores(bench.saved(bench.folder / "again")) == scores(runs)
