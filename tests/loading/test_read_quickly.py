"""The quick way to read numbers must agree with the general one, in results and in errors."""

import math
import warnings

import numpy as np
import pandas as pd
import pytest

from imcbench import InputError
from imcbench.loading.readers import read
from imcbench.loading.readers.tables import blocks, cells, numeric, parsing

ODD_CELLS = [
    *["", "NA", "nan", "NAN", "null", "-nan", "inf", "1e999", "-0", "007", " 1.5 ", "1_0", "0x1"],
    *["True", "word", '"2.5"', '"1,5"', "1,5", "1e", ".", "+1", "1d5", "-99", "Total", '"', " "],
    *["[Not Available]", "?", '"a, b"', "1.234"],
]


def random_file(rng):
    """A small table in a random layout with up to two oddities, and options for it."""

    def pick(choices):
        return choices[rng.integers(len(choices))]

    n, width = rng.integers(2, 9), rng.integers(3, 6)
    style = pick(["{!r}", "{:.2f}", "{:.0f}", "{:.18e}"])
    rows = [[style.format(v) for v in row] for row in rng.normal(5, 3, (n, width)).tolist()]
    header = pick([[f"g{c}" for c in range(width)], [str(c) for c in range(width)]])
    if (ids := pick(["s{}", '"s{}"', "00{}", "{}", None, None])) is not None:
        rows = [[ids.format(number), *row] for number, row in enumerate(rows)]
        header = [pick(["", "id", "gene", "x"]), *header]
    if rng.random() < 0.3:
        rows, header = [[*row, pick(["01", "1", "a"])] for row in rows], [*header, "label"]
    rows = [header, *rows] if rng.random() < 0.8 else rows
    for _ in range(pick([0, 0, 1, 1, 2])):
        row = pick(rows)
        oddity = pick(["cell", "cell", "cell", "row", "short", "line", "above", "among", "below"])
        if oddity == "cell" and row:
            row[rng.integers(len(row))] = pick(ODD_CELLS)
        elif oddity in ("above", "among", "below"):
            lines = [["# made today"], ["Measured in the spring"], ["mg"] * len(header), header]
            lines += [["Total", *row[1:]], ["#a", *row[1:]]]
            rows.insert(
                {"above": 0, "among": len(rows) // 2}.get(oddity, len(rows)), [*pick(lines)]
            )
        else:
            row[:] = {"row": [pick(["", "NA"])] * len(row), "short": row[:-1]}.get(oddity, [])
    separator, end = pick(",,\t ;"), pick(["\n", "\r\n"])
    text = pick(["", "\ufeff"]) + end.join(map(separator.join, rows)) + pick(["", end, end * 2])
    text = text.replace(".", ",") if separator == ";" and rng.random() < 0.7 else text
    options = [{"samples_in": "columns"}, {"drop": "g1"}, {"categorical": "g0"}, {"na_values": -99}]
    return text, pick([{}, {}, {}, {"header_row": 1}, {"id_column": "none"}, *options])


def outcome(path, options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            data = read(path, **options)
        except InputError as error:
            return str(error)
    labels = None if data.labels is None else data.labels.tolist()
    said = [*data.notes, *(str(warning.message) for warning in caught)]
    return (data.views[0] + 0).tobytes(), data.ids, data.feature_names, labels, said


@pytest.fixture
def taken(monkeypatch):
    """Whether the quick way gave a table, for each call."""
    calls = []

    def spy(*args):
        calls.append((table := numeric.numeric_table(*args)) is not None)
        return table

    monkeypatch.setattr(parsing, "numeric_table", spy)
    return calls


def test_both_ways_agree(tmp_path, monkeypatch, taken, n_files=300):
    rng, path = np.random.default_rng(0), tmp_path / "a.csv"
    monkeypatch.setattr(numeric, "_BLOCK_BYTES", 150)
    monkeypatch.setattr(numeric, "_LAST_BYTES", 50)
    for number in range(n_files):
        monkeypatch.setattr(blocks, "_WIDE", 0 if number % 2 else math.inf)
        text, options = random_file(rng)
        path.write_bytes(text.encode())
        outcomes = []
        for min_bytes in 0, math.inf:
            monkeypatch.setattr(numeric, "MIN_BYTES", min_bytes)
            outcomes.append(outcome(path, options))
        assert outcomes[0] == outcomes[1], (text, options)
    assert sum(taken) > n_files / 3


@pytest.mark.parametrize("min_bytes", [0, math.inf])
def test_a_very_wide_table_comes_back_exactly(tmp_path, monkeypatch, taken, min_bytes):
    monkeypatch.setattr(numeric, "MIN_BYTES", min_bytes)
    values = np.random.default_rng(0).normal(size=(3, 6000)) * np.logspace(-40, 40, 6000)
    header = ",".join(f"gene_{number}" for number in range(6000))
    np.savetxt(tmp_path / "a.csv", values, delimiter=",", header=header, comments="")
    np.testing.assert_array_equal(read(tmp_path).views[0], values)
    assert taken == [min_bytes == 0]


@pytest.mark.parametrize(
    "save",
    [
        lambda t: "Study of 2024\n\n" + t.to_csv() + "\nSource: the clinic's files\n",
        lambda t: t.to_csv(sep=";", decimal=",", lineterminator="\r\n", na_rep="[Not Available]"),
        lambda t: "# genes\n" + t.T.assign(about="a, b").to_csv(index_label="gene"),
        lambda t: t[:150].to_csv() + "# second plate\n" + t[150:].to_csv(),
    ],
)
@pytest.mark.filterwarnings("ignore::imcbench.errors.Notice")
def test_titles_annotations_and_commas_are_read_quickly(tmp_path, taken, save):
    values = np.random.default_rng(0).normal(size=(300, 40))
    values[200, 3] = np.nan
    table = pd.DataFrame(values).add_prefix("m").add_prefix("k", axis=0)
    (tmp_path / "a.csv").write_bytes(save(table).encode())
    np.testing.assert_array_equal(read(tmp_path).views[0], values)
    assert taken == [True]


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch, name):
    monkeypatch.setattr(cells, "MAX_SAMPLES", 1000)
    monkeypatch.setattr(blocks.Parser, "parse", lambda *_: pytest.fail("parsed"))
    pd.DataFrame(np.ones((20_000, 3))).add_prefix("x").to_csv(tmp_path / name)
    with pytest.raises(InputError, match=r"too large: .* rows or more"):
        read(tmp_path)
