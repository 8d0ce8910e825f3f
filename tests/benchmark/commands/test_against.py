import pytest

from bench import scores
from imcbench import InputError, Method
from imcbench.benchmark.commands import calibration
from imcbench.benchmark.commands.against import PublishedBoard
from imcbench.benchmark.results import runs_file
from imcbench.cli import main
from imcbench.loading.datasets import find_dataset
from planted import planted


@pytest.fixture
def board(bench):
    bench.run("mean-kmeans", bench.method("Rival"), rates=[0, 0.5], out="board")
    return bench.folder / "board"


def test_only_the_new_method_runs_and_the_table_is_that_of_one_whole_run(bench, board):
    before, mine = len(bench.fits()), bench.method("Mine")
    runs = bench.run(mine, against=board, rates=None, seeds=None)
    assert [fit[0] for fit in bench.fits()[before:]] == list(runs.method) == ["Mine"] * 4
    whole = bench.run(mine, "mean-kmeans", bench.method("Rival"), rates=[0, 0.5], out="whole")
    assert scores(bench.saved()) == scores(whole)


@pytest.mark.parametrize(("asked", "expected"), [(None, "tuned"), ("paper", "paper")])
def test_of_several_presets_tuned_counts_unless_another_is_named(bench, board, asked, expected):
    bench.run("mean-kmeans", preset="paper", out="board")
    bench.run(bench.method("Mine"), against=board, preset=asked)
    saved = bench.saved()
    assert set(saved.preset) == {expected} and {"Mine", "mean-kmeans"} <= set(saved.method)


def test_a_folder_with_a_published_name_is_pointed_out_and_has_a_path(bench, board):
    board.rename("quick")
    with pytest.warns(UserWarning, match=r"write \./quick"):
        assert "Rival" not in {row.method for row in PublishedBoard("quick").records}
    assert "Rival" in {row.method for row in PublishedBoard("./quick").records}


def test_borrowed_times_are_marked_and_ones_own_are_not(bench, board):
    bench.run(bench.method("Mine"), against=board)
    rows = [line for line in bench.page().splitlines() if line.startswith("|") and " s" in line]
    for method, marked in [("Mine", False), ("Rival", True)]:
        assert {"†" in row for row in rows if f"| {method} " in row and "class" not in row} == {
            marked
        }


def test_a_borrowed_run_never_replaces_one_made_here(bench, board):
    bench.run("mean-kmeans")
    bench.run(bench.method("Mine"), against=board)
    saved = bench.saved()
    assert set(saved.method[saved.borrowed.notna()]) == {"Rival"}


@pytest.mark.parametrize("what", ["data", "mask", "number of clusters"])
def test_other_data_or_masks_are_refused_before_any_run(bench, board, what):
    if what == "data":
        bench.dataset("planted", *planted(seed=1))
    if what == "mask":
        bench.saved(board).assign(mask_hash="other").to_csv(board / "runs.csv", index=False)
    before, clusters = bench.fits(), 2 if "clusters" in what else None
    with pytest.raises(InputError, match=f"another {what} for dataset planted"):
        bench.run(bench.method("Mine"), against=board, clusters=clusters)
    assert bench.fits() == before and not bench.out.exists()


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        (["--methods=k-pod", "--against=standrad"], "standard"),
        (["--against=quick"], "--methods"),
        (["--methods=k-pod", "--against=quick", "--rates=0.4"], "no other method's run"),
        (["--methods=k-pod", "--against=quick", "--preset=paper"], "no other method's run"),
    ],
)
def test_bad_requests_say_why(bench, capsys, flags, hint):
    assert main(["run", *flags]) == 2
    assert hint in capsys.readouterr().err


def test_a_rival_with_other_parameters_is_a_variant_beside_the_published_one(bench, board):
    rival = bench.method("Rival")
    runs = bench.run(rival, against=board, params={"Rival": {"pause": 0.001}})
    assert set(runs.method) == {"Rival@pause-0.001"}
    saved = bench.saved()
    assert set(saved.method[saved.borrowed.notna()]) == {"Rival", "mean-kmeans"}
    assert set(bench.run(rival, against=board, out="same").method) == {"Rival"}


