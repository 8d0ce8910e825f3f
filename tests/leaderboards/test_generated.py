"""What is generated is committed as it is generated. `python docs/generate.py` mends a failure."""

import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from boards import program
from generator.leaderboards import files_of
from imcbench.benchmark.results import runs_file

GENERATE = runpy.run_path(str(Path(__file__).parents[2] / "docs/generate.py"))


@pytest.mark.parametrize("board", GENERATE["BOARDS"], ids=lambda board: board.name)
def test_a_leaderboard_is_what_its_runs_generate(board):
    page = files_of(board.name, runs_file.read(board))["leaderboard.md"]
    assert page.splitlines() == (board / "leaderboard.md").read_text("utf-8").splitlines()


@pytest.mark.parametrize("board", GENERATE["BOARDS"], ids=lambda board: board.name)
def test_of_what_is_derived_only_the_page_and_its_figures_are_committed(board):
    if not (board.parents[1] / ".git").exists():
        pytest.skip("this is no git checkout")
    command = [program("git"), "ls-files", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.check_output(command, cwd=board, text=True).splitlines()
    derived = {name for name in listed if name.startswith("figures/") or "/" not in name}
    links = re.findall(r"(?<!\\)\]\((.*?)\)", (board / "leaderboard.md").read_text("utf-8"))
    assert derived == {"leaderboard.md", *(link for link in links if not link.startswith("../"))}
    assert all((board / link).exists() for link in links)


def test_the_figure_of_inflation_is_what_its_runs_generate(tmp_path):
    GENERATE["draw_inflation"](fresh := tmp_path / "inflation.png")
    assert np.allclose(imread(fresh), imread(GENERATE["INFLATION_FIGURE"]), atol=0.1)


@pytest.mark.parametrize("page", GENERATE["PAGES"])
def test_a_table_in_the_docs_is_what_the_records_and_runs_generate(page):
    assert GENERATE["read"](page) == GENERATE["generated"](page)
