"""What is generated is committed as it is generated. `python docs/generate.py` mends a failure."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from imcbench.cli import main

GENERATE = runpy.run_path(str(Path(__file__).parents[2] / "docs/generate.py"))


@pytest.mark.parametrize("board", GENERATE["BOARDS"], ids=lambda board: board.name)
def test_a_leaderboard_is_what_its_runs_generate(board, tmp_path):
    shutil.copy(board / "runs.csv", tmp_path)
    assert main(["report", str(tmp_path)]) == 0
    for name in "leaderboard.md", "details.md", "leaderboard.html":
        fresh, kept = ((f / name).read_text("utf-8").splitlines() for f in (tmp_path, board))
        assert fresh == kept
    fresh, kept = ({p.name: p for p in folder.glob("figures/*")} for folder in (tmp_path, board))
    assert fresh.keys() == kept.keys()
    for name in fresh:  # by pixels, since compression differs between builds of zlib
        assert np.allclose(imread(fresh[name]), imread(kept[name]), atol=0.1), name


def test_the_figure_of_inflation_is_what_its_runs_generate(tmp_path):
    GENERATE["draw_inflation"](fresh := tmp_path / "inflation.png")
    assert np.allclose(imread(fresh), imread(GENERATE["INFLATION_FIGURE"]), atol=0.1)


@pytest.mark.parametrize("page", GENERATE["PAGES"])
def test_a_table_in_the_docs_is_what_the_records_and_runs_generate(page):
    assert GENERATE["read"](page) == GENERATE["generated"](page)
