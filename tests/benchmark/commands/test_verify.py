from dataclasses import replace

import numpy as np
import pytest

import imcbench
from imcbench.benchmark.results import runs_file
from imcbench.cli import main
from imcbench_plugins.metrics.scores import accuracy
from planted import planted


@pytest.fixture
def board(bench):
    bench.run(
        "mean-kmeans",
        datasets="wine",
        seeds=3,
        params={"wine": {"views": ["phenolics", "composition"]}},
    )
    return bench


def edited(bench, column, change):
    runs = bench.saved()
    runs.loc[0, column] = change(runs.loc[0, column])
    runs.to_csv(bench.out / "runs.csv", index=False)


def verify(bench, *flags):
    return main(["verify", str(bench.out), *flags])


def test_an_honest_leaderboard_is_identical_and_left_as_it_was(board, capsys):
    before = {path: path.read_bytes() for path in board.out.rglob("*.*")}
    assert verify(board, "--tolerance=0") == 0
    assert "3 identical, 0 within the tolerance, 0 different." in capsys.readouterr().out
    assert {path: path.read_bytes() for path in board.out.rglob("*.*")} == before


@pytest.mark.parametrize("n_runs", [8, 7])
def test_each_cell_of_a_dataset_is_fitted_again_under_its_own_masks(bench, capsys, n_runs):
    bench.run("mean-kmeans", datasets="wine", masking="view,noisy", rates="0.2,0.6")
    runs_file.write(bench.out, runs_file.read(bench.out)[:n_runs])
    assert verify(bench, "--tolerance=0", "--jobs=1") == 0
    assert f"{n_runs} identical, 0 within the tolerance, 0 different." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("gain", "flags", "status"), [(0.01, [], 0), (0.01, ["--tolerance=0.5"], 1), (-0.5, [], 1)]
)
def test_a_changed_score_is_reported_against_the_tolerance(board, capsys, gain, flags, status):
    edited(board, "acc", lambda acc: acc + gain)
    assert verify(board, "--seeds=0-0", *flags) == status
    assert f" {-100 * gain:.2f} " in capsys.readouterr().out


def test_a_skip_that_would_have_finished_is_a_difference(board, capsys):
    rows = runs_file.read(board.out)
    runs_file.write(board.out, [replace(rows[0], status="skipped", scores={}), *rows[1:]])
    assert verify(board) == 1
    assert "recorded as skipped, and here its status is ok" in capsys.readouterr().out


def test_honest_skips_and_failures_pass(bench, capsys):
    method = bench.method("Frail", "assert self.seed")
    bench.run(method, "pvc", datasets="breast-cancer")
    assert verify(bench, f"--methods={method},pvc", "--jobs=1") == 0
    assert "3 skipped or failed runs do not finish here either" in capsys.readouterr().out


def test_another_mask_is_a_difference(board, capsys):
    edited(board, "mask_hash", lambda _: "other")
    assert verify(board, "--seeds=0-0") == 1
    assert "the mask differs" in capsys.readouterr().out


def test_runs_are_fitted_again_and_only_with_code_that_the_user_names(bench, capsys):
    method = bench.method()
    bench.run(method, seeds=4)
    assert verify(bench, f"--datasets={bench.data}") == 2
    assert "--methods FILE.py:Plain" in capsys.readouterr().err and len(bench.fits()) == 4
    for _ in range(2):
        assert (
            verify(
                bench, f"--datasets={bench.data}", f"--methods={method}", "--sample=2", "--draw=1"
            )
            == 0
        )
    seeds = [seed for _, seed, _ in bench.fits()[4:]]
    assert len(set(seeds)) == 2 and sorted(seeds[:2]) == sorted(seeds[2:])


def test_where_the_other_runs_repeat_no_text_in_a_row_allows_a_difference(board, capsys):
    edited(board, "processor", lambda _: "another")
    edited(board, "acc", lambda acc: acc - 0.001)
    assert verify(board) == 1
    assert "2 identical, 0 within the tolerance, 1 different." in capsys.readouterr().out


# Like a fit that rounding sends elsewhere: its errors depend on the seed and on the machine.
CHAOTIC = """
rng = np.random.default_rng([self.seed, int(os.environ["MACHINE"])])
labels = views[0].argmax(axis=1)
return np.where(rng.random(len(labels)) < 0.6, rng.integers(3, size=len(labels)), labels)
"""


@pytest.fixture
def foreign(bench, monkeypatch):
    """Makes a board on another machine, adds to each seed's ACC, and verifies it here."""
    classes = np.arange(120) % 3
    view = np.eye(3)[classes] + 0.1 * np.random.default_rng(0).random((120, 3))
    data = bench.dataset("planted", [view] * 2, classes)
    method = bench.method("Chaotic", CHAOTIC)

    def audit(gains, machine=1, flags=()):
        monkeypatch.setenv("MACHINE", str(machine))
        bench.run(method, rates=0, seeds=len(gains))
        runs = bench.saved()
        runs.assign(acc=runs.acc + gains).to_csv(bench.out / "runs.csv", index=False)
        monkeypatch.setenv("MACHINE", "0")
        return verify(bench, f"--methods={method}", f"--datasets={data}", "--jobs=1", *flags)

    return audit


@pytest.mark.parametrize(("machine", "seeds"), [(1, 5), (2, 5), (3, 4), (4, 1)])
def test_an_honest_board_from_another_processor_passes(foreign, capsys, machine, seeds):
    assert foreign([0] * seeds, machine) == 0
    assert f"0 identical, {seeds} within the tolerance, 0 different." in capsys.readouterr().out


@pytest.mark.parametrize(
    "gains",
    [[0.35], [0, 0, 0.35, 0, 0], [0.4, 0.3, 0, 0.4, 0.3], [0.4, -0.4, 0.4, 0.4, 0.4], [0.14] * 5],
    ids=["the only seed", "one seed", "four seeds", "all, widely spread", "all, by a little"],
)
def test_a_forged_cell_fails_whichever_of_its_runs_is_drawn(foreign, capsys, gains):
    assert foreign(gains, flags=["--sample=1", "--draw=0"]) == 1
    assert "DIFFERS" in capsys.readouterr().out


def test_a_variant_is_rerun_with_its_own_parameters(bench, capsys):
    params = {"knn-kmeans@one": {"n_neighbors": 1}}
    runs = bench.run("knn-kmeans", "knn-kmeans@one", datasets="wine", seeds=1, params=params)
    assert runs.nmi.nunique() == 2
    assert verify(bench) == 0 and "2 identical" in capsys.readouterr().out


def test_one_call_reproduces_a_run_exactly(bench):
    method = bench.method(
        "Careless", "return np.random.randint(3, size=120) * (views[0][:, 0] > 0)"
    )
    runs = bench.run(method, rates=[0, 0.5])
    with pytest.raises(imcbench.InputError, match="4 runs"):
        imcbench.reproduce(bench.out, method=method, dataset=bench.data)
    again = imcbench.reproduce(bench.out, method=method, dataset=bench.data, rate=0.5, seed=1)
    assert again.scores == again.recorded == runs.iloc[-1][["acc", "nmi", "ari"]].to_dict()
    assert again.estimator.seed == 1 and accuracy(planted()[1], again.labels) == again.scores["acc"]
