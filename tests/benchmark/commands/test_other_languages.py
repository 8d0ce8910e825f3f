"""Masks go out to other code, and its labels come back."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

from bench import scores
from imcbench import hide
from imcbench.cli import main
from planted import planted

VIEWS, LABELS = planted()
PERFECT, CONSTANT = 10 - LABELS, np.ones(120, int)
MASKS = "masks/planted_view_0.5.mat"


def export(bench, masking="view"):
    grid = [f"--datasets={bench.data}", f"--masking={masking}", "--rates=0.5", "--seeds=2"]
    assert main(["masks", *grid]) == 0


def score(labels, masks=MASKS, name="theirs"):
    return main(["score", labels, f"--masks={masks}", f"--name={name}", "--out=out"])


def test_an_export_has_the_benchmarks_masks_and_no_labels(bench):
    export(bench)
    expected = [~np.isnan(np.hstack(hide(VIEWS, "view", 0.5, s)))[:, [0, -1]] for s in (0, 1)]
    np.testing.assert_array_equal(np.stack(loadmat(MASKS)["folds"].ravel()), expected)
    np.testing.assert_array_equal(np.load("masks/planted_view_0.5.npz")["folds"], expected)
    for seed in 0, 1:
        file = f"masks/planted_view_0.5/seed{seed}"
        assert sorted(np.load(f"{file}.npz")) == ["X1", "X2", "n_clusters"]
        for views in np.load(f"{file}.npz"), loadmat(f"{file}.mat"):
            for number, view in enumerate(hide(VIEWS, "view", 0.5, seed), 1):
                np.testing.assert_array_equal(views[f"X{number}"], view)
    assert not [*bench.folder.glob("masks/*_data*")]


def test_the_whole_views_are_exported_only_on_request(bench):
    assert main(["masks", f"--datasets={bench.data}", "--rates=0.5", "--unmasked"]) == 0
    np.testing.assert_array_equal(loadmat("masks/planted_data.mat")["X2"], VIEWS[1])
    assert len([*bench.folder.glob("masks/**/*")]) == 4


@pytest.mark.parametrize(("masking", "suffix"), [("view", "mat"), ("entry", "npz")])
def test_a_run_on_exported_masks_is_the_same_run(bench, masking, suffix):
    export(bench, masking)
    method = bench.method()
    drawn = bench.run(method, masking=masking)
    read = bench.run(method, masks=f"masks/planted_{masking}_0.5.{suffix}", rates=None)
    assert scores(read) == scores(drawn) and len(bench.fits()) == 2


def test_published_folds_are_used_one_per_seed(bench):
    folds = np.empty(2, object)
    folds[:] = [np.c_[np.arange(120) >= n, np.ones(120)] for n in (30, 60)]
    savemat("theirs.mat", {"folds": folds})
    runs = bench.run(bench.method(), masks="theirs.mat", rates=None)
    assert runs.missing_samples.tolist() == [0.25, 0.5] and set(runs.masking) == {"file:theirs"}


def test_a_mask_in_a_table_is_that_of_seed_0(bench):
    np.savetxt("theirs.csv", np.c_[np.arange(120) >= 30, np.ones(120)], "%d", ",")
    runs = bench.run("k-pod", masks="theirs.csv", rates=None, seeds=None, dry_run=True)
    [run] = runs.itertuples()
    assert (run.masking, run.rate, run.seed, run.missing_views) == ("file:theirs", 0.25, 0, 0.125)


@pytest.mark.parametrize("file", ["columns.mat", "rows.npz", "plain.csv", "shuffled.csv"])
def test_labels_come_back_in_any_form_and_are_marked_external(bench, file):
    export(bench)
    table = pd.DataFrame({"V1": PERFECT, "V2": CONSTANT}, index=range(1, 121))
    savemat("columns.mat", {"idx": table.to_numpy(float)})
    np.savez("rows.npz", labels=table.to_numpy().T)
    table.to_csv("plain.csv", header=False, index=False)
    table.sample(frac=1, random_state=0).to_csv("shuffled.csv", sep=";")
    assert score(file) == 0
    assert bench.saved().acc.tolist() == pytest.approx([1, 1 / 3]) and "external |" in bench.page()


@pytest.mark.parametrize(
    ("columns", "hint"),
    [
        ([PERFECT[2:], PERFECT[2:]], "120 samples"),
        ([PERFECT, ["#DIV/0!", *PERFECT[1:]]], "#DIV/0!"),
        ([PERFECT, PERFECT + 0.5], "10.5"),
        ([range(120), PERFECT], "holds IDs"),
    ],
)
def test_faulty_labels_are_refused(bench, capsys, columns, hint):
    export(bench)
    pd.DataFrame(dict(zip("ab", columns, strict=True))).to_csv("labels.csv", index=False)
    assert score("labels.csv") == 2
    assert hint in capsys.readouterr().err and not bench.out.exists()


def test_other_labels_replace_those_of_another_file_only_on_request(bench, capsys):
    export(bench)
    for file, labels, status in ("a", PERFECT, 0), ("b", CONSTANT, 2), ("a", PERFECT % 2, 0):
        np.savez(file, labels=[labels, labels])
        assert score(f"{file}.npz") == status
    assert "--replace" in capsys.readouterr().err
    flags = [f"--masks={MASKS}", "--name=theirs", "--out=out", "--replace"]
    assert main(["score", "b.npz", *flags]) == 0
    assert bench.saved().acc.tolist() == pytest.approx([1 / 3] * 2)


def test_other_masks_and_a_taken_name_are_refused(bench, capsys):
    export(bench)
    np.savez("labels.npz", labels=[PERFECT, PERFECT])
    variables = dict(np.load("masks/planted_view_0.5.npz"))
    np.savez("easier.npz", **variables | {"folds": np.ones_like(variables["folds"])})
    assert score("labels.npz", "easier.npz") == 2 and "hashes" in capsys.readouterr().err
    assert score("labels.npz", name="completer") == 2 and "names a" in capsys.readouterr().err
    np.savez("labels.npz", labels=[PERFECT, PERFECT], mask_hashes=["0", "1"])
    assert score("labels.npz") == 2 and "mask_hashes" in capsys.readouterr().err


@pytest.fixture
def folder_of_labels(bench):
    assert main(["masks", f"--datasets={bench.data}", "--rates=0,0.5", "--seeds=2"]) == 0
    (folder := bench.folder / "labels").mkdir()
    np.savez(folder / "planted_view_0.npz", labels=[PERFECT, PERFECT])
    np.savetxt(folder / "planted_view_0.5.csv", np.c_[CONSTANT, CONSTANT], "%d", ",")
    (folder / "._planted_view_0.5.csv").write_bytes(b"what a Mac adds")
    return folder


def test_a_folder_of_labels_is_ranked_against_a_leaderboard(bench, folder_of_labels):
    bench.run(bench.method("Rival"), rates=[0, 0.3, 0.5], out="board")
    bench.run("mean-kmeans", preset="paper", out="board")  # a second preset changes nothing
    flags = ["--masks=masks", "--name=theirs", "--against=board", "--out=out"]
    assert main(["score", "labels", *flags]) == 0
    saved = bench.saved().set_index("method")
    assert saved.loc["theirs"].groupby("rate").acc.mean().tolist() == pytest.approx([1, 1 / 3])
    assert sorted(saved.loc["Rival"].rate) == [0, 0, 0.5, 0.5]
    assert "Overall ranking" in bench.page()


@pytest.mark.parametrize(
    ("file", "hint"),
    [
        ("planted_view_0,5.csv", "Did you mean 'planted_view_0.5'"),
        ("planted_view_0.csv", "both labels for planted_view_0"),
        ("planted_view_0.5.csv", "planted_view_0.5.csv"),
    ],
)
def test_one_bad_file_in_a_folder_stops_all(bench, folder_of_labels, capsys, file, hint):
    (folder_of_labels / file).write_text("1,2\n")
    assert score("labels", masks="masks") == 2 and hint in capsys.readouterr().err
    assert not bench.out.exists()
