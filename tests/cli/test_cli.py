import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import imcbench
from imcbench.benchmark.engine import session
from imcbench.cli import main


@pytest.mark.parametrize(
    ("flag", "hint"),
    [
        ("--methods=completr", "completer"),
        ("--datasets=wime", "wine"),
        ("--masking=veiw", "view"),
        ("--metrics=nim", "nmi"),
        ("--suite=quik", "quick"),
        ("--preset=papr", "paper"),
        ("--rates=50", "0 to 1"),
        ("--rates=-0.1", "0 to 1"),
        ("--rates=nan", "0 to 1"),
        ("--seeds=0", "from 1"),
        ("--jobs=0", "1 or more"),
        ("--memory=lots", "4G"),
        ("--shard=3/2", "which of N parts"),
        ("--param=fusion-penalty.n_round=2", "n_rounds"),
        ("--param=fusion-penalty.n_rounds=-2", "from 1"),
        ("--param=fusion-penalti.n_rounds=2", "fusion-penalty"),
        ("--methods=absent.py:Idea", "absent.py"),
    ],
)
def test_bad_input_stops_before_any_run(bench, capsys, flag, hint):
    assert main([*bench.arguments("fusion-penalty"), flag]) == 2
    message = capsys.readouterr().err
    assert hint in message and "Traceback" not in message
    assert not bench.out.exists()


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_help_and_list_import_no_torch(argument):
    command = [sys.executable, "-X", "importtime", "-m", "imcbench", argument]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "imcbench.cli" in imported and "torch" not in imported


def test_the_exit_status_tells_whether_a_run_failed(bench, capsys):
    assert main(bench.arguments("mean-kmeans", rates=0)) == 0
    assert "100.00 ± 0.00" in capsys.readouterr().out
    assert main(bench.arguments(bench.method("Bad", "1 / 0"))) == 1


def test_flags_override_a_suite_file(bench):
    suite = bench.folder / "mine.toml"
    suite.write_text('datasets = ["wine"]\nmethods = ["mean-kmeans"]\nrates = [0.2]\nseeds = 3\n')
    assert main(["run", f"--suite={suite}", "--seeds=1", f"--out={bench.out}"]) == 0
    assert bench.saved()[["dataset", "rate", "seed"]].values.tolist() == [["wine", 0.2, 0]]


def test_a_module_in_the_working_folder_is_a_method(bench):
    bench.method("Idea")
    assert main(bench.arguments("idea:Idea")) == 0
    assert bench.saved().method.tolist() == ["Idea", "Idea"]


def test_paths_in_a_suite_file_are_taken_from_its_folder(bench):
    bench.method()
    (bench.folder / "S.TOML").write_text('datasets = ["planted.npz"]\nmethods = ["plain.py:Plain"]')
    os.chdir(bench.folder.parent)
    runs = imcbench.run(suite=bench.folder / "S.TOML", dry_run=True, out=bench.out)
    assert {*runs.dataset, *runs.method} == {"planted", "Plain"}


def test_a_folder_that_is_not_there_is_called_a_folder(bench, capsys):
    assert main(bench.arguments("k-pod", datasets="data/")) == 2
    assert "no file or folder 'data/'" in capsys.readouterr().err


def test_a_comma_list_may_be_longer_than_a_files_name(bench, capsys):
    rates = ",".join(f"0.{n:03}" for n in range(60))
    assert len(bench.run("k-pod", rates=rates, seeds=1, dry_run=True)) == 60
    assert main(bench.arguments("k-pod", datasets="x" * 300)) == 2
    assert "Unknown dataset" in capsys.readouterr().err


def test_windows_is_sent_to_wsl(bench, capsys, monkeypatch):
    monkeypatch.setattr(session, "sys", SimpleNamespace(platform="win32"))
    assert main(bench.arguments("k-pod")) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "WSL" in line


PICKY = """
    def validate(self):
        if self.pause < 0:
            raise ValueError("pause must not be negative")
"""


def test_a_value_that_validate_refuses_stops_before_any_run(bench, capsys, register):
    method = bench.method("Picky")
    with (bench.folder / "picky.py").open("a") as file:
        file.write(PICKY)
    register(imcbench.Method(name="preset", target=method, presets={"fast": {"pause": -1}}))
    for arguments in bench.arguments(method, param="Picky.pause=-1"), bench.arguments("preset"):
        assert main(arguments) == 2 and "must not be negative" in capsys.readouterr().err
    assert not bench.fits()
