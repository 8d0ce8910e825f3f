"""Imports the file of a `file.py:Class` target, with its folder on the search path."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

# A file is imported as a submodule of this one, so that it cannot take a library's name. With
# this path, a process that the method spawns finds it under the same name.
__path__ = sys.path

_search_path: list[str] = []  # what the last file, and we for it, added to sys.path
_imported_before: set[str] = set()


def import_file(path: Path) -> ModuleType:
    """Run the file afresh. Two folders may each have a `utils`, so the last one's are dropped."""
    _forget_last_file()
    spec = importlib.util.spec_from_file_location(f"{__name__}.{path.stem}", path.resolve())
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    before, wrote_bytecode = list(sys.path), sys.dont_write_bytecode
    sys.path.insert(0, str(path.resolve().parent))
    # Cached bytecode can outlive an edit made within the same second, so none is written.
    sys.dont_write_bytecode = True
    try:
        exec(compile(path.read_bytes(), path.resolve(), "exec"), vars(module))
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        _search_path[:] = [p for p in {*sys.path} if sys.path.count(p) > before.count(p)]
    return module


def own_search_path() -> list[str]:
    """sys.path without what was added for the last file."""
    paths = list(sys.path)
    for folder in set(_search_path) & set(paths):
        paths.remove(folder)
    return paths


def _forget_last_file() -> None:
    for name in sys.modules.keys() - _imported_before if _search_path else ():
        file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
        top = name.partition(".")[0]
        places = (Path(p, f"{top}{end}").absolute() for p in _search_path for end in ("", ".py"))
        if "site-packages" not in file.parts and any(map(file.is_relative_to, places)):
            del sys.modules[name]
    sys.path[:] = own_search_path()
    _imported_before.update(sys.modules)
