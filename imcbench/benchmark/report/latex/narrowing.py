"""Keeps the methods that no table shows out of the paper's words and commands."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from imcbench.benchmark.report.sections import Section
from imcbench.plugin.programs import is_program


def with_a_result(sections: Sequence[Section]) -> list[Section]:
    """Without the methods that were skipped everywhere, unless that lost them games."""
    narrowed = []
    for section in sections:
        runs = section.runs
        shown = runs["method"].isin(runs["method"][(runs["status"] != "skipped") | runs["loses"]])
        narrowed.append(section.of(runs[shown]) if shown.any() and not shown.all() else section)
    return narrowed


def for_shown_methods(commands: Sequence[str], sections: Sequence[Section]) -> Iterator[str]:
    """A method's runs do not depend on the others in its command, so those can be left out."""
    given = {name for section in sections for name in section.runs["given_method"].unique()}
    for command in commands:
        with suppress(ValueError):  # such a command has no list of methods, and stays as it is
            command = shlex.join(_narrowed(shlex.split(command), given))
        yield command


def _narrowed(words: list[str], shown: Collection[str]) -> list[str]:
    def names(target: str) -> set[str]:
        return {target, target.rpartition(":")[2]}

    def is_shown(target: str) -> bool:
        """A variant needs its method's parameters and tuning. A program may have any name."""
        return is_program(target.partition("@")[0]) or any(
            f"{method}@".startswith(f"{name}@") for method in shown for name in names(target)
        )

    place = words.index("--methods") + 1
    targets = words[place].split(",")
    if not (kept := list(filter(is_shown, targets))):
        return words
    left_out = {name for target in targets if target not in kept for name in names(target)}
    narrowed: list[str] = []
    for word in [*words[:place], ",".join(kept), *words[place + 1 :]]:
        if narrowed[-1:] == ["--param"] and word.partition("=")[0].rpartition(".")[0] in left_out:
            narrowed.pop()
        else:
            narrowed.append(word)
    return narrowed
