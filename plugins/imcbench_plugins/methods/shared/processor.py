"""Settings of the process that keep a processor on the arithmetic during training."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_MIB = 2**20


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Saturated softmax outputs make denormal floats, which a processor handles slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def memory_retained() -> Iterator[None]:
    """Stop glibc from returning each step's freed tensors, only to fault them in at the next.

    Afterwards both thresholds stay at the most that glibc would raise them to by itself.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, 32 * _MIB)
    mallopt(_M_TRIM_THRESHOLD, 1024 * _MIB)
    try:
        yield
    finally:
        mallopt(_M_TRIM_THRESHOLD, 64 * _MIB)
