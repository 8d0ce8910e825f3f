"""The runs of the first arena, from git's history: a large real leaderboard that stays the same."""

import subprocess
from pathlib import Path


def runs_csv():
    command = ["git", "show", "d9e14a8:leaderboards/arena/runs.csv"]
    return subprocess.check_output(command, cwd=Path(__file__).parent)
