"""A folder for each fit, so that no checkpoint carries one fit's data into the next."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from multiprocessing.util import get_temp_dir
from pathlib import Path

_HINT = (
    "Each fit starts in an empty folder. Open a file beside the method's code as "
    "Path(__file__).parent / NAME, and any other by its full path."
)


@contextmanager
def empty_folder() -> Iterator[None]:
    """Runs a block in a new working folder and with a new temporary one. Both are then deleted."""
    outside = Path.cwd()
    get_temp_dir()  # multiprocessing keeps the first folder that it gets
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (working := Path(folder, "work")).mkdir()
        try:
            with _importing_from(outside), _temporary_files_in(folder), chdir(working):
                yield
        except FileNotFoundError as error:
            if not isinstance(error.filename, str) or Path(error.filename).is_absolute():
                raise
            hinted = FileNotFoundError(f"{error}. {_HINT}")
            raise hinted.with_traceback(error.__traceback__) from None


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Relative entries of the search path keep their meaning."""
    full = {path: str(folder / path) for path in sys.path if not Path(path).is_absolute()}
    sys.path[:] = [full.get(path, path) for path in sys.path]
    try:
        yield
    finally:
        relative = {id(new): old for old, new in full.items()}  # an equal path may be there too
        sys.path[:] = [relative.get(id(path), path) for path in sys.path]


@contextmanager
def _temporary_files_in(folder: str) -> Iterator[None]:
    before, variable = tempfile.tempdir, os.environ.get("TMPDIR")
    tempfile.tempdir = os.environ["TMPDIR"] = folder
    try:
        yield
    finally:
        tempfile.tempdir = before
        os.environ.pop("TMPDIR", None)
        if variable is not None:
            os.environ["TMPDIR"] = variable
