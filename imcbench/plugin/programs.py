"""A program in any language as a method. A TOML file gives its command line."""

import inspect
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from glob import glob
from keyword import iskeyword
from pathlib import Path
from typing import Any, Literal

import numpy as np

from imcbench.errors import InputError
from imcbench.plugin.program_folder import FolderCopy
from imcbench.plugin.toml_files import check_types, read_toml

READ_EVENT = "imcbench.program_read"  # an audit event, with the files that a program depended on
# These count as libraries: they differ between machines that run the same program.
_INTERPRETER = re.compile(
    r"(python|pypy|Rscript|R|octave(-cli)?|matlab|julia|java|node|perl|ruby|(ba|da|z)?sh|env|uv"
    r"|conda|(micro)?mamba|docker|podman|apptainer|singularity)[-\d.]*"
)


@dataclass(frozen=True, kw_only=True)
class Program:
    """The content of the TOML file. The fields from `citation` on are those of `Method`.

    Attributes:
        command: the program and its arguments, with `{input}` and `{output}` for the two files.
        files: paths or patterns, from the TOML file's folder. A change to one reruns the method.
        input: the format of the input file.
        params: the parameters that it takes, with their defaults.
    """

    name: str
    command: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    input: Literal["npz", "mat", "json"] = "npz"
    params: dict[str, Any] = field(default_factory=dict)
    citation: str = ""
    year: int | None = None
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    search: dict[str, list[Any]] | None = None
    min_views: int = 1
    max_views: int | None = None
    gaps: Literal["entries", "views", "none"] = "entries"
    scaled: bool = False
    tuned_on: list[str] = field(default_factory=list)


def is_program(where: str) -> bool:
    return where.lower().endswith(".toml")


def read_program(path: Path) -> Program:
    table = read_toml(path, "method")
    check_types(table, Program.__annotations__, path)
    program = Program(**{"name": path.stem, **table})
    if not all(any(mark in word for word in program.command) for mark in ("{input}", "{output}")):
        raise InputError(f"In {path}, command must name both {{input}} and {{output}}.")
    if not program.name or {*program.name} & {*",:@"}:
        raise InputError(f"In {path}, give a name without a comma, a colon or an @.")
    for name in program.params:
        if not name.isidentifier() or iskeyword(name) or name in ("n_clusters", "random_state"):
            raise InputError(f"In {path}, {name!r} cannot be the name of a parameter.")
    return program


def files_of(path: Path) -> list[Path]:
    """The TOML file, and then the files that it lists or that its command names beside it."""
    program, folder = read_program(path), path.parent
    listed = {folder / word for word in program.command if _is_own(folder, word)}
    for pattern in program.files:
        names = glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        if not (matches := [folder / name for name in names]):
            raise InputError(f"{path} lists {pattern!r}, which matches no file.")
        listed.update(inner for match in matches for inner in [match, *match.rglob("*")])
    kept = (file for file in listed - {path} if file.is_file() and "__pycache__" not in file.parts)
    return [path, *sorted(kept)]


def estimator_class(path: Path) -> type:
    """A class that runs the program, and whose signature has the program's parameters."""
    program, path = read_program(path), path.resolve()

    class ProgramEstimator:
        def __init__(self, n_clusters: int, random_state: int | None = None, **params: Any) -> None:
            self.settings = {"n_clusters": n_clusters, "seed": random_state or 0}
            self.params = {**program.params, **params}

        def fit_predict(self, views: Any) -> Any:
            return _run(program, path.parent, list(views), self.settings, self.params)

    defaults = {"n_clusters": inspect.Parameter.empty, "random_state": None, **program.params}
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(name, keyword, default=d) for name, d in defaults.items()]
    ProgramEstimator.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return ProgramEstimator


def _is_own(folder: Path, word: str) -> bool:
    is_beside = not Path(word).is_absolute() and os.path.isfile(folder / word)  # noqa: PTH113
    return is_beside and not _INTERPRETER.fullmatch(Path(word).name)


def _named_elsewhere(command: list[str]) -> list[str]:
    """The executable, unless it is an interpreter, and the arguments that are full paths."""
    words = [shutil.which(command[0]) or "", *command[1:]]
    paths = (Path(word) for word in words if Path(word).is_absolute())
    return [str(path) for path in paths if not _INTERPRETER.fullmatch(path.name)]


def _run(
    program: Program,
    folder: Path,
    views: list[Any],
    settings: dict[str, int],
    params: dict[str, Any],
) -> Any:
    """What the program prints goes where this process prints, and so into a failed run's log."""
    with tempfile.TemporaryDirectory() as scratch:
        given, output = Path(scratch, f"input.{program.input}"), Path(scratch, "labels.txt")
        _write_input(given, views, settings, params)
        words = [
            word.replace("{input}", str(given)).replace("{output}", str(output))
            for word in program.command
        ]
        if Path(words[0]).name == "matlab" and "-singleCompThread" not in words:
            words.insert(1, "-singleCompThread")  # every fit has one thread
        # A worker's PYTHONPATH names this environment's libraries, which would break another's.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        parents = max(2, *(text.count("..") for text in [*program.command, *program.files]))
        copy = FolderCopy(folder, Path(scratch, "copy"), parents)
        sys.audit(READ_EVENT, *_named_elsewhere(program.command))
        done = subprocess.run(words, cwd=copy.path, env=environment, stdin=subprocess.DEVNULL)
        sys.audit(READ_EVENT, *copy.files_read())
        if done.returncode:
            raise ChildProcessError(f"{words[0]} exited with status {done.returncode}")
        if not output.is_file():
            raise ChildProcessError(f"{words[0]} wrote no labels to {{output}}")
        labels = output.read_text("utf-8-sig").replace(",", " ").split()
    try:
        return np.array(labels, float)
    except ValueError as error:
        raise ChildProcessError(
            f"the labels must be whole numbers, with no header: {error}"
        ) from error


def _write_input(
    path: Path, views: list[Any], settings: dict[str, int], params: dict[str, Any]
) -> None:
    if path.suffix == ".json":
        rows = [
            [[None if math.isnan(x) else x for x in row] for row in view.tolist()] for view in views
        ]
        path.write_text(json.dumps({"views": rows, **settings, "params": params}))
        return
    content: dict[str, Any] = {f"X{number}": view for number, view in enumerate(views, 1)}
    content |= {**settings, "n_views": len(views), "params": json.dumps(params)}
    if path.suffix == ".npz":
        np.savez(path, **content)
    else:
        from scipy.io import savemat

        # MATLAB rounds any arithmetic that involves an integer type.
        savemat(path, {n: float(v) if isinstance(v, int) else v for n, v in content.items()})
