"""The marks that a cell of scores can carry, and what they mean."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from imcbench.plugin import registry
from imcbench.plugin.records import Method


class Mark(NamedTuple):
    """Compact tables show the `letter`, if there is one."""

    letter: str
    meaning: str


MARKS = {
    "tuned": Mark("t", "the method's constants were chosen by its scores on this dataset"),
    "untuned": Mark("u", "the method was never tuned, so it ran on its defaults"),
    "filled": Mark("f", "gaps that the method cannot take were filled with column means"),
    "fewer clusters": Mark("c", "fewer clusters than asked for"),
    "more clusters": Mark("m", "more clusters than asked for"),
    "external": Mark("e", "labels made outside imcbench"),
    "submitted": Mark("s", "a submission, run on its author's machine"),
    "borrowed": Mark("", "the runs come from --against, so their times (†) are another machine's"),
}


def letters(counts: Mapping[str, int]) -> str:
    """Those of the marks that at least one of a cell's runs has."""
    return "".join(mark.letter for name, mark in MARKS.items() if counts[name])


def legend(runs: pd.DataFrame) -> list[str]:
    """A sentence for each letter that these runs show."""
    tried = runs[runs["status"] != "skipped"]
    return [f"{m.letter}: {m.meaning}." for n, m in MARKS.items() if m.letter and tried[n].any()]


def caveats(runs: pd.DataFrame) -> dict[str, list[str]]:
    """What their records say of the methods that ran under preset tuned, and of which ones."""
    records, found = registry.described(Method), dict[str, list[str]]()
    tuned = runs.loc[runs["preset"] == "tuned", ["method", "base_method"]].drop_duplicates()
    for method, base in sorted(map(tuple, tuned.to_numpy())):
        if base in records and records[base].caveats:
            found.setdefault(records[base].caveats, []).append(method)
    return found


def caveat_remarks(runs: pd.DataFrame) -> list[str]:
    numbered = enumerate(caveats(runs).items(), 1)
    return [f"Note {number} ({', '.join(names)}): {text}" for number, (text, names) in numbered]


def tuning_remarks(runs: pd.DataFrame) -> list[str]:
    texts = {
        "untuned": "Never tuned, so run on their defaults: {}. To tune a method, give it a search "
        "space, and run imcbench tune with the same --methods and --out.",
        "stale_tuning": "Possibly tuned for earlier code or another search space: {}.",
    }
    marked = {mark: sorted(runs["method"][runs[mark]].unique()) for mark in texts}
    return [texts[mark].format(", ".join(names)) for mark, names in marked.items() if names]


def time_marks(elsewhere: bool, on_gpu: bool) -> str:
    """What follows a time, or a name in a plot of times, to say where it was measured."""
    return " (GPU)" * bool(on_gpu) + " †" * bool(elsewhere)


def timing_remarks(runs: pd.DataFrame) -> list[str]:
    """Which times do not compare with the others."""
    names = ", ".join(sorted(runs["method"][runs["on_gpu"]].unique()))
    gpu = f"Fitted on a GPU, so their times do not compare with the others': {names}."
    return [gpu] * bool(names) + _timed_elsewhere(runs)


def _timed_elsewhere(runs: pd.DataFrame) -> list[str]:
    """What † means, if one of these runs has it."""
    scales = runs["time_scale"][runs["elsewhere"] & (runs["status"] == "ok")]
    if scales.isna().all():
        return ["† Timed on another machine."] * (not scales.empty)
    factor = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (scales.min(), scales.max())))
    where = " where one was possible" * bool(scales.isna().any())
    return [f"† Timed on another machine, and multiplied by {factor} after a calibration{where}."]
