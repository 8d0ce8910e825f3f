"""Notes each file that a fit really depends on: the code that it loads, and its own data files."""

import json
import os
import sys
import sysconfig
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine.method_code import HARNESS, MethodCode, file_hash
from imcbench.files import CLOCK_TICK, exists
from imcbench.plugin.programs import READ_EVENT, is_program

_STANDARD_LIBRARY = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")]


class ImportLog:
    """Writes a line with the path and hash of each file beyond the method's code and libraries.

    The lines go to the descriptor `log` at once, so a fit that is killed has its lines too. Files
    that a fit made itself do not count.
    """

    def __init__(self, code: MethodCode, log: int) -> None:
        self._root, self._log = code.root, log
        self._seen = {str(code.root / name) for name in code.files}
        first = next(iter(code.files), "?")
        self._package = code.root / first.partition("/")[0]
        is_packaged = "/" in first or _is_library(code.root)
        self._own_folders = [self._package] if is_packaged else [code.root, Path.cwd()]
        self._named: set[Path] = set()
        self._started = time.time() - CLOCK_TICK
        # A program's files are opened here only to be copied.
        sys.addaudithook(self._audit_program if is_program(first) else self._audit)

    def start_fit(self, params: Collection[Any]) -> None:
        """A file or folder that a parameter names is the method's own, wherever it lies."""
        paths = (Path(value) for value in params if isinstance(value, str))
        self._named = {path for path in paths if path.is_absolute()}
        self._started = time.time() - CLOCK_TICK

    def _audit_program(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == READ_EVENT:
            for file in self._unseen(arguments):
                self._write(file)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("exec", "import"):
            loaded = getattr(arguments[0], "co_filename", arguments[event == "import"])
            for file in self._unseen([loaded]):
                self._note_code(file)
        elif event == "open" and arguments[2] & os.O_ACCMODE != os.O_RDONLY:
            list(self._unseen(arguments[:1]))
        elif event == "open":
            for file in self._unseen(arguments[:1]):
                (self._note_code if file.suffix == ".py" else self._note_data)(file)
        elif event == "subprocess.Popen":
            for file in self._unseen(_words(arguments[1]), arguments[2]):
                self._note_data(file)

    def _unseen(self, paths: Collection[Any], folder: Any = None) -> Iterator[Path]:
        for path in (path for path in paths if isinstance(path, str | os.PathLike)):
            file = os.path.abspath(Path(os.fsdecode(folder or ""), os.fsdecode(path)))  # noqa: PTH100
            if file not in self._seen:
                self._seen.add(file)
                yield Path(file)

    def _note_code(self, file: Path) -> None:
        is_generated = file.is_relative_to(tempfile.gettempdir()) and self._is_new(file)
        if not is_generated and (not _is_library(file) or file.is_relative_to(self._package)):
            # A module may lie in a zip archive.
            self._write(next(path for path in [file, *file.parents] if exists(path)))

    def _note_data(self, file: Path) -> None:
        folders = [folder for folder in [*self._named, *self._own_folders] if folder.name]
        folder = next(filter(file.is_relative_to, folders), None)
        if not folder or (_is_library(file) and not file.is_relative_to(self._package)):
            return
        inner = file.relative_to(folder).parts[:-1]
        is_cache = any(name.startswith((".", "__pycache__")) or "-info" in name for name in inner)
        if not is_cache and not self._is_new(file):
            self._write(file)

    def _is_new(self, file: Path) -> bool:
        return exists(file) and file.stat().st_ctime >= self._started

    def _write(self, file: Path) -> None:
        if os.access(file, os.R_OK) and file.is_file():
            line = json.dumps([os.path.relpath(file, self._root), file_hash(file)])
            os.write(self._log, f"{line}\n".encode())


def _words(command: Any) -> list[Any]:
    """Its arguments, and the words of one that is a line for a shell."""
    arguments = list(command) if isinstance(command, list | tuple) else [command]
    lines = (argument for argument in arguments if isinstance(argument, str))
    return [*arguments, *(word.strip("'\"") for line in lines for word in line.split())]


def _is_library(file: Path) -> bool:
    """Installed packages, the standard library and imcbench itself."""
    if {"site-packages", "dist-packages"} & {*file.parts}:
        return True
    return any(map(file.resolve().is_relative_to, [*_STANDARD_LIBRARY, HARNESS]))
