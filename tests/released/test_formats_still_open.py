"""Each folder here was written by the release that brought its format. Never write one again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import imcbench
from imcbench.benchmark.engine import job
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


@pytest.mark.parametrize("lost", [None, "board/store", "board/runs.csv"])
def test_a_stored_result_answers_without_a_fit(old, lost, monkeypatch):
    monkeypatch.setattr(job, "PROTOCOL", 1)  # a later protocol rightly fits it again
    if lost:
        shutil.move(lost, "elsewhere")
    [run] = imcbench.run(**GRID, rates=0.5, seeds=1, out="board").itertuples()
    assert run.key == old.key and (run.acc, run.seconds) == pytest.approx((old.acc, old.seconds))


@pytest.mark.parametrize("ending", ["mat", "npz"])
def test_exported_masks_give_the_same_run(old, ending):
    [run] = imcbench.run(**GRID, masks=f"masks/wine_view_0.5.{ending}", out="new").itertuples()
    assert run.mask_hash == old.mask_hash and run.acc == pytest.approx(old.acc)
