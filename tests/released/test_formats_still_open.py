"""Each folder here was written by the release that brought its format. Never write one again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import imcbench
from imcbench.benchmark.engine.store import Store
from imcbench.cli import main

GRID = {"methods": "thirds.py:Thirds", "datasets": "wine", "quiet": True, "jobs": 1}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def old(request, tmp_path, monkeypatch):
    """The one run, with a copy of the files as the working folder."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))
    return pd.read_csv("board/runs.csv").iloc[0]


def test_runs_csv_is_reported_and_keeps_its_row_when_others_join(old):
    assert main(["report", "board"]) == 0
    assert f"**{100 * old.acc:.2f}**" in Path("board/leaderboard.md").read_text("utf-8")
    imcbench.run(**GRID, rates=0, seeds=1, out="board")
    kept = pd.read_csv("board/runs.csv").iloc[0]
    assert kept[old.index].equals(old)
    assert "(source" not in Path("board/leaderboard.md").read_text("utf-8")


def test_a_result_with_a_key_of_its_own_time_is_kept_and_fitted_again_to_the_same_score(
    old, capsys
):
    assert Store(Path("board")).get(old.key).seconds == pytest.approx(old.seconds)
    [run] = imcbench.run(**GRID, preset="fast", rates=0.5, seeds=1, out="board").itertuples()
    assert run.key != old.key and run.acc == pytest.approx(old.acc)
    assert len(pd.read_csv("board/runs.csv")) == 1 and "Replaced" not in capsys.readouterr().err
    assert Store(Path("board")).get(old.key)


@pytest.mark.parametrize("ending", ["mat", "npz"])
def test_exported_masks_give_the_same_run(old, ending):
    [run] = imcbench.run(**GRID, masks=f"masks/wine_view_0.5.{ending}", out="new").itertuples()
    assert run.mask_hash == old.mask_hash and run.acc == pytest.approx(old.acc)
