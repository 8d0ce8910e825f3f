"""`imcbench.run`: a grid, from options to a leaderboard."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from imcbench.benchmark.commands.against import PublishedBoard
from imcbench.benchmark.commands.board import Board
from imcbench.benchmark.commands.calibration import Calibration
from imcbench.benchmark.commands.dry_run import describe_plan
from imcbench.benchmark.commands.from_options import execution_of, grid_of
from imcbench.benchmark.engine.command_line import command_for
from imcbench.benchmark.engine.options import resolve_options
from imcbench.benchmark.engine.session import Session, open_session
from imcbench.benchmark.results.partial import describe_grid
from imcbench.benchmark.results.runs_file import to_frame
from imcbench.benchmark.results.schema import RUN_NAME, RunRecord
from imcbench.files import check_writable

CHECKPOINT_SECONDS = 60


def run(
    *, against: str | Path | None = None, dry_run: bool = False, quiet: bool = False, **options: Any
) -> pd.DataFrame:
    """Run a grid, and add it to the leaderboard in the folder `out`.

    Args:
        against: a published leaderboard or a folder, whose rows join the leaderboard.
        dry_run: fit and write nothing. The runs still to do have the status `pending`.
        quiet: print no tables.
        options: the flags of `imcbench run`, such as `methods`, `datasets`, `rates`, `seeds`,
            `refit` and `out`. `params` is `{NAME: {KEY: VALUE}}`, and `reading` holds the options
            of `imcbench.load` for a path.

    Returns:
        A row per run of the grid, with the columns of runs.csv.

    Raises:
        InputError: for bad options or data, before any run starts.
        KeyboardInterrupt: after writing a partial leaderboard.

    Example:
        >>> runs = run(methods="mean-kmeans", datasets="wine", rates=0, seeds=1, quiet=True)
        >>> bool(runs.acc[0] > 0.9)
        True
    """
    published = None if against is None else PublishedBoard(str(against))
    resolved = resolve_options(published.complete(options) if published else options)
    check_writable(resolved.out)
    board = Board(resolved.out, replaces=resolved.replace)
    grid, execution = grid_of(resolved), execution_of(resolved)
    rivals, borrowed, calibration = published.records if published else [], [], None
    with open_session(grid, execution, board.folder, board.records, rivals) as session:
        command = command_for(resolved, session.runs, published.name if published else None)
        if published:
            published.rename_changed_rivals(session.runs)
            beside = published.rows_beside([run.setup for run in session.runs])
            borrowed = [replace(row, command=command) for row in beside]
            if not (execution.debug or execution.scheduler):
                calibration = Calibration(published, borrowed, [d.record for d in grid.datasets])
        records = records_of(session, command)
        reused = sum(r.status != "pending" and bool(r.key) for r in records)
        if dry_run:
            if not quiet:
                print(describe_plan(session, calibration.seconds if calibration else 0))
            return to_frame(records)
        borrowed = calibration.scaled_rows() if calibration else borrowed
        records = execute(session, board, command, borrowed)
    if not quiet:
        board.print_tables(records)
        print(f"Reused {reused} of {len(records)} results.", flush=True)
    board.announce_changes()
    return to_frame(records)


def records_of(session: Session, command: str) -> list[RunRecord]:
    records = session.records()
    unfinished = sum(record.status == "pending" for record in records)
    names = {column: [getattr(record, column) for record in records] for column in RUN_NAME}
    grid = describe_grid(names) if unfinished else ""
    return [replace(row, command=command, unfinished=unfinished, grid=grid) for row in records]


def execute(
    session: Session, board: Board, command: str, borrowed: Sequence[RunRecord] = ()
) -> list[RunRecord]:
    """Fit what is pending, saving now and then. Returns this grid's rows."""
    due = time.monotonic() + CHECKPOINT_SECONDS

    def save() -> list[RunRecord]:
        nonlocal due
        started = time.monotonic()
        finished = [record for record in records_of(session, command) if record.status != "pending"]
        board.add([*borrowed, *finished], stopped=len(finished) < len(session.runs))
        # However large the grid, saving takes a small share of its time.
        due = time.monotonic() + max(CHECKPOINT_SECONDS, 50 * (time.monotonic() - started))
        return finished

    try:
        session.execute(lambda: time.monotonic() > due and save())
        return save()
    except (KeyboardInterrupt, OSError):
        with suppress(OSError):  # the first error is the one to report
            save()
        board.announce_changes()
        raise
