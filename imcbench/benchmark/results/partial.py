"""Whether a leaderboard has all the rows that its commands set out to make."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, product
from typing import Any

from imcbench.benchmark.results.schema import RUN_NAME, RunRecord


def is_partial(records: Sequence[RunRecord]) -> bool:
    """Whether a command was stopped, and no other has made the rows that it left to do."""
    present = {record.name for record in records}
    stopped = {record.grid for record in records if record.unfinished}
    return not all(_has_rows(present, grid) for grid in stopped)


def describe_grid(values: Mapping[str, Iterable[Any]]) -> str:
    """The column `grid`, from the values of each of `RUN_NAME`. Seeds become `[first, last]`."""
    grid = {column: sorted(set(values[column])) for column in RUN_NAME}
    spans = ([*span] for _, span in groupby(enumerate(grid["seed"]), lambda p: p[1] - p[0]))
    return json.dumps(grid | {"seed": [[span[0][1], span[-1][1]] for span in spans]})


def _has_rows(present: set[tuple[Any, ...]], text: str) -> bool:
    try:
        grid = json.loads(text)
        names = (
            name
            for first, last in grid["seed"]
            for seed in range(first, last + 1)
            for name in product(*([seed] if c == "seed" else grid[c] or [None] for c in RUN_NAME))
        )
        return all(name in present for name in names)
    except (KeyError, TypeError, ValueError):
        return False  # the grid is not known
