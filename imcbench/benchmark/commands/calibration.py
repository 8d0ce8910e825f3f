"""Brings borrowed times to this machine's scale, by refitting a few of the borrowed runs once."""

import json
import math
import statistics
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

from imcbench.benchmark.commands.against import PublishedBoard
from imcbench.benchmark.commands.replaying import Replayer
from imcbench.benchmark.commands.timed_refits import cpu_times
from imcbench.benchmark.engine import machine
from imcbench.benchmark.engine.hashes import canonical, digest
from imcbench.benchmark.engine.job import Execution
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.results.schema import RunRecord
from imcbench.files import write_atomically
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method

BUDGET = 10  # CPU seconds in all, with loading the data and importing the libraries
RUNS = 3  # per processor, each of another method
SHORTEST, IDEAL, LONGEST = 0.1, 0.3, 3  # CPU seconds: a quicker fit is mostly noise


def cache_folder() -> Path:
    import pooch

    return Path(pooch.os_cache("imcbench"), "time-scales")


class Calibration:
    """The ratio of this machine's times to those of each processor among the borrowed rows.

    The ratios are kept in the user's cache folder. The shipped leaderboards share theirs.

    Attributes:
        seconds: the most CPU time that `scaled_rows` still takes.
    """

    def __init__(
        self, board: PublishedBoard, rows: Sequence[RunRecord], datasets: Sequence[Dataset]
    ) -> None:
        self._name, self._rows, self._datasets = board.name, rows, datasets
        self._replayer = Replayer(Execution(), datasets=datasets)
        where = "" if board.is_shipped else board.folder.resolve()
        pair = ascii([machine.processor(), machine.versions(), where])
        self._file = cache_folder() / f"{digest([pair.encode()])}.json"
        self._scales = _read(self._file)
        self._refits = self._choose([row for row in rows if row.processor not in self._scales])
        self.seconds = BUDGET if self._refits else 0

    def scaled_rows(self) -> list[RunRecord]:
        """The rows with their `time_scale`, where it could be measured."""
        if self._refits:
            print(
                f"Timing a few runs of {self._name}, to scale its times to this machine. "
                f"This takes at most {BUDGET} CPU seconds, and is done once.",
                file=sys.stderr,
            )
            # Two seconds are for choosing the rows, and for the kernel's delay.
            times = cpu_times(self._refits, self._datasets, BUDGET - 2)
            for processor in {row.processor for row in self._refits}:
                ratios = [
                    seconds / row.cpu_seconds
                    for row, seconds in zip(self._refits, times, strict=False)
                    if row.processor == processor and seconds and row.cpu_seconds
                ]
                self._scales[processor] = float(f"{statistics.median(ratios or [0]):.3g}")
            with suppress(OSError):
                write_atomically(self._file, canonical(self._scales).encode())
        return [
            replace(row, time_scale=self._scales.get(row.processor) or None) for row in self._rows
        ]

    def _choose(self, rows: Sequence[RunRecord]) -> list[RunRecord]:
        """The processors take turns. Importing torch would use up the budget."""
        timed = [
            row
            for row in rows
            if row.status == "ok" and row.device == "cpu" and row.precision == "native"
            if SHORTEST <= (row.cpu_seconds or 0) <= LONGEST and not self._replayer.obstacle(row)
        ]
        by_processor = [
            _one_per_method([row for row in timed if row.processor == processor])
            for processor in sorted({row.processor for row in timed})
        ]
        return [row for turn in zip_longest(*by_processor) for row in turn if row]


def _read(file: Path) -> dict[str, float]:
    """By processor. It is 0 where no ratio could be measured."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return {name: float(scale) for name, scale in json.loads(file.read_bytes()).items()}
    return {}


def _one_per_method(rows: Sequence[RunRecord]) -> list[RunRecord]:
    """First those near the ideal time and on small data. Unchanged code is preferred."""

    def distance(row: RunRecord) -> float:
        return abs(math.log((row.cpu_seconds or 1) / IDEAL)) + (row.peak_memory_mb or 0) / 30

    nearest: dict[str, RunRecord] = {}
    for row in sorted(rows, key=distance):
        nearest.setdefault(row.base_method, row)
    unchanged = (
        row
        for name, row in nearest.items()
        if row.source_hash == code_of(registry.find(Method, name).target).source_hash
    )
    return list(islice(unchanged, RUNS)) or list(nearest.values())[:RUNS]
