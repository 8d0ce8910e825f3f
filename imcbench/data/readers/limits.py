"""How much the readers take. Sizes are checked before anything is expanded."""

from collections.abc import Sequence

from imcbench.errors import InputError

MAX_SAMPLES = 2_000_000
MAX_VIEWS = 100
MAX_VALUES = 1_000_000_000  # 8 GB as dense float64
MAX_TABLE_BYTES = 1_000_000_000


def check_size(source: object, n_samples: int, view_dims: Sequence[int]) -> None:
    """Refuse data past a limit."""
    check_limit(source, len(view_dims), MAX_VIEWS, "views")
    check_limit(source, n_samples, MAX_SAMPLES, "samples")
    check_values(source, n_samples * sum(view_dims))


def check_values(source: object, count: int) -> None:
    check_limit(source, count, MAX_VALUES, "values when dense")


def check_limit(source: object, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{source} is too large: {count:,} {what}, where the limit is {limit:,}.")
