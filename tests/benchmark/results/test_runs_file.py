"""A runs.csv that has been through a spreadsheet or another program."""

from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from boards import grid, report, save_runs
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
    assert f"the {column} in line 4 is '0,5', not a number" in capsys.readouterr().err


def test_a_file_without_rows_is_named(tmp_path, capsys):
    report(tmp_path, ROWS)
    resave(tmp_path, lambda runs: runs[:0])
    assert main(["report", str(tmp_path)]) == 2
    assert f"There are no runs in {tmp_path}." in capsys.readouterr().err


@pytest.mark.parametrize(
    "saving",
    [
        {"sep": ";", "decimal": ","},
        {"sep": ";", "lineterminator": "\r\n", "encoding": "utf-8-sig"},
        {"sep": "\t", "decimal": ","},
        {"lineterminator": "\r"},
    ],
)
def test_a_spreadsheets_other_formats_give_the_same_rows(tmp_path, saving):
    save_runs(tmp_path, grid({"é;,": [0.9], "other": [0.7]}, message="0,5"))
    clean = runs_file.read(tmp_path)
    pd.read_csv(tmp_path / "runs.csv").to_csv(tmp_path / "runs.csv", index=False, **saving)
    assert runs_file.read(tmp_path) == clean


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    save_runs(tmp_path, grid({"é": [0.9], "other": [0.7]}))
    pd.read_csv(file := tmp_path / "runs.csv").to_csv(file, index=False, encoding=encoding)
    with pytest.raises(InputError, match=r"is not UTF-8 text.*Save it as CSV UTF-8"):
        runs_file.read(tmp_path)


def row(seed=0, acc=0.5, **columns):
    known = {"method": "m", "base_method": "m", "status": "ok", "metrics": "acc:max,nmi:max"}
    return RunRecord(**known | columns, seed=seed, scores={"acc": acc, "nmi": 0.5})


@given(message=st.text(st.sampled_from("a \r\n\0\t\"',;=\x1a\x85\u2028")))
@example(message="long " * 40_000)
def test_any_message_comes_back_as_it_was(tmp_path_factory, message):
    runs_file.write(folder := tmp_path_factory.mktemp("runs"), [row(message=message), row(1)])
    assert [record.message for record in runs_file.read(folder)] == [message, ""]
    assert len(pd.read_csv(folder / "runs.csv")) == 2


def test_carriage_returns_that_were_written_without_quotes_are_text(tmp_path):
    runs_file.write(tmp_path, rows := [row(message="10%\r20%"), row(1)])
    file = tmp_path / "runs.csv"
    file.write_bytes(file.read_bytes().replace(b'"10%\r20%"', b"10%\r20%"))
    assert runs_file.read(tmp_path) == rows


def test_a_file_that_is_cut_anywhere_in_a_row_is_refused_with_the_line(tmp_path):
    runs_file.write(tmp_path, [row(message="two\nlines"), row(1)])
    whole = (tmp_path / "runs.csv").read_bytes()
    for end in range(whole.rindex(b"\n", 0, -1) + 4, whole.rindex(b",")):
        (tmp_path / "runs.csv").write_bytes(whole[:end])
        with pytest.raises(InputError, match="line 4 is cut short"):
            runs_file.read(tmp_path)


@pytest.mark.parametrize(
    ("last", "fault"),
    [
        (row(1, acc=87.6), "the acc in line 3 is 87.6, but must lie between 0 and 1"),
        (row(1, acc=-0.1), "the acc in line 3 is -0.1"),
        (row(1, acc=float("inf")), "the acc in line 3 is inf"),
        (row(1, seconds=-1), "the time in line 3 is negative"),
        (row(acc=0.9), "line 3 repeats the run of line 2"),
        (row(status="failed"), "line 3 repeats the run of line 2"),
    ],
)
def test_an_impossible_row_is_refused_with_its_line(tmp_path, last, fault):
    runs_file.write(tmp_path, [row(), last])
    with pytest.raises(InputError, match=fault):
        runs_file.read(tmp_path)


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
