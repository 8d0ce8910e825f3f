"""Hopeless sizes, which both a method and its record refuse."""

from collections.abc import Sequence

MAX_COLUMNS = 1_000


def too_wide_to_regress(n_samples: int, dims: Sequence[int], has_gaps: bool) -> str:
    if has_gaps and sum(dims) > MAX_COLUMNS:
        return (
            f"a regression per column per round is too slow for {sum(dims):,} columns; "
            f"the limit is {MAX_COLUMNS:,}"
        )
    return ""
