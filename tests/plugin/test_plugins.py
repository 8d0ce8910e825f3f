import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"


def imcbench(site, *arguments):
    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, "-m", "imcbench", *arguments]
    return subprocess.run(command, env=environment, cwd=site, capture_output=True, text=True)


def plant(site, name, source):
    (site / f"{name}.py").write_text(source)
    (info := site / f"{name}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[imcbench]\n{name} = {name}\n")


def test_the_example_plugin_installs_and_runs(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", tmp_path, EXAMPLE], check=True)
    done = imcbench(tmp_path, "run", "--suite=flowers", "--seeds=1", "--jobs=1", "--out=out")
    assert done.returncode == 0, done.stdout + done.stderr
    runs = pd.read_csv(tmp_path / "out" / "runs.csv")
    assert len(runs) == 4 and set(runs.masking) == {"first-view"}
    assert (runs.acc > 0.7).all() and (runs.homogeneity > 0.5).all()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent_library", "absent_library"),
        ("import imcbench\n@imcbench.hookimpl\ndef imcbench_method(): ...", "imcbench_method"),
    ],
)
def test_a_broken_plugin_is_listed_and_stops_nothing(tmp_path, source, cause):
    plant(tmp_path, "faulty", source)
    listed = imcbench(tmp_path, "list")
    [line] = [line for line in listed.stdout.splitlines() if line.startswith("faulty")]
    assert listed.returncode == 0 and "broken" in line and cause in line
    assert "mean-kmeans" in listed.stdout


def test_a_name_claimed_twice_names_both_plugins(tmp_path):
    record = "imcbench.Method(name='k-pod', target='a:B')"
    source = f"import imcbench\n@imcbench.hookimpl\ndef imcbench_methods(): return [{record}]"
    plant(tmp_path, "rival", source)
    done = imcbench(tmp_path, "run", "--methods=k-pod")
    assert done.returncode == 2 and "'rival'" in done.stderr and "'builtin-methods'" in done.stderr


def test_a_plugin_for_a_later_version_names_that_version(tmp_path):
    record = "imcbench.Method(name='new', target='a:B', streaming=True)"
    plant(tmp_path, "later", f"import imcbench\n{record}")
    with (tmp_path / "later-1.dist-info/METADATA").open("a") as metadata:
        metadata.write("Requires-Dist: imcbench>=99.1\n")
    listed = imcbench(tmp_path, "list", "plugins").stdout
    assert f"needs imcbench>=99.1; {version('imcbench')} is installed" in listed
