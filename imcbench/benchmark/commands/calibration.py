"""Brings borrowed times to this machine's scale, by refitting a few of the borrowed runs once."""

import json
import math
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import zip_longest
from multiprocessing.pool import ThreadPool
from pathlib import Path

from imcbench.benchmark.commands.against import PublishedBoard
from imcbench.benchmark.commands.replaying import Replayer
from imcbench.benchmark.commands.verifying import IDENTICAL
from imcbench.benchmark.engine import machine
from imcbench.benchmark.engine.grid import Run
from imcbench.benchmark.engine.hashes import canonical, digest
from imcbench.benchmark.engine.job import Execution, Limits, Result
from imcbench.benchmark.engine.meter import cpu_seconds
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.engine.scoring import Scorer
from imcbench.benchmark.engine.workers.pool import WorkerPool
from imcbench.benchmark.results.schema import RunRecord
from imcbench.errors import InputError
from imcbench.files import write_atomically
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method

BUDGET = 10  # CPU seconds in all, with loading the data and starting the workers
LAST_START, STOP = 0.7, 0.9  # shares of it after which no refit starts, and after which none runs
RUNS = 3  # per processor, each of another method
SHORTEST, IDEAL, LONGEST = 0.1, 0.5, 3  # CPU seconds: a quicker fit is mostly noise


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
        self._name, self._rows = board.name, rows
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
            measured = list(self._ratios())
            for processor in {row.processor for row in self._refits}:
                ratios = [ratio for its, ratio in measured if its == processor]
                self._scales[processor] = round(statistics.median(ratios), 3) if ratios else 0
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
            _one_per_method([row for row in timed if row.processor == processor])[:RUNS]
            for processor in sorted({row.processor for row in timed})
        ]
        return [row for turn in zip_longest(*by_processor) for row in turn if row]

    def _ratios(self) -> Iterator[tuple[str, float]]:
        started = cpu_seconds()

        def share_spent() -> float:
            return (cpu_seconds() - started) / BUDGET

        with ThreadPool(1) as thread, closing(WorkerPool(Limits(device="cpu"))) as pool:
            for row in (row for row in self._refits if share_spent() < LAST_START):
                # The method may no longer take the row's parameters.
                with suppress(InputError), self._replayer.replay(row) as session:
                    [run] = session.runs
                    fit = thread.apply_async(pool.run, (run.job, run.views()))
                    while not fit.ready():
                        if share_spent() > STOP:
                            return
                        fit.wait(0.1)
                    result = fit.get()
                    if _is_same_work(row, run, result, session.scorer):
                        yield row.processor, (result.cpu_seconds or 0) / (row.cpu_seconds or 1)


def _read(file: Path) -> dict[str, float]:
    """By processor. It is 0 where no ratio could be measured."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return {name: float(scale) for name, scale in json.loads(file.read_bytes()).items()}
    return {}


def _one_per_method(rows: Sequence[RunRecord]) -> list[RunRecord]:
    """Those nearest the ideal time first. Unchanged code is preferred."""
    nearest: dict[str, RunRecord] = {}
    for row in sorted(rows, key=lambda row: abs(math.log((row.cpu_seconds or 1) / IDEAL))):
        nearest.setdefault(row.base_method, row)
    codes = {name: code_of(registry.find(Method, name).target) for name in nearest}
    unchanged = [row for name, row in nearest.items() if row.source_hash == codes[name].source_hash]
    return unchanged or list(nearest.values())


def _is_same_work(row: RunRecord, run: Run, result: Result, scorer: Scorer) -> bool:
    """Edited code is taken to do the same work only if it gives the same scores."""
    if result.status != "ok" or run.setup.source_hash == row.source_hash:
        return result.status == "ok"
    if (classes := run.case.classes()) is None:
        return False
    scores = scorer.score(classes, run.case, result).scores
    return all(abs(s - row.scores.get(name, s)) <= IDENTICAL for name, s in scores.items())
