"""Joins submissions to their leaderboard. It runs no code of theirs."""

from contextlib import closing
from pathlib import Path

from imcbench.benchmark.commands.submissions.files import PREDICTIONS, Refused, submissions_in
from imcbench.benchmark.commands.submissions.leaderboard import Leaderboard
from imcbench.benchmark.commands.submissions.rows import checked_rows
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.schema import RunRecord


def with_submissions(folder: Path) -> list[RunRecord]:
    """A leaderboard's own rows, and those of the submissions that its folder has now."""
    rows = [row for row in runs_file.read(folder) if not row.run_by]
    if not (submissions := submissions_in(folder)):
        return rows
    with closing(Leaderboard.at(folder)) as board:
        for path, submission in submissions.items():
            try:
                if submission.predictions is None:
                    raise Refused(f"It has no {PREDICTIONS}. `imcbench submit` on it adds them.")
                board.check_name(submission.method, submission.run_by, submissions)
                if any(
                    (r.method, r.preset) == (submission.method, submission.preset) for r in rows
                ):
                    raise Refused(f"Another folder has {submission.method} under that preset.")
                rows += checked_rows(submission, board).runs
            except Refused as error:
                raise Refused(f"{path} cannot join. {error}") from error
    return rows
