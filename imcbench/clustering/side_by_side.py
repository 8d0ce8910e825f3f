"""Runs independent fits on all cores, with the results that one core would give."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import wait
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

Task = Callable[[], Any]
# Takes tasks, and returns their results in order.
Run = Callable[[Sequence[Task]], list[Any]]

_MAX_WORKERS = 8
_inherited: list[Task] = []  # in a worker


def side_by_side(tasks: Sequence[Task]) -> Iterator[Any]:
    """The tasks' results, in order.

    Workers are forked, so they neither import the libraries again nor copy the data. Where forking
    is unsafe, the tasks run in turn: outside Linux, and with torch, which uses all cores itself.
    """
    n_workers = min(cpu_count(), len(tasks), _MAX_WORKERS)
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    if n_workers < 2 or not can_fork or "torch" in sys.modules:
        yield from (task() for task in tasks)
        return
    context = multiprocessing.get_context("fork")
    with threadpool_limits(1):
        pool = ProcessPoolExecutor(n_workers, context, _start_worker, (tasks,))
        try:
            yield from pool.map(_run_task, range(len(tasks)))
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker(tasks: Sequence[Task]) -> None:
    _inherited[:] = tasks
    for number in signal.SIGINT, signal.SIGTERM:  # end at once, and leave the message to the parent
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _run_task(number: int) -> Any:
    return _inherited[number]()
