"""A throwaway copy of a program's folder. It finds its files there, and what it writes is lost."""

import os
import shutil
from collections import deque
from contextlib import suppress
from pathlib import Path

# Beyond these limits, folders and files are linked and not copied.
MAX_ENTRIES, MAX_FILE_BYTES, MAX_BYTES = 500, 2**20, 2**24
_NOT_CODE = {"pyvenv.cfg", "conda-meta", "runs.csv"}  # mark an environment or a leaderboard


class FolderCopy:
    """`path` is the copy of `folder` below `scratch`. So many `parents` of it hold links."""

    def __init__(self, folder: Path, scratch: Path, parents: int) -> None:
        self._originals: dict[Path, Path] = {}
        self._bytes = 0
        self.path = scratch / folder.relative_to(folder.anchor)
        self.path.mkdir(parents=True)
        for parent, copy in zip(folder.parents[:parents], self.path.parents, strict=False):
            for name in {*_names(parent)} - {*_names(copy)}:
                (copy / name).symlink_to(parent / name)
        waiting, room = deque([(folder, self.path, _names(folder))]), MAX_ENTRIES
        while waiting:
            source, copy, names = waiting.popleft()
            for name in names:
                if not os.path.isdir(path := source / name):  # noqa: PTH112
                    with suppress(FileNotFoundError, PermissionError):
                        self._add_file(path, copy / name)
                elif name[0] == "." or len(inner := _names(path)) >= room or _NOT_CODE & {*inner}:
                    (copy / name).symlink_to(path)
                else:
                    (copy / name).mkdir()
                    waiting.append((path, copy / name, inner))
                    room -= len(inner) + 1

    def files_read(self) -> list[Path]:
        """The originals of the files that were read since, as their access times show."""
        return [
            original
            for copy, original in self._originals.items()
            if os.path.lexists(copy) and copy.lstat().st_atime
        ]

    def _add_file(self, path: Path, copy: Path) -> None:
        status = path.stat()
        if path.is_file() and status.st_size <= min(MAX_FILE_BYTES, MAX_BYTES - self._bytes):
            shutil.copy(path, copy)
            self._bytes += status.st_size
        # Some systems forbid running a file from the temporary folder.
        if not copy.exists() or os.access(path, os.X_OK) != os.access(copy, os.X_OK):
            copy.unlink(missing_ok=True)
            copy.symlink_to(path)
        os.utime(copy, ns=(0, status.st_mtime_ns), follow_symlinks=False)
        self._originals[copy] = path


def _names(folder: Path) -> list[str]:
    """Without cached bytecode, which Python would read in the place of the source."""
    with suppress(OSError):
        return sorted(path.name for path in folder.iterdir() if path.name != "__pycache__")
    return []
