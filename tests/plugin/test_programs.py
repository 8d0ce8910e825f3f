"""A program that a TOML file names, as a method."""

import json
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import boards
import imcbench
from bench import is_running
from imcbench import InputError
from imcbench.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples/programs"
BINS = """
import json, os, sys
import numpy as np
assert "PYTHONPATH" not in os.environ
given = np.load(sys.argv[1])
sums = np.nansum(np.hstack([given["X1"], given["X2"]]), axis=1)
labels = sums.argsort().argsort() * given["n_clusters"] // len(sums)
labels *= json.loads(str(given["params"]))["factor"]
np.savetxt(sys.argv[2], labels)
"""


def program(script=BINS, more="", arguments=(), interpreter=sys.executable):
    Path("code").mkdir(exist_ok=True)
    Path("code/bins.py").write_text(script)
    command = json.dumps([interpreter, "bins.py", "{input}", "{output}", *arguments])
    Path("code/bins.toml").write_text(f"command = {command}\n{more}\n[params]\nfactor = 1\n")
    return "code/bins.toml"


def test_a_program_gets_what_a_class_gets_and_takes_variants(bench):
    spec = program()
    runs = bench.run(spec, f"{spec}@flat", bench.method(), params={"bins@flat": {"factor": 0}})
    scores = runs.groupby("method")["ari"].agg(list)
    assert scores["bins"] == scores["Plain"] != scores["bins@flat"] == [0, 0]
    again = imcbench.reproduce(bench.out, method=f"{spec}@flat", dataset=bench.data, seed=1)
    assert again.scores == again.recorded
    with pytest.raises(InputError, match="Unknown parameter of bins: 'facter'"):
        bench.run(spec, params={"bins": {"facter": 2}})


def test_a_paper_cites_a_program_from_its_runs_alone(bench):
    bench.run(program(more='citation = "Doe & Roe, 2020"'), seeds=1)
    Path("code/bins.toml").unlink()
    assert main(["report", str(bench.out), "--format=latex"]) == 0
    assert r"bins~\cite{imcbench-bins}" in Path(bench.out, "leaderboard.tex").read_text("utf-8")
    assert r"Doe \& Roe, 2020" in Path(bench.out, "leaderboard.bib").read_text("utf-8")


def test_a_change_to_a_listed_file_or_the_script_reruns_it_and_no_other_does(bench):
    spec, keys = program(more='files = ["../lib/*.m"]'), []
    Path("lib").mkdir()
    for file, text in [
        ("lib/a.m", "x = 1"),
        ("lib/a.txt", ""),
        ("lib/a.m", "x = 1 # 2"),
        ("code/bins.py", ""),
    ]:
        Path(file).write_text(text)
        keys += bench.run(spec, seeds=1, dry_run=True)["key"].tolist()
    assert keys[0] == keys[1] and len(set(keys)) == 3


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("sys.exit(3)", "exited with status 3"),
        ("pass", "wrote no labels"),
        ("open(sys.argv[2], 'w').write('1 2')", "expected one label for each of 120 samples"),
        ("open(sys.argv[2], 'w').write('cluster' + ' 1' * 120)", "with no header"),
    ],
)
def test_a_fault_fails_the_run_with_the_programs_output_in_the_log(bench, script, message):
    spec = program(f"import sys\nprint(sys.argv[3])\n{script}", arguments=["$(touch x); *"])
    [run] = bench.run(spec, seeds=1).itertuples()
    assert run.status == "failed" and message in run.message
    assert "$(touch x); *" in (bench.out / run.log).read_text() and not Path("code/x").exists()


def test_an_absent_program_fails_and_a_slow_one_is_ended(bench):
    [run] = bench.run(program(interpreter="no-such-program"), seeds=1).itertuples()
    assert run.status == "failed" and "no-such-program" in run.message
    script = "import os, sys, time\nopen(sys.argv[3], 'w').write(str(os.getpid()))\ntime.sleep(99)"
    slow = program(script, arguments=[str(bench.folder / "pid")])
    assert bench.run(slow, seeds=1, timeout=2)["status"].tolist() == ["timeout"]
    assert not is_running(Path("pid").read_text())


