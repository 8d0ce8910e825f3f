"""Finds a method whose labels depend on an earlier fit, wherever it keeps what it learnt."""

import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from imcbench.data.views import Array, Views
from imcbench.files import CLOCK_TICK
from imcbench.methods.authors.checked_method import CheckedMethod, CheckFailed
from imcbench.methods.working_folder import empty_folder

_CHANCE = 1e-6  # that a sound method's labels agree so well with clusters that it never saw
_listeners: list[set[Path]] = []


def check_fits_are_independent(method: CheckedMethod) -> None:
    """These fits share a folder, as they do outside a benchmark. Errors are for other checks."""
    with empty_folder():
        try:
            _fit_in_turn(method)
        except CheckFailed:
            raise
        except (Exception, SystemExit):
            return


def _fit_in_turn(method: CheckedMethod) -> None:
    """Noise follows other data of its shape. On noise, anything that is kept changes the labels.

    A method that ignores its seed gives other labels too, but never the same ones twice.
    """
    earlier, classes = method.shuffled_blobs()
    noise = method.masked(method.blobs(gap=0))

    def after(views: Views) -> Array:
        method.fit_here(views)
        return method.fit_here(noise)

    def without(files: Collection[Path]) -> Array:
        with _set_aside(files):
            return method.fit_here(noise)

    method.fit_here(earlier)
    with _files_read() as read:
        labels = method.fit_here(noise)
    left = sorted(file for file in read if _was_written_since(method.started, file))
    if left and ((alone := without(left)) != labels).any() and (without(left) == alone).all():
        names = (str(file).removeprefix(f"{Path.cwd()}/") for file in left)
        raise CheckFailed(f"Its labels depend on {', '.join(names)}, which an earlier fit wrote.")
    if _agree(labels, classes):
        raise CheckFailed("Its labels follow the clusters of the data of an earlier fit.")
    if ((other := after([-view for view in earlier])) != labels).any() and (
        (method.fit_here(noise) == other).all() or (after(earlier) == labels).all()
    ):
        raise CheckFailed("Its labels depend on the data that it was fitted on before.")


def _agree(labels: Array, classes: Array) -> bool:
    from scipy.stats import contingency

    table = contingency.crosstab(labels, classes).count
    return bool(contingency.chi2_contingency(table).pvalue < _CHANCE)


def _was_written_since(started: float, file: Path) -> bool:
    """Bytecode and the kernel's files are no fit's."""
    if "__pycache__" in file.parts or any(map(file.is_relative_to, ["/proc", "/sys"])):
        return False
    return file.is_file() and started - CLOCK_TICK <= file.stat().st_mtime <= time.time()


@contextmanager
def _set_aside(files: Collection[Path]) -> Iterator[None]:
    aside = {file: file.replace(file.with_name(f".{file.name}.aside")) for file in files}
    try:
        yield
    finally:
        for file, moved in aside.items():
            moved.replace(file)


@contextmanager
def _files_read() -> Iterator[set[Path]]:
    _listen()
    _listeners.append(read := set[Path]())
    try:
        yield read
    finally:
        _listeners.pop()


@cache
def _listen() -> None:
    """Only once, since Python cannot remove an audit hook."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if _listeners and event == "open" and arguments[2] & os.O_ACCMODE != os.O_WRONLY:
            with suppress(TypeError):  # a descriptor
                _listeners[-1].add(Path(os.fsdecode(arguments[0])).absolute())

    sys.addaudithook(audit)
