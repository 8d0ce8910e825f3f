"""Version 0.2 wrote this leaderboard and its submission. Never write them again."""

import shutil
from pathlib import Path

import pytest

from imcbench.benchmark.commands.submissions.joining import with_submissions
from imcbench.benchmark.results import runs_file
from imcbench.cli import main

HERE = Path(__file__).parent
ENTRY = "leaderboards/league/entries/thirds_39e51fbf"


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(HERE / "submission-0.2", "leaderboards")
    shutil.copy(HERE / "results-0.2/mine.py", "mine.py")


def test_it_is_verified(capsys):
    assert main(["verify", ENTRY, "--methods=mine.py:Thirds", "--jobs=1"]) == 0
    assert "2 runs were fitted again, and none differed" in capsys.readouterr().out


def test_submitting_it_again_adds_the_predictions_and_then_it_joins():
    before = runs_file.read(Path(ENTRY))
    flags = ["--method=mine.py:Thirds", "--by=A lab", "--source=thirds 1.0", "--out=."]
    assert main(["submit", ENTRY, "--against=leaderboards/league", *flags]) == 0
    after = with_submissions(Path("leaderboards/league"))[2:]
    for old, new in zip(before, after, strict=True):
        assert (new.name, new.cpu_seconds, new.run_by) == (old.name, old.cpu_seconds, "A lab")
        assert new.scores == pytest.approx(old.scores, abs=1e-12)
