"""The reading flags, and files of the wrong type."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from imcbench import InputError, MultiViewData
from imcbench.cli import main
from imcbench.loading.read_options import OPTIONS, flag
from imcbench.loading.readers import read, read_masks, read_predictions, read_variables

DATA = MultiViewData([np.ones((3, 2)), np.ones((3, 2))])
ALL_TYPES = ".csv, .tsv, .tab, .txt, .xlsx, .xlsm, .mat and .npz files"


def test_help_imports_neither_pandas_nor_scipy():
    command = [sys.executable, "-X", "importtime", "-m", "imcbench", "inspect", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "imcbench.loading.read_options" in imported and not {"pandas", "scipy"} & imported
    assert "--na-values CODE,…" in done.stdout


def test_the_docs_explain_every_option():
    page = (Path(__file__).parents[2] / "docs/file-formats.md").read_text()
    assert [o.name for o in OPTIONS if f"`{flag(o.name)}" not in page] == []


@pytest.mark.parametrize(
    "flags",
    [
        ["--na-values", "-99,-98"],
        ["--na-values=-99, -98"],
        ["--na-values", "-99", "--na-values", "-98"],
    ],
)
def test_negative_codes_are_values_and_not_flags(bench, capsys, flags):
    Path("a.csv").write_text("x,y\n1,-99\n-98,2\n-97,3\n")
    assert main(["inspect", "a.csv", *flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["missing_entries_per_view"] == [2]


def test_an_option_of_another_format_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    with pytest.raises(InputError, match="--variables does not apply to tables"):
        read(tmp_path, variables="X")


@pytest.mark.parametrize("name", ["file.json", "file.xls", "file.gz", "file"])
def test_a_file_of_the_wrong_type_is_told_the_right_types(tmp_path, name):
    (path := tmp_path / name).write_text("1,0\n1,1\n0,1\n")
    for call, types in [
        (lambda: read(path), "Views are read from .csv, .tsv"),
        (lambda: read_predictions(path, DATA, [0]), f"Predictions are read from {ALL_TYPES}"),
        (lambda: read_masks(path, DATA), "Masks are read from .mat and .npz files"),
        (lambda: read_variables(path), "read from .mat and .npz files"),
    ]:
        with pytest.raises(InputError, match=f"{re.escape(types)}.*{name}"):
            call()


@pytest.mark.parametrize("word", ["NA", "<NA>", "null", "None", "inf"])
def test_a_missing_prediction_is_not_a_cluster(tmp_path, word):
    (path := tmp_path / "found.csv").write_text(f"a\n{word}\na\n")
    with pytest.raises(InputError, match=f"sample 2 has '{word}'"):
        read_predictions(path, DATA, [0])
