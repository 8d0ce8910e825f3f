"""A leaderboard's folder: adding rows to it, and writing its pages."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from imcbench.benchmark.report.output import PAGE, Report
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.merging import Changes, merge, outdated_scores
from imcbench.benchmark.results.partial import is_partial
from imcbench.benchmark.results.schema import CASE, RunRecord


class Board:
    """Several commands may add to one folder at a time. `records` are all its rows.

    Args:
        replaces: a new row drops those of its name, whatever their data, file and setting.
    """

    def __init__(self, folder: Path, has_pages: bool = True, replaces: bool = False) -> None:
        self._replaces = replaces
        self._outdated: list[str] = []
        self.folder, self._has_pages, self._changes = folder, has_pages, Changes()
        self._known_file = self._file()
        self.records = runs_file.read(folder)
        self._report: Report | None = None  # of all the rows, once its pages are written

    def add(
        self,
        rows: Sequence[RunRecord],
        stopped: bool = False,
        focus: str | None = None,
        form: str | None = None,
    ) -> None:
        """Write runs.csv with these rows, and the pages. A `stopped` command draws no figures.

        Args:
            form: `markdown` and `html` write only their own files. Another format writes both,
                but draws none of their figures.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            records = merge(self._saved(), rows, self._changes, by_name=self._replaces)
            self._outdated = list(outdated_scores(records, rows))
            if rows:
                runs_file.write(self.folder, records)
            self.records, self._known_file = records, self._file()
            if records and self._has_pages:
                partial = stopped or is_partial(records)
                self._report = Report(runs_file.to_frame(records), partial, focus)
                if form != "html":
                    draw = not stopped and form in (None, "markdown")
                    self._report.write_markdown(self.folder, draw, with_web_link=form != "markdown")
                if form != "markdown":
                    self._report.write_html(self.folder)

    def drop(self, is_dropped: Callable[[RunRecord], bool]) -> None:
        """Take rows out of runs.csv. The store keeps their fits."""
        with FileLock(self.folder / ".lock"):
            saved = self._saved()
            if len(kept := [row for row in saved if not is_dropped(row)]) < len(saved):
                runs_file.write(self.folder, kept)
            self.records, self._known_file = kept, self._file()

    def _saved(self) -> list[RunRecord]:
        return self.records if self._file() == self._known_file else runs_file.read(self.folder)

    def report_of(self, rows: Sequence[RunRecord], focus: str | None = None) -> Report:
        """The report of some of its rows. That of all has been worked out for the pages."""
        if self._report and self._report.focus == focus and rows == self.records:
            return self._report
        return Report(runs_file.to_frame(rows), is_partial(self.records), focus)

    def _file(self) -> bytes:
        path = self.folder / runs_file.NAME
        return path.read_bytes() if os.access(path, os.R_OK) and path.is_file() else b""

    def announce_changes(self) -> None:
        for notice in [*self._changes.notices(), *self._outdated]:
            print(notice, file=sys.stderr)

    def print_tables(self, new: Sequence[RunRecord]) -> None:
        """The cases that got new rows, with all the methods that the folder has for them."""

        def case(row: RunRecord) -> tuple[object, ...]:
            return tuple(getattr(row, name) for name in [*CASE, "preset"])

        touched = set(map(case, new))
        shown = self.report_of([row for row in self.records if case(row) in touched])
        methods = {row.method for row in new}
        focus = methods.pop() if len(methods) == 1 else None
        print(shown.summary(focus), f"Leaderboard: {self.folder / PAGE}", sep="\n\n")