def shell_program(path, labels):
    """It writes 120 labels with that many different values."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\nseq 120 | awk '{{print $1 % {labels}}}' > \"$2\"\n")
    Path(path).chmod(0o755)


@pytest.mark.parametrize("word", ["../bin/mine", "mine", "FULL/bin/mine"])
def test_an_edit_of_the_executable_reruns_it_however_it_is_named(bench, monkeypatch, word):
    monkeypatch.setenv("PATH", str(bench.folder / "bin"), prepend=":")
    Path("code").mkdir()
    command = [word.replace("FULL", str(bench.folder)), "{input}", "{output}"]
    Path("code/mine.toml").write_text(f"command = {json.dumps(command)}")
    for k in 3, 2:
        shell_program("bin/mine", k)
        assert bench.run("code/mine.toml", seeds=1).clusters_found.tolist() == [k]
    assert bench.run("code/mine.toml", seeds=1, dry_run=True).status.tolist() == ["ok"]


def test_unlisted_files_are_found_and_those_that_it_read_rerun_it(bench):
    script = "import sys\nsys.path.append('lib')\nfrom helper import K\nopen('../above')\n"
    spec = program(script + "print(*[i % K for i in range(120)], file=open(sys.argv[2], 'w'))")
    Path("code/lib").mkdir()
    Path("above").touch()
    Path("code/unused.py").touch()
    for k in 3, 2:
        Path("code/lib/helper.py").write_text(f"K = {k}")
        [run] = bench.run(spec, seeds=1).itertuples()
        assert run.clusters_found == k and [*json.loads(run.imports)] == ["lib/helper.py"]


def test_what_a_program_writes_reaches_neither_the_next_fit_nor_its_folder(bench):
    files = "'new', 'saved/new', 'saved/old', os.path.dirname(os.path.abspath(__file__)) + '/own'"
    leaves = f"for name in {files}:\n f = open(name, 'a+'); assert not f.tell(); f.write('x')"
    spec = program(BINS + leaves)
    Path("code/saved").mkdir()
    Path("code/saved/old").touch()
    assert set(bench.run(spec).status) == {"ok"}
    left = {path.name: path.stat().st_size for path in Path("code").rglob("*") if path.is_file()}
    assert left.keys() == {"bins.py", "bins.toml", "old"} and not left["old"]


def test_matlab_is_started_on_one_thread(bench):
    Path("matlab").write_text('#!/bin/sh\n[ "$1" = -singleCompThread ] && seq 120 > "$3"')
    Path("matlab").chmod(0o755)
    Path("mine.toml").write_text('command = ["./matlab", "{input}", "{output}"]')
    assert len(imcbench.estimator("mine.toml", n_clusters=2).fit_predict([np.eye(120)])) == 120


def test_a_program_is_tuned_like_a_class(bench):
    spec = program(more="search = {factor = [0, 2]}\npresets.fast.factor = 0")
    imcbench.tune(methods=spec, trials=3, quiet=True, **bench.options(seeds=1))
    [params] = bench.run(spec, seeds=1, preset="tuned")["params"]
    assert json.loads(params) == {"factor": 2, "front": "none"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('command = "run {input} {output}"', "command must be a list"),
        ('command = ["run", "{input}"]', "must name both"),
        ('comand = ["run"]', "Unknown key"),
        ('command = ["{input}", "{output}"]\nfiles = ["gone.m"]', "matches no file"),
        (
            'command = ["{input}", "{output}"]\ninput = "xls"',
            "input must be 'npz', 'mat' or",
        ),
        ('command = ["{input}", "{output}"]\nmax_views = "2"', "max_views must be a whole number"),
        ('command = ["{input}", "{output}"]\nparams.n_clusters = 2', "cannot be the name"),
        ("command = [", "Cannot read the method"),
    ],
)
def test_a_bad_file_stops_before_any_run(bench, text, message):
    Path("bad.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        bench.run("bad.toml")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_an_example_finds_planted_clusters(bench, monkeypatch, path):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    boards.program(tomllib.loads(path.read_text())["command"][0])
    runs = bench.run(str(path), masking="entry", rates=0.05, seeds=1)
    assert np.all(runs["acc"] > 0.95), runs["message"].tolist()
