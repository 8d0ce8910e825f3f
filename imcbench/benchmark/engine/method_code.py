"""A method's code: the files that its import statements lead to, and their hashes."""

import ast
import importlib.util
import os
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine.hashes import digest
from imcbench.plugin.programs import files_of, is_program
from imcbench.plugin.targets import split

HARNESS = Path(__file__).resolve().parents[2]  # counts as a library, wherever it lies
HASHED_BYTES = 2**26  # of a larger file, only so many count, and its size


@dataclass(frozen=True)
class MethodCode:
    """The content of each file by its path below `root`, with the target's own file first."""

    root: Path
    files: dict[str, bytes]

    @cached_property
    def source_hash(self) -> str:
        """Only Python's comments are known, so a program's other files count whole."""
        return self._hash(
            lambda name, content: code_hash(content).encode() if name.endswith(".py") else content
        )

    @cached_property
    def text_hash(self) -> str:
        """With comments and docstrings."""
        return self._hash(lambda name, content: content)

    def is_current(self, imports: Mapping[str, str]) -> bool:
        """Whether the further files that a fit loaded, given by path and hash, are unchanged."""
        for name in imports.keys() - self._hashes.keys():
            file = Path(os.path.normpath(self.root / name))
            self._hashes[name] = file_hash(file) if file.is_file() else ""
        return all(self._hashes[name] == recorded for name, recorded in imports.items())

    @cached_property
    def _hashes(self) -> dict[str, str]:
        """Those of the further files, each read once."""
        return {}

    def _hash(self, part_for: Callable[[str, bytes], bytes]) -> str:
        pairs = ((name.encode(), part_for(name, self.files[name])) for name in sorted(self.files))
        return digest(part for pair in pairs for part in pair)


def code_of(target: str) -> MethodCode:
    """Follow a target's imports within its package. A lone file's package is its folder."""
    if is_program(where := split(target)[0]):
        paths = [Path(os.path.normpath(path)) for path in files_of(Path(where).resolve())]
        root = Path(os.path.commonpath([path.parent for path in paths]))
        return MethodCode(root, {p.relative_to(root).as_posix(): p.read_bytes() for p in paths})
    root, start, package = _locate(where)
    files: dict[str, bytes] = {}
    waiting = [start] if start and start.is_file() else []
    while waiting:
        path = waiting.pop()
        name = path.relative_to(root).as_posix()
        if name not in files and not path.is_relative_to(HARNESS):
            files[name] = path.read_bytes().replace(b"\r\n", b"\n")
            waiting += _imported(files[name], path, root, package)
    return MethodCode(root, files)


def file_hash(file: Path) -> str:
    """Of a further file that a fit loaded."""
    with file.open("rb") as stream:
        content = stream.read(HASHED_BYTES)
    if file.suffix == ".py":
        return code_hash(content)
    size = file.stat().st_size
    return digest([content, str(size).encode()] if size > HASHED_BYTES else [content])


@lru_cache(maxsize=1024)
def code_hash(content: bytes) -> str:
    """The same whatever the comments, docstrings and layout. Broken code is hashed whole."""
    try:
        return digest([ascii(_structure(ast.parse(content))).encode()])
    except (SyntaxError, ValueError, RecursionError):
        return digest([content])


def _structure(node: Any) -> Any:
    """The syntax tree without empty fields, of which each version of Python adds some."""
    if isinstance(node, list):
        return [_structure(item) for item in node if not _is_bare_text(item)]
    if not isinstance(node, ast.AST):
        return node
    values = {name: _structure(value) for name, value in ast.iter_fields(node)}
    return type(node).__name__, sorted((n, v) for n, v in values.items() if v not in (None, []))


def _is_bare_text(node: Any) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant and isinstance(node.value.value, str)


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
