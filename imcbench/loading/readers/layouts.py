"""Recognises the layouts that plugins register."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from imcbench.errors import InputError
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.transforms import by_view
from imcbench.plugin import registry
from imcbench.plugin.records import Layout


def _given(name: str, options: ReadOptions) -> list[Layout] | None:
    """The layout that the options give the table of that name, or none; or else None."""
    given = by_view(options.layout)
    if not (chosen := given.get(name, given.get(""))):
        return None
    return [] if chosen[-1] == NONE else [registry.find(Layout, chosen[-1])]


def text_suffixes() -> list[str]:
    """The endings that only the layouts' text files have, also when gzipped."""
    own = [suffix for layout in registry.records(Layout).values() for suffix in layout.suffixes]
    return [suffix + packed for packed in ("", ".gz") for suffix in dict.fromkeys(own)]


def of_files(files: Iterable[Path], options: ReadOptions) -> dict[Path, Layout]:
    """The files that a layout reads by its own code."""
    installed = registry.records(Layout).values()
    found: dict[Path, Layout] = {}
    for file in files:
        given = _given(file.name.partition(".")[0], options)
        for layout in installed if given is None else given:
            if layout.target and re.fullmatch(layout.files, file.name):
                found.setdefault(file, layout)
    return found


def of_table(
    name: str,
    source: str,
    first: list[str],
    options: ReadOptions,
    last: Iterable[str] = (),
    lines: Callable[[], Iterator[str]] | None = None,
) -> tuple[Layout | None, int | None]:
    """A table's layout, and which of its `first` lines is the header, if the layout tells.

    The lines have tabs between their cells. `lines` gives all of them, if there are more.
    """
    given = _given(name, options)
    layouts = registry.records(Layout).values() if given is None else given
    headed = [(found, layout) for layout in layouts if (found := _header(layout, first))]
    if headed:  # the first line that any layout matches, and there the longest match
        layout: Layout | None = min(headed, key=lambda pair: pair[0])[1]
    else:
        ends = [*first, *last]
        marked = (c for c in layouts if c.marker and any(map(re.compile(c.marker).match, ends)))
        layout = next(marked, given[0] if given else None)
    if layout is None or layout.target:
        return None, None
    if layout.adapt:
        try:
            layout = replace(layout, **layout.adapt(lines() if lines else iter(first)))
        except ValueError as error:
            raise InputError(
                f"{source} does not start as layout {layout.name} does ({error}). "
                "--layout none reads it as a plain table."
            ) from error
    found = _header(layout, first)
    return layout, found[0] if found else None


def _header(layout: Layout, lines: list[str]) -> tuple[int, int] | None:
    """The first line that matches, and less than zero by the length of the match."""
    matches = map(re.compile(layout.header, re.I).match, lines if layout.header else [])
    return next(((at, -match.end()) for at, match in enumerate(matches) if match), None)
