"""How much data is held in memory at most."""

from collections.abc import Sequence

from imcbench.errors import InputError

MAX_SAMPLES = 2_000_000
MAX_VIEWS = 100
MAX_VALUES = 1_000_000_000  # 8 GB as dense float64
MAX_EXPANDED_VALUES = 250_000_000  # of one sparse AnnData matrix, after its cut


def check_limit(source: object, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{source} is too large: {count:,} {what}, where the limit is {limit:,}.")


def check_value_count(source: object, count: int) -> None:
    check_limit(source, count, MAX_VALUES, "values when dense")


def check_size(source: object, n_samples: int, view_dims: Sequence[int]) -> None:
    """Refuse data past a limit. Call it before anything is expanded."""
    check_limit(source, len(view_dims), MAX_VIEWS, "views")
    check_limit(source, n_samples, MAX_SAMPLES, "samples")
    check_value_count(source, n_samples * sum(view_dims))
