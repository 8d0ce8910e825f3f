"""A text file is split into cells a block at a time. Python's own readers are the reference."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imcbench import InputError
from imcbench.loading.readers import read
from imcbench.loading.readers.tables import files, rows
from imcbench.loading.readers.tables.cells import Cells, as_text

pytestmark = pytest.mark.filterwarnings("ignore::imcbench.errors.Notice")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(rows, "_BLOCK_CHARACTERS", 2000)


@settings(max_examples=300)
@given(text=st.text('aé1,,;§  ""\n', max_size=25), separator=st.sampled_from(",;§"))
def test_cells_are_those_of_the_csv_module(text, separator):
    reader = csv.reader(
        io.StringIO(text + "\n"), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        expected = [[cell.strip() for cell in row] or [""] for row in reader]
    except csv.Error:
        with pytest.raises(InputError, match="not a regular table"):
            Cells(text + "\n", separator, "a.csv")
        return
    cells = Cells(text + "\n", separator, "a.csv")
    assert cells.lengths.tolist() == list(map(len, expected))
    found = as_text(cells.strings(range(30))).reshape(-1, 30).tolist()
    assert found == [row + [""] * (30 - len(row)) for row in expected]


@settings(max_examples=100)
@given(text=st.text("a1  \n", max_size=25))
def test_spaces_split_as_words_do(text):
    cells = Cells(text + "\n", " ", "a.txt")
    found = as_text(cells.strings(range(15))).reshape(-1, 15).tolist()
    assert [" ".join(row).split() for row in found] == [r.split() for r in text.split("\n")]
    assert cells.lengths.tolist() == [len(line.split()) or 1 for line in text.split("\n")]


def test_a_very_wide_table_comes_back_exactly(tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 6000)) * np.logspace(-40, 40, 6000)
    header = ",".join(f"gene_{number}" for number in range(6000))
    np.savetxt(tmp_path / "a.csv", values, delimiter=",", header=header, comments="")
    np.testing.assert_array_equal(read(tmp_path).views[0], values)


def with_last(table, name, usual, last):
    return table.assign(**{name: [usual] * (len(table) - 1) + [last]})


SAVINGS = {
    "title and note": lambda t: "Study of 2024\n\n" + t.to_csv() + "\nSource: the clinic's files\n",
    "decimal commas": lambda t: t.to_csv(
        sep=";", decimal=",", lineterminator="\r\n", na_rep="[Not Available]"
    ),
    "all quoted": lambda t: t.to_csv(quoting=csv.QUOTE_ALL),
    "thousands": lambda t: t.to_csv(float_format="{:,}".format),
    "aligned": lambda t: t.to_string(float_format=str),
    "annotated": lambda t: "# genes\n" + t.T.assign(about="a, b").to_csv(index_label="gene"),
    "cells of several lines": lambda t: t.T.assign(about='a\n\n"b"\nc').to_csv(index_label="gene"),
    "a cell of 200 KB": lambda t: with_last(t.T, "about", "a", "ab" * 10**5).to_csv(
        index_label="gene"
    ),
    "a late word": lambda t: with_last(t.T, "chr", 1, "X").to_csv(index_label="gene"),
    "joined files": lambda t: t[:110].to_csv() + "# second plate\n\ufeff" + t[110:].to_csv(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_what_lies_below_the_first_lines(tmp_path, saving):
    values = np.random.default_rng(0).normal(0, 2000, (120, 120)).round(2)
    values[115, 113] = np.nan
    table = pd.DataFrame(values).add_prefix("m").add_prefix("k", axis=0)
    (tmp_path / "a.csv").write_bytes(SAVINGS[saving](table).encode())
    data = read(tmp_path)
    np.testing.assert_array_equal(data.views[0], values)
    assert (data.ids, data.feature_names) == (list(table.index), [list(table.columns)])


@pytest.mark.parametrize("absent", [np.s_[:150, 0], np.s_[:150, -1], np.s_[:150]])
def test_what_is_empty_in_the_first_lines_is_no_margin(tmp_path, absent):
    values = np.random.default_rng(0).normal(size=(300, 3))
    values[absent] = np.nan
    pd.DataFrame(values).to_csv(tmp_path / "a.csv", index=False, header=False)
    np.save(tmp_path / "b.npy", np.arange(600.0).reshape(300, 2) / 7)
    np.testing.assert_array_equal(read(tmp_path).views[0], values)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("1,5;2", [1.5, 2]),
        ("1.5;2", [1.5, 2]),
        ("1.234;2", "row 502, column 'x': '1.234' could be"),
        ("1;high", "row 502, column 'y': 'high' is not a number"),
        ("1", "row 502 has 1 cells where the table has 2"),
        ('"1;2', "not a regular table"),
    ],
)
def test_a_late_row_is_judged_as_an_early_one(tmp_path, last, expected):
    (tmp_path / "a.csv").write_text("x;y\n" + "10;200\n\n" * 250 + last)
    if isinstance(expected, list):
        assert read(tmp_path).views[0][-2:].tolist() == [[10, 200], expected]
    else:
        with pytest.raises(InputError, match=expected):
            read(tmp_path)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "MAX_SAMPLES", 1000)
    monkeypatch.setattr(Cells, "numbers", lambda *_: pytest.fail("parsed"))
    pd.DataFrame(np.ones((20_000, 3))).add_prefix("x").to_csv(tmp_path / name)
    with pytest.raises(InputError, match=r"too large: .* rows or more"):
        read(tmp_path)
