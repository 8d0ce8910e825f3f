import pytest

from imcbench.cli import main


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
    assert "3 identical, 0 within the tolerance, 0 not." in capsys.readouterr().out
    assert {path: path.read_bytes() for path in board.out.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("gain", "flags", "status"), [(0.01, [], 0), (0.01, ["--tolerance=0.5"], 1), (-0.4, [], 1)]
)
def test_a_changed_score_is_reported_against_the_tolerance(board, capsys, gain, flags, status):
    edited(board, "acc", lambda acc: acc + gain)
    assert verify(board, "--seeds=0-0", *flags) == status
    assert f" {-100 * gain:.2f} " in capsys.readouterr().out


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
    assert len(set(seeds)) == 2 and seeds[:2] == seeds[2:]
