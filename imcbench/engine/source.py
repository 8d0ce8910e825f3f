"""A method's source: its module, and those of its own package that it imports, found unimported."""

import ast
import importlib.util
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from imcbench.engine.hashes import digest
from imcbench.targets import split


@dataclass(frozen=True)
class Source:
    """The content of each file by its path below the package's folder, and their hash."""

    files: dict[str, bytes]
    hash: str


def source_of(target: str) -> Source:
    """Follow a target's imports. A lone file's package is the folder that it lies in."""
    where, _ = split(target)
    root, start, package = _locate(where)
    files: dict[str, bytes] = {}
    waiting = [start] if start and start.is_file() else []
    while waiting:
        path = waiting.pop()
        name = path.relative_to(root).as_posix()
        if name not in files:
            files[name] = path.read_bytes().replace(b"\r\n", b"\n")
            waiting += _imported(files[name], path, root, package)
    parts = (part for name in sorted(files) for part in (name.encode(), files[name]))
    return Source(files, digest(parts))


def _locate(where: str) -> tuple[Path, Path | None, str | None]:
    """The import root, the first file, and the only top-level name to follow, if there is one."""
    if where.endswith(".py"):
        return Path(where).resolve().parent, Path(where).resolve(), None
    top, *_ = parts = where.split(".")
    spec = importlib.util.find_spec(top) if top else None
    if spec is None:
        return Path(), None, top
    if spec.submodule_search_locations:
        root = Path(next(iter(spec.submodule_search_locations))).parent
        return root, _module_file(root, parts), top
    start = Path(spec.origin or "")
    among_strangers = start.parent == Path(sysconfig.get_path("purelib"))
    return start.parent, start, top if among_strangers else None


def _imported(code: bytes, path: Path, root: Path, package: str | None) -> Iterator[Path]:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return  # compiled, or broken, which its runs will report
    folder = path.relative_to(root).parts[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = list(folder[: len(folder) - node.level + 1] if node.level else [])
            base += node.module.split(".") if node.module else []
            submodules = [[*base, alias.name] for alias in node.names]
            modules = [module if _module_file(root, module) else base for module in submodules]
        else:
            continue
        for module in modules:
            if module and package in (None, module[0]) and (file := _module_file(root, module)):
                yield file


def _module_file(root: Path, parts: list[str]) -> Path | None:
    stem = root.joinpath(*parts)
    return next((p for p in (stem / "__init__.py", Path(f"{stem}.py")) if p.is_file()), None)
