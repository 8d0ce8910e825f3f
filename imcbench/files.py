"""Small operations on files."""

import os
import uuid
from pathlib import Path

from imcbench.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a crash or a full disk never leaves half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def exists(path: str | Path) -> bool:
    """Unlike `Path.exists`, this takes text that is too long for a file's name."""
    return os.path.exists(path)  # noqa: PTH110


def check_writable(out: Path) -> None:
    """Refuse a folder that can be neither written to nor made."""
    nearest = next(path for path in [out, *out.absolute().parents] if exists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {out}: {nearest} is not a writable folder.")
