"""The data as it is clustered, and what was done to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from imcbench.clustering.preparing.batches import Batches, without_batches
from imcbench.clustering.preparing.views import transform_lines, untouched
from imcbench.clustering.preparing.wild import WildSamples, without_wild
from imcbench.data.container import MultiViewData


@dataclass(frozen=True, eq=False)
class Prepared:
    """Views that were transformed as they were read, now without wild values and batch offsets."""

    data: MultiViewData
    wild: WildSamples
    batches: Batches | None

    @classmethod
    def of(cls, data: MultiViewData, options: dict[str, Any], batch: pd.Series | None) -> Self:
        data, wild = without_wild(data, untouched(data, options))
        if batch is None:
            return cls(data, wild, None)
        data, batches = without_batches(data, batch, ~wild.unplaced)
        return cls(data, wild, batches)

    @cached_property
    def placeable(self) -> MultiViewData:
        """The samples that still have a view. Only they are clustered."""
        if not self.wild.unplaced.any():
            return self.data
        return self.data._part(range(len(self.data.views)), np.flatnonzero(~self.wild.unplaced))

    def lines(self) -> list[str]:
        """A sentence for each thing that was done, and the option that undoes it. No IDs."""
        lines = [f"{line}." for line in [*transform_lines(self.data), *self.wild.lines()]]
        if lines:
            lines.append("--transform none keeps the values as they are.")
        return lines + (self.batches.lines() if self.batches else [])
