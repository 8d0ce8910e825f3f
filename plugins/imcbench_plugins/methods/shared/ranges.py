"""Scaling into [0, 1], for the methods whose papers prescribe it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imcbench import Array


@dataclass(frozen=True)
class Range:
    """The lowest observed value and the span above it, per feature or for a whole view."""

    low: Array | float = 0.0
    span: Array | float = 1.0

    @classmethod
    def of(cls, view: Array, per_feature: bool = True) -> Self:
        axis = 0 if per_feature else None
        low = np.fmin.reduce(view, axis=axis)
        span = np.fmax.reduce(view, axis=axis) - low
        return cls(np.nan_to_num(low), np.where(span > 0, span, 1))

    def scale(self, view: Array) -> Array:
        return (view - self.low) / self.span

    def unscale(self, scaled: Array) -> Array:
        return scaled * self.span + self.low