def test_an_earlier_setting_of_a_rival_does_not_keep_the_published_one_out(bench, board):
    bench.run(bench.method("Rival"), params={"Rival": {"pause": 0.001}})
    bench.run(bench.method("Mine"), against=board)
    assert "| Rival (pause=0.001) " in bench.page() and "| Rival (defaults) " in bench.page()


def test_borrowed_times_are_scaled_by_a_refit_of_unchanged_rivals(bench, register, capsys):
    spin = "end = time.process_time() + 0.2\nwhile time.process_time() < end: pass"
    register(*(Method(name=name, target=bench.method(name, spin)) for name in ("Same", "Edited")))
    bench.run("Same", "Edited", seeds=1, out="board")
    published = bench.saved(bench.folder / "board")
    published["cpu_seconds"] *= published.method.map({"Same": 4, "Edited": 10})
    published.to_csv("board/runs.csv", index=False)
    bench.method("Edited", f"{spin}\nnew = 1")
    for out, is_first in ("first", True), ("out", False):
        arguments = [*bench.arguments(bench.method("Mine"), seeds=1, out=out), "--against=board"]
        assert main([*arguments, "--dry-run"]) == 0
        assert ("Estimated time: 0:00:11" in capsys.readouterr().out) == is_first
        assert main(arguments) == 0
        assert ("Timing a few runs of board" in capsys.readouterr().err) == is_first
    assert sorted(name for name, *_ in bench.fits()[2:]) == ["Mine", "Mine", "Same"]
    saved = bench.saved().set_index("method")
    scale = saved.time_scale["Edited"]
    assert scale == saved.time_scale["Same"] == pytest.approx(0.25, abs=0.05)
    assert saved.cpu_seconds["Same"] > 0.8 and saved.time_scale.isna()["Mine"]
    assert f"multiplied by {scale:.2f}" in bench.page()
    assert f" {saved.cpu_seconds['Same'] * scale:.2f} s † " in bench.page()


@pytest.mark.parametrize(("edit", "is_used"), [("new = 1", True), ("return np.zeros(120)", False)])
def test_an_edited_rival_calibrates_only_if_its_scores_are_the_same(bench, register, edit, is_used):
    register(Method(name="Rival", target=bench.method("Rival")))
    bench.run("Rival", seeds=1, out="board")
    bench.saved(bench.folder / "board").assign(cpu_seconds=1).to_csv("board/runs.csv", index=False)
    bench.method("Rival", edit)
    bench.run(bench.method("Mine"), against="board", seeds=1)
    assert bench.saved().time_scale.notna().any() == is_used


def test_calibration_ends_within_its_budget_however_slow_a_rival_is(bench, register, monkeypatch):
    register(Method(name="Rival", target=bench.method("Rival")))
    bench.run("Rival", seeds=1, out="board")
    bench.saved(bench.folder / "board").assign(cpu_seconds=1).to_csv("board/runs.csv", index=False)
    bench.method("Rival", "while time.process_time() < 5: pass\n(HERE / 'past').touch()")
    monkeypatch.setattr(calibration, "BUDGET", 5)
    board, datasets = PublishedBoard("board"), [find_dataset(bench.data)]
    [row] = calibration.Calibration(board, board.records, datasets).scaled_rows()
    assert row.time_scale is None and not (bench.folder / "past").exists()
    assert calibration.Calibration(board, board.records, datasets).seconds == 0


def test_of_two_datasets_of_one_name_the_one_that_is_here_is_compared(bench, board):
    bench.dataset("planted", *planted(seed=1))
    bench.run("mean-kmeans", bench.method("Rival"), out="board", debug=True)
    bench.run(bench.method("Mine"), against=board, debug=True)
    assert len({row.data_hash for row in runs_file.read(bench.out)}) == 1
    assert len(bench.saved()) == 6
