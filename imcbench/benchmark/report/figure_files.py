"""Keeps a folder's figures up to date, and draws none that would come out the same.

The folder `.drawn` has a stamp for each: a hash of its numbers, the drawing code and the file.
"""

from functools import cache
from importlib.metadata import version
from pathlib import Path

import joblib

from imcbench.benchmark.report import figures
from imcbench.benchmark.report.blocks import Picture
from imcbench.files import write_atomically

_STAMPS = ".drawn"


def draw_if_changed(folder: Path, path: str, picture: Picture) -> None:
    """The suffix of the `path` in the folder gives the format."""
    if not is_drawn(folder, path, picture):
        content = figures.drawn(picture.draw, Path(path).suffix.removeprefix("."))
        write_atomically(folder / path, content)
        write_atomically(folder / _STAMPS / path, _stamp(picture, content))


def is_drawn(folder: Path, path: str, picture: Picture) -> bool:
    file, stamp = folder / path, folder / _STAMPS / path
    exist = file.is_file() and stamp.is_file()
    return exist and stamp.read_bytes() == _stamp(picture, file.read_bytes())


def _stamp(picture: Picture, content: bytes) -> bytes:
    return str(joblib.hash([_drawing_code(), picture.draw, content])).encode()


@cache
def _drawing_code() -> tuple[str, list[bytes]]:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return version("matplotlib"), [source.read_bytes() for source in sources]
