"""Reads each sample's survival time, and whether it ended in the event."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from imcbench.errors import InputError, unknown
from imcbench.loading.readers.numbers import is_word

_MAX_IMPOSSIBLE = 0.2  # as a share of the times
_EVENTS = {
    **dict.fromkeys(["1", "true", "yes", "dead", "deceased"], 1.0),
    **dict.fromkeys(["0", "false", "no", "alive", "living"], 0.0),
}


def read_follow_up(
    text: pd.DataFrame, numeric: dict[str, pd.Series], names: str | Sequence[str], source: str
) -> tuple[pd.DataFrame, list[str]]:
    """The columns of time and event, with notes on the samples that they leave out.

    A few impossible times stay in, to be named later. Many show that the column is no time.
    """
    pair = [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise InputError(f"--survival takes two covariates, TIME,EVENT; got {','.join(pair)!r}.")
    for name in pair:
        if name not in text:
            raise unknown("covariate", name, text.columns)

    def refuse(name: str, wrong: pd.Series, problem: str) -> None:
        if wrong.any():
            cell, sample = text[name][wrong].iloc[0], wrong.idxmax()
            raise InputError(f"{source}: {name!r} is {cell!r} for sample {sample!r}. {problem}")

    time, event = pair
    gap = "If it marks a gap, add it to --na-values."
    refuse(time, text[time].map(is_word), f"A time must be a number. {gap}")
    if time not in numeric:
        raise InputError(f"{source}: {time!r} mixes decimal points and commas.")
    wrong = is_impossible(numeric[time])
    if wrong.sum() > max(1, _MAX_IMPOSSIBLE * numeric[time].count()):
        problem = f"A time cannot be negative or infinite, and {wrong.sum():,} of them are."
        refuse(time, wrong, f"{problem} {gap}")
    # cBioPortal writes 1:DECEASED and 0:LIVING.
    words = text[event].map(lambda cell: cell.lower().partition(":")[0]).map(_EVENTS)
    events = numeric.get(event, words)
    wrong = (text[event] != "") & ~events.isin([0, 1])
    advice = "Recode its 1 and 2." if set(events.dropna()) == {1, 2} else gap
    refuse(event, wrong, f"An event must be binary: 1 if it happened and 0 if not. {advice}")
    follow_up = pd.DataFrame({time: numeric[time], event: events})
    if not is_followed(follow_up).any():
        raise InputError(f"{source}: no sample has both {time!r} and {event!r}.")
    n_unknown = follow_up.isna().any(axis=1).sum()
    note = f"Survival leaves out {n_unknown:,} samples without a time or an event"
    return follow_up, [note] if n_unknown else []


def is_impossible(times: pd.Series) -> pd.Series:
    return (times < 0) | (times == np.inf)


def is_followed(follow_up: pd.DataFrame) -> pd.Series:
    """Which samples have a possible time, and an event or none."""
    return follow_up.notna().all(axis=1) & ~is_impossible(follow_up.iloc[:, 0])
