"""Keeps datasets and masks out of memory until a run needs them."""

import pickle
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

T = TypeVar("T")


class DiskCache:
    """A temporary file with no name: no one else can write to it, and a kill leaves nothing."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._recent = lru_cache(maxsize=3)(self._load)  # one case's views, classes and mask

    def put(self, value: T) -> Callable[[], T]:
        """Write a value, and return the function that reads it back."""
        with self._lock:
            offset = self._file.seek(0, 2)
            pickle.dump(value, self._file, protocol=5)
            self._file.flush()  # so that a full disk shows here
        return partial(self._recent, offset)

    def close(self) -> None:
        with self._lock, suppress(OSError):  # what a full disk refused is no longer needed
            self._recent.cache_clear()
            self._file.close()

    def _load(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)
