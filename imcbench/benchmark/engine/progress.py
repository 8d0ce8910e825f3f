"""How long the remaining runs will take, and the bar that shows it."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from imcbench.benchmark.engine.grid import Run
from imcbench.benchmark.engine.job import Execution, Result
from imcbench.benchmark.results.schema import RunRecord, Setup

LOG_EVERY_SECONDS = 15


class Forecast:
    """A run's seconds: its method's mean on this dataset, else on any, else the record's cost."""

    def __init__(self, earlier: Iterable[RunRecord]) -> None:
        self._means: dict[tuple[str, str], tuple[float, int]] = {}
        for record in earlier:
            self.observe(record, record.seconds)

    def observe(self, run: Setup, seconds: float | None) -> None:
        for name in [(run.method, run.dataset), (run.method, "")] if seconds else []:
            mean, count = self._means.get(name, (0, 0))
            self._means[name] = (mean * count + (seconds or 0)) / (count + 1), count + 1

    def seconds(self, method: str, dataset: str, cost: float) -> float:
        return (self._means.get((method, dataset)) or self._means.get((method, "")) or [cost])[0]


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def progress_bar(
    runs: Sequence[Run], forecast: Forecast, execution: Execution
) -> Iterator[Callable[[Run, Result], None]]:
    """Gives a function to call with each finished run. A log file gets a line now and then."""
    waiting = Counter((run.setup.method, run.setup.dataset, run.cost) for run in runs)
    console, started = Console(stderr=True), time.monotonic()
    logged, fitted = started, 0.0

    def remaining() -> str:
        seconds = sum(forecast.seconds(*kind) * count for kind, count in waiting.items())
        jobs = fitted / (time.monotonic() - started) if execution.scheduler else execution.jobs
        return f"about {duration(seconds / max(1, min(jobs, waiting.total())))} remaining"

    def advance(run: Run, result: Result) -> None:
        nonlocal logged, fitted
        fitted += result.seconds or 0
        forecast.observe(run.setup, result.seconds)
        waiting[run.setup.method, run.setup.dataset, run.cost] -= 1
        bar.update(task, advance=1, description=remaining())
        if not console.is_terminal and time.monotonic() - logged > LOG_EVERY_SECONDS:
            console.print(f"{len(runs) - waiting.total()}/{len(runs)} runs, {remaining()}")
            logged = time.monotonic()

    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=console, refresh_per_second=2, disable=execution.debug) as bar:
        task = bar.add_task(remaining(), total=len(runs))
        yield advance
