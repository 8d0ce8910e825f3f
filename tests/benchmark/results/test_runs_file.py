"""A runs.csv that has been through a spreadsheet or another program."""

from dataclasses import replace

import pandas as pd
import pytest

from boards import grid, report
from imcbench import InputError
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.schema import COLUMNS, RunRecord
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


def test_a_file_without_rows_is_named(tmp_path, capsys):
    report(tmp_path, ROWS)
    resave(tmp_path, lambda runs: runs[:0])
    assert main(["report", str(tmp_path)]) == 2
    assert f"There are no runs in {tmp_path}." in capsys.readouterr().err


@pytest.mark.parametrize(
    "saving", [{"sep": ";", "decimal": ","}, {"sep": "\t"}, {"encoding": "cp1252"}]
)
def test_a_spreadsheets_other_formats_are_refused_with_the_remedy(tmp_path, capsys, saving):
    report(tmp_path, grid({"é": [0.9], "other": [0.7]}))
    pd.read_csv(tmp_path / "runs.csv").to_csv(tmp_path / "runs.csv", index=False, **saving)
    assert main(["report", str(tmp_path)]) == 2
    assert "CSV UTF-8 with commas" in capsys.readouterr().err


@pytest.fixture
def written(tmp_path):
    """A file with every column, and the record in it."""
    record = RunRecord(
        method="=m", base_method="=m", status="ok", scores={"acc": 1 / 3}, metrics="acc:max"
    )
    runs_file.write(tmp_path, [record])
    return record


@pytest.mark.parametrize("column", [*COLUMNS, "acc"])
def test_a_renamed_column_is_an_error(tmp_path, written, column):
    resave(tmp_path, lambda runs: runs.rename(columns={column: "Renamed"}))
    with pytest.raises(InputError, match=f"lacks {column}"):
        runs_file.read(tmp_path)


def test_records_and_added_columns_come_back_as_they_were_written(tmp_path, written):
    assert runs_file.read(tmp_path) == [written]
    resave(tmp_path, lambda runs: runs.assign(remark="-5, =odd"))
    runs_file.write(tmp_path, runs_file.read(tmp_path))
    assert runs_file.read(tmp_path) == [replace(written, user_columns={"remark": "-5, =odd"})]
