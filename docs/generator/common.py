"""The committed runs, and tables of them."""

from functools import cache
from pathlib import Path

from imcbench.benchmark.results import runs_file

ROOT = Path(__file__).resolve().parents[2]
BOARDS = sorted(p.parent for p in ROOT.glob("leaderboards/*/runs.csv") if p.parent.name != "local")
METRICS = ["acc", "nmi", "ari"]


@cache
def runs_of(board):
    """A committed leaderboard's runs. Every block reads them through this function."""
    return runs_file.to_frame(runs_file.read(ROOT / "leaderboards" / board))


def finished_runs_of(board, preset):
    """A board's finished runs, grouped by method, dataset and rate."""
    runs = runs_of(board)
    finished = runs[(runs["status"] == "ok") & (runs["preset"] == preset)]
    return finished.groupby(["method", "dataset", "rate"])


def means_of(board, preset="tuned"):
    """The means over the seeds of a board's finished runs, by method, dataset and rate."""
    return finished_runs_of(board, preset)[METRICS].mean()


def table(header, rows, left):
    """The first `left` columns align left. Unpadded, so a change to one row changes one line."""
    rule = ["---"] * left + ["--:"] * (len(header) - left)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def percentages(scores):
    return " / ".join(f"{100 * scores[metric]:.1f}" for metric in METRICS)
