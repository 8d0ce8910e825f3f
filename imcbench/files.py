"""Small operations on files."""

import os
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from imcbench.errors import InputError

CLOCK_TICK = 0.01  # seconds by which a file's time may lag behind the clock


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a crash or a full disk never leaves half of one.

    It keeps its permissions.
    """
    draft = _hidden_beside(path)
    try:
        _write_like(path, draft, content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def written_together() -> Iterator[Callable[[Path], Path]]:
    """Gives a function that names a draft for a path, with the permissions of the file there.

    The drafts replace their files when the block ends. After an error or an interrupt, none does.
    """
    drafts: dict[Path, Path] = {}

    def draft_for(path: Path) -> Path:
        drafts[path] = _hidden_beside(path)
        _write_like(path, drafts[path], b"")
        return drafts[path]

    try:
        yield draft_for
        _replace_all(drafts)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _replace_all(drafts: dict[Path, Path]) -> None:
    old = {path: _hidden_beside(path) for path in drafts if exists(path)}

    def put_back(path: Path) -> None:
        if path not in old:
            path.unlink(missing_ok=True)
        elif exists(old[path]):
            old[path].replace(path)

    with ExitStack() as undo:
        for path, draft in drafts.items():
            undo.callback(put_back, path)
            if path in old:
                path.replace(old[path])
            draft.replace(path)
        undo.pop_all()
    for file in old.values():
        file.unlink()


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.tmp")


def _write_like(original: Path, draft: Path, content: bytes) -> None:
    """The permissions are set first, so that private content is never readable by others."""
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("wb") as file:
        if exists(original):
            status = original.stat()
            with suppress(PermissionError):  # the user is not in that group
                os.fchown(file.fileno(), -1, status.st_gid)
            with suppress(PermissionError):  # some file systems have no permissions
                os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
        file.write(content)


def exists(path: str | Path) -> bool:
    """Unlike `Path.exists`, this takes text that is too long for a file's name."""
    return os.path.exists(path)  # noqa: PTH110


def check_writable(out: Path) -> None:
    """Refuse a folder that can be neither written to nor made."""
    nearest = next(path for path in [out, *out.absolute().parents] if exists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {out}: {nearest} is not a writable folder.")
