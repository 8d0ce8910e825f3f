"""What earlier runs have left in a worker, and whether the next run should get a new one."""

import signal
import sys
import threading
import warnings
from typing import Any

import numpy as np
import psutil

from imcbench.targets import split

LEAK_BYTES = 2**30


class Residue:
    """A method may meet its own settings again, as in a plain loop, but never another's.

    Patches to libraries cannot be seen, so methods of different packages never share a process.
    """

    def __init__(self) -> None:
        self._pristine = _settings()
        self._target = ""
        self._resident = self._leaked = 0

    def note_run(self, target: str) -> None:
        resident = psutil.Process().memory_info().rss
        if target != self._target:  # a method's first run loads libraries, which is no leak
            self._target, self._resident = target, resident
        self._leaked = resident - self._resident

    def endangers(self, target: str) -> bool:
        if not self._target:
            return False
        closed = any(stream is None or stream.closed for stream in (sys.stdout, sys.stderr))
        if closed or signal.getitimer(signal.ITIMER_REAL)[0] or self._leaked > LEAK_BYTES:
            return True
        if target == self._target:
            return False
        return _package(target) != _package(self._target) or _settings() != self._pristine


def _package(target: str) -> str:
    where, _ = split(target)
    return where if where.endswith(".py") else where.partition(".")[0]


def _settings() -> list[Any]:
    torch = sys.modules.get("torch")
    return [
        threading.active_count(),
        np.geterr(),
        [rule for rule in warnings.filters if rule[0] == "error" and _is_broad(rule[2])],
        not torch or torch.get_default_dtype() == torch.float32,
        not torch or (torch.is_grad_enabled() and torch.get_num_threads() == 1),
    ]


def _is_broad(category: object) -> bool:
    """Libraries make errors of their own kinds of warning when they are imported."""
    return getattr(category, "__module__", "") == "builtins"
