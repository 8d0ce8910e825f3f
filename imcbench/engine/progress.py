"""How long the remaining runs will take, and the bar that shows it."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from imcbench.engine.grid import Run

LOG_EVERY_SECONDS = 15


class Forecast:
    """A run's seconds: its method's mean on this dataset, else on any, else the record's guess."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0])

    def observe(self, method: str, dataset: str, seconds: float) -> None:
        for total in self._seen[method, dataset], self._seen[method, ""]:
            total[0] += seconds
            total[1] += 1

    def seconds(self, method: str, dataset: str, guess: float) -> float:
        seen = self._seen.get((method, dataset)) or self._seen.get((method, ""))
        total, count = seen or (guess, 1)
        return total / count


def kind_of(run: Run) -> tuple[str, str, float]:
    """The arguments of `Forecast.seconds` for this run."""
    return run.entry.record.name, run.case.columns["dataset"], run.entry.record.cost


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def progress_bar(
    runs: Sequence[Run], forecast: Forecast, jobs: Callable[[], int]
) -> Iterator[Callable[[Run], None]]:
    """Gives a function to call with each finished run. A log file gets a line now and then."""
    console, waiting = Console(stderr=True), Counter(map(kind_of, runs))
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    logged = time.monotonic()

    def remaining() -> str:
        seconds = sum(forecast.seconds(*kind) * count for kind, count in waiting.items())
        return f"about {duration(seconds / max(1, min(jobs(), waiting.total())))} remaining"

    def advance(run: Run) -> None:
        nonlocal logged
        waiting[kind_of(run)] -= 1
        bar.update(task, advance=1, description=remaining())
        if not console.is_terminal and time.monotonic() - logged > LOG_EVERY_SECONDS:
            console.print(f"{len(runs) - waiting.total()}/{len(runs)} runs, {remaining()}")
            logged = time.monotonic()

    with Progress(*columns, console=console, refresh_per_second=2) as bar:
        task = bar.add_task(remaining(), total=len(runs))
        yield advance
