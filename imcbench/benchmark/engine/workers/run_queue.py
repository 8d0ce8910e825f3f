"""The order in which threads take a grid's runs. A change of method restarts a thread's worker."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class RunQueue(Generic[Item]):
    """A thread stays with its method, then takes the first that is free, and at the end helps out.

    Args:
        runs: each run with its method, in the order in which they should start.
    """

    def __init__(self, runs: Iterable[tuple[str, Item]]) -> None:
        self._waiting: dict[str, deque[Item]] = {}
        for method, run in runs:
            self._waiting.setdefault(method, deque()).append(run)
        self._serving: dict[int, str] = {}
        self._lock = threading.Lock()

    def take(self, thread: int) -> Item:
        with self._lock:
            method = self._serving.get(thread, "")
            if method not in self._waiting:
                free = (name for name in self._waiting if name not in self._serving.values())
                method = next(free, "") or max(self._waiting, key=lambda m: len(self._waiting[m]))
            self._serving[thread] = method
            run = self._waiting[method].popleft()
            if not self._waiting[method]:
                del self._waiting[method]
            return run
