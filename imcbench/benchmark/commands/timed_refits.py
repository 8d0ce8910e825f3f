"""Times some rows' runs again, in one process that the kernel ends at a limit of CPU time.

One process imports the libraries only once, which is most of the cost of a few short fits.
"""

import pickle
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from imcbench.benchmark.commands.replaying import Replayer
from imcbench.benchmark.commands.verifying import IDENTICAL
from imcbench.benchmark.engine.backends import fit_here
from imcbench.benchmark.engine.job import Execution
from imcbench.benchmark.engine.workers.pool import worker_environment
from imcbench.benchmark.results.schema import RunRecord
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method

WALL_SECONDS = 120  # for a method that waits, and so uses no CPU time


def cpu_times(rows: Sequence[RunRecord], datasets: Sequence[Dataset], limit: int) -> list[float]:
    """Those of the first rows, as far as `limit` seconds reach. It is 0 where the work differed."""
    records = (registry.find(Method, row.base_method) for row in rows)
    methods = [replace(record, memory=None, hopeless=None) for record in records]  # to pickle them
    needed = [dataset for dataset in datasets if dataset.name in {row.dataset for row in rows}]
    with tempfile.TemporaryDirectory() as folder:
        (times := Path(folder, "times")).touch()
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [sys.executable, "-P", "-m", __name__],
                input=pickle.dumps((rows, methods, needed, limit, times)),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=worker_environment("cpu", None) | {"TMPDIR": folder},
                timeout=WALL_SECONDS,
            )
        return [float(line) for line in times.read_text().split()]


def _main() -> None:
    rows, methods, datasets, limit, times = pickle.load(sys.stdin.buffer)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    replayer = Replayer(Execution(), methods, datasets)
    for row in rows:
        seconds = 0.0
        with suppress(Exception):  # the method may no longer take the row's parameters
            seconds = _seconds_for_same_work(row, replayer)
        with times.open("a") as file:
            print(seconds, file=file)


def _seconds_for_same_work(row: RunRecord, replayer: Replayer) -> float:
    """Edited code is taken to do the same work only if it gives the same scores."""
    with replayer.replay(row) as session:
        [run] = session.runs
        result = fit_here(run)[1]
        if run.setup.source_hash != row.source_hash:
            if (classes := run.case.classes()) is None:
                return 0
            scores = session.scorer.score(classes, run.case, result).scores
            if any(abs(s - row.scores.get(name, s)) > IDENTICAL for name, s in scores.items()):
                return 0
        return result.cpu_seconds or 0


if __name__ == "__main__":
    _main()
