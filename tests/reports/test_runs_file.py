"""A runs.csv that has been through a spreadsheet or another program."""

import pandas as pd
import pytest

from boards import grid, report
from imcbench.cli import main

ROWS = grid({"one": [0.9, 0.8], "other": [0.7, 0.6]})


def resave(folder, change):
    runs = pd.read_csv(folder / "runs.csv", dtype=str, na_filter=False)
    change(runs).to_csv(folder / "runs.csv", index=False)


def test_whole_numbers_may_have_a_point(tmp_path):
    report(tmp_path, ROWS)
    clean = (tmp_path / "leaderboard.md").read_bytes()
    resave(tmp_path, lambda runs: runs.assign(seed="0.0", format="1.0"))
    assert main(["report", str(tmp_path)]) == 0
    assert (tmp_path / "leaderboard.md").read_bytes() == clean


@pytest.mark.parametrize("column", ["acc", "rate", "seed", "seconds", "format"])
def test_a_cell_that_is_no_number_is_named(tmp_path, capsys, column):
    report(tmp_path, ROWS)
    resave(tmp_path, lambda runs: runs.assign(**{column: ["1", "1", "0,5", "1"]}))
    assert main(["report", str(tmp_path)]) != 0
    assert f"the {column} of run 3 is '0,5', not a number" in capsys.readouterr().err
