"""Notes each file of code that a worker really loads, by an import or in any other way."""

import json
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine.method_code import HARNESS, MethodCode, code_hash

_STANDARD_LIBRARY = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")]


def log_imports(code: MethodCode, log: int) -> None:
    """From now on, write a line with the path and hash of each file beyond `code` and libraries.

    The lines go to the descriptor `log` at once, so a fit that is killed has its lines too.
    """
    seen = {str(code.root / name) for name in code.files}
    package = code.root / next(iter(code.files), "?").partition("/")[0]

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("exec", "import", "open"):
            return
        file = getattr(arguments[0], "co_filename", arguments[event == "import"])
        if not isinstance(file, str) or (event == "open" and not file.endswith(".py")):
            return
        if (file := os.path.abspath(file)) in seen:  # noqa: PTH100
            return
        seen.add(file)
        is_generated = event == "open" and arguments[2] & os.O_ACCMODE != os.O_RDONLY
        if is_generated or (_is_library(Path(file)) and not Path(file).is_relative_to(package)):
            return
        # A module may lie in a zip archive.
        path = next(path for path in [Path(file), *Path(file).parents] if os.path.exists(path))  # noqa: PTH110
        if path.is_file():
            line = json.dumps([os.path.relpath(path, code.root), code_hash(path.read_bytes())])
            os.write(log, f"{line}\n".encode())

    sys.addaudithook(audit)


def _is_library(file: Path) -> bool:
    """Installed packages, the standard library and imcbench itself."""
    if {"site-packages", "dist-packages"} & {*file.parts}:
        return True
    return any(map(file.resolve().is_relative_to, [*_STANDARD_LIBRARY, HARNESS]))
