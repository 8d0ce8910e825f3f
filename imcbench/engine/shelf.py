"""Keeps datasets and masks out of memory until a run needs them."""

import pickle
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Shelf:
    """A temporary file with no name: no one else can write to it, and a kill leaves nothing."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._read = lru_cache(maxsize=3)(self._read_at)  # one case's views, classes and mask

    def put(self, value: T) -> "Shelved[T]":
        with self._lock:
            offset = self._file.seek(0, 2)
            pickle.dump(value, self._file, protocol=5)
            self._file.flush()  # so that a full disk shows here
        return Shelved(self, offset)

    def get(self, offset: int) -> Any:
        with self._lock:
            return self._read(offset)

    def close(self) -> None:
        with self._lock, suppress(OSError):  # what a full disk refused is no longer needed
            self._read.cache_clear()
            self._file.close()

    def _read_at(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


@dataclass(frozen=True)
class Shelved(Generic[T]):
    shelf: Shelf
    offset: int

    def get(self) -> T:
        value: T = self.shelf.get(self.offset)
        return value
