"""`imcbench new-plugin`, and the tutorial that starts with it."""

import os
import re
import subprocess
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

from boards import program
from imcbench.cli import main

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


@pytest.fixture
def environment(tmp_path):
    """A new one that sees this one's packages, and whose pip stays offline."""
    venv.create(home := tmp_path / "venv", symlinks=True)
    [site] = home.glob("lib/*/site-packages")
    (site / "outer.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    )
    for name, flags in {
        "imcbench": "",
        "pytest": "",
        "pip": "--no-index --no-build-isolation",
    }.items():
        (home / "bin" / name).write_text(f'#!/bin/sh\nexec python -m {name} "$@" {flags}\n')
        (home / "bin" / name).chmod(0o755)
    return os.environ | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def test_the_tutorial_leads_from_an_empty_folder_to_a_paper(tmp_path, environment):
    *steps, compiling = re.findall("```sh\n(.*?)```", TUTORIAL.read_text("utf-8"), re.S)
    script = "".join(steps)
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for line in "my-method +k-means on", "my-method keeps the contract", "2 passed", "2 identical":
        assert re.search(line, done.stdout)
    board = tmp_path / "my-method/first"
    runs = pd.read_csv(board / "runs.csv")
    assert list(runs.method[runs.borrowed.isna()]) == ["my-method"] * 15
    assert (runs.method == "completer").sum() == 15
    assert re.search(r"\n\| \d+ +\| my-method ", (board / "leaderboard.md").read_text("utf-8"))
    paper = (tmp_path / "my-method/paper/leaderboard.tex").read_text("utf-8")
    labels = {"main", "ablation", "ranking", "tests", "times", "rates", "sweep", "embedding"}
    assert set(re.findall(r"\\label\{\w+:([a-z]+)", paper)) == labels
    assert "\nmy-method & " in paper and "imcbench tune" in paper
    program("pdflatex")  # without it, the rest is a skip
    subprocess.run(["sh", "-ec", compiling], cwd=tmp_path / "my-method", check=True)
    log = (tmp_path / "my-method/paper/leaderboard.log").read_text("utf-8", "replace")
    assert "Output written" in log and not re.search("Overfull|undefined|too large", log)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("2fast", "a letter"),
        ("../up", "a letter"),
        ("pic", "taken"),
        ("plugins", "taken"),
        ("here", "not an empty"),
    ],
)
def test_a_name_or_folder_that_cannot_be_had_is_refused(tmp_path, monkeypatch, capsys, name, hint):
    monkeypatch.chdir(tmp_path)
    Path("here").mkdir()
    Path("here/notes.txt").write_text("mine")
    assert main(["new-plugin", name]) == 2 and hint in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["here", "notes.txt"]
