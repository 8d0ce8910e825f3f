"""Places new samples in clusters that were found before."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from imcbench.clustering.placing.discriminant import Discriminant
from imcbench.clustering.placing.new_samples import Reader
from imcbench.clustering.placing.reduction import Reduction, reduce
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.loading.source import ids_of


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """All that is needed to place new samples. It holds neither the method nor any sample.

    Attributes:
        temperature: divides the discriminant's evidence, so that it is not too sure.
    """

    reader: Reader
    reductions: list[Reduction]
    discriminant: Discriminant
    temperature: float

    def place(self, data: MultiViewData) -> pd.DataFrame:
        """A row per sample that `reader` read: `id`, `cluster`, `confidence`, `second_choice`."""
        evidence = self.discriminant.evidence(reduce(self.reductions, data.views))
        probabilities = self.discriminant.probabilities(evidence, self.temperature)
        labels = probabilities.argmax(axis=1)
        return pd.DataFrame(
            {"id": ids_of(data), "cluster": labels, **choices(probabilities, labels)}
        )


def choices(probabilities: Array, labels: Array) -> dict[str, Any]:
    """Each sample's `confidence` in its cluster, and the likeliest other one, if any."""
    own = labels[:, None] == np.arange(probabilities.shape[1])
    second = pd.Series(np.where(own, -1, probabilities).argmax(axis=1), dtype="Int64")
    return {
        "confidence": probabilities[own].round(3),
        "second_choice": second.where(second != labels),
    }
