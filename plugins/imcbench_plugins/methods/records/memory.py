"""What a record says of a method's memory."""

from collections.abc import Callable, Sequence


def needs(
    copies: float, *, per_sample: float = 0, per_pair: float = 0, per_feature: float = 0
) -> Callable[[int, Sequence[int]], float]:
    """Float64 copies of the data, and bytes per sample and view, pair of samples, and feature."""
    return lambda n_samples, dims: (
        (8 * copies * n_samples + per_feature) * sum(dims)
        + per_sample * n_samples * len(dims)
        + per_pair * n_samples**2
    )
