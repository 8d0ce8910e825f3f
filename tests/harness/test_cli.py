import subprocess
import sys

import pytest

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
        ("--shard=3/2", "I/N"),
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
