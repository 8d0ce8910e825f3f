"""A fit's own time and peak memory, in a process that has run other fits before."""

import ctypes
import gc
import os
import platform
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class Meter:
    """Measures a block. `on_start` is told the resident size from which memory is counted.

    Where the kernel's high-water mark cannot be reset, only the growth at the end is known here,
    and the supervisor's samples give the peak.
    """

    def __init__(self, on_start: Callable[[int], None] = lambda _: None) -> None:
        self._on_start = on_start

    def __enter__(self) -> None:
        gc.collect()
        if _GLIBC:  # freed memory that the process still holds would hide this fit's use of it
            _GLIBC.malloc_trim(0)
        self._exact = False
        with suppress(OSError):
            self._exact = bool(Path("/proc/self/clear_refs").write_text("5"))
        self._resident: int = psutil.Process().memory_info().rss
        self._on_start(self._resident)
        self._cpu = _cpu_seconds_of_children() + time.process_time()
        self._started = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._started
        self.cpu_seconds = time.process_time() + _cpu_seconds_of_children() - self._cpu
        mark = self._exact and re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        peak = int(mark[1]) * 1024 if mark else psutil.Process().memory_info().rss
        self.peak_memory_mb = max(0, peak - self._resident) / 2**20


def _cpu_seconds_of_children() -> float:
    """Of those that have ended, and of those that a pool keeps for its next task."""
    ended = os.times().children_user + os.times().children_system
    return ended + cpu_seconds_of(psutil.Process().children(recursive=True))


def cpu_seconds_of(processes: Iterable[psutil.Process]) -> float:
    """With the time of their children that have ended."""
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
