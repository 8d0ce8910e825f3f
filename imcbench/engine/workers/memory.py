"""A fit's own peak memory, in a process that has run other fits before."""

import ctypes
import gc
import platform
import re
from contextlib import suppress
from pathlib import Path

import psutil

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class PeakMemory:
    """Growth of the resident size from now on, by the kernel's high-water mark.

    Where that cannot be reset, only the growth at the end is known here, and the supervisor's
    samples give the peak.
    """

    def __init__(self) -> None:
        gc.collect()
        if _GLIBC:  # freed memory that the process still holds would hide this fit's use of it
            _GLIBC.malloc_trim(0)
        self.exact = False
        with suppress(OSError):
            self.exact = bool(Path("/proc/self/clear_refs").write_text("5"))
        self.baseline: int = psutil.Process().memory_info().rss

    def growth(self) -> int:
        mark = self.exact and re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        peak = int(mark[1]) * 1024 if mark else psutil.Process().memory_info().rss
        return max(0, peak - self.baseline)
