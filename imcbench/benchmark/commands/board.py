"""A leaderboard's folder: adding rows to it, and writing its pages."""

import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from imcbench.benchmark.report.output import PAGE, summary, write_pages
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.merging import Changes, merge
from imcbench.benchmark.results.partial import is_partial
from imcbench.benchmark.results.schema import CASE, RunRecord


class Board:
    """Several commands may add to one folder at a time. `records` are all its rows."""

    def __init__(self, folder: Path, has_pages: bool = True) -> None:
        self.folder, self._has_pages, self._changes = folder, has_pages, Changes()
        self.records = runs_file.read(folder)

    def add(
        self, rows: Sequence[RunRecord], stopped: bool = False, focus: str | None = None
    ) -> None:
        """Write runs.csv with these rows, and the pages. A `stopped` command draws no figures."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            self.records = merge(
                merge([], runs_file.read(self.folder), Changes()), rows, self._changes
            )
            if rows:
                runs_file.write(self.folder, self.records)
            if self.records and self._has_pages:
                partial = stopped or is_partial(self.records)
                write_pages(self.folder, runs_file.to_frame(self.records), partial, stopped, focus)

    def announce_changes(self) -> None:
        for notice in self._changes.notices():
            print(notice, file=sys.stderr)

    def print_tables(self, new: Sequence[RunRecord]) -> None:
        """The cases that got new rows, with all the methods that the folder has for them."""

        def case(row: RunRecord) -> tuple[object, ...]:
            return tuple(getattr(row, name) for name in [*CASE, "preset"])

        touched = set(map(case, new))
        shown = runs_file.to_frame([row for row in self.records if case(row) in touched])
        methods = {row.method for row in new}
        focus = methods.pop() if len(methods) == 1 else None
        print(
            summary(shown, is_partial(self.records), focus),
            f"Leaderboard: {self.folder / PAGE}",
            sep="\n\n",
        )
