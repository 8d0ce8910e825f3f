"""Places new samples in clusters that were found before."""

import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from imcbench.clustering.placing.discriminant import Discriminant
from imcbench.clustering.placing.new_samples import Reader
from imcbench.clustering.placing.reduction import Reduction, reduce
from imcbench.data.views import Array
from imcbench.files import write_atomically
from imcbench.loading.source import Source, ids_of

FORMAT = 1
DESCRIPTION = "model.json"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """All that is needed to place new samples. It holds neither the method nor any sample.

    Attributes:
        reader: the clustered views and features, with their reading options and transforms.
        reductions: each view's principal components.
        discriminant: the classifier on those components.
        temperature: divides the discriminant's evidence, so that it is not too sure.
    """

    reader: Reader
    reductions: list[Reduction]
    discriminant: Discriminant
    temperature: float

    def predict(self, source: Source, /, **options: Any) -> pd.DataFrame:
        """Place new samples in the clusters. Any views may be missing.

        Args:
            source: as for `cluster`. Views and features are matched by name where they have
                names. In a list, None stands for a missing view. The clustered data's transforms
                are repeated, so give the values as they were before them.
            options: for reading files, in place of those with which the clustered data was read.

        Returns:
            A row per sample: `id`, `cluster`, `confidence` and `second_choice`.
        """
        data = self.reader.read(source, **options)
        evidence = self.discriminant.evidence(reduce(self.reductions, data.views))
        chances = self.discriminant.probabilities(evidence, self.temperature)
        labels = chances.argmax(axis=1)
        return pd.DataFrame({"id": ids_of(data), "cluster": labels} | choices(chances, labels))

    def save(self, path: str | Path) -> None:
        """Write a zip archive of JSON and NumPy arrays, for `imcbench assign` and `load_model`."""
        description = {"format": FORMAT, **asdict(self.reader), "temperature": self.temperature}
        arrays = {"sizes": self.discriminant.sizes}
        for view, reduction in enumerate(self.reductions):
            arrays |= {f"{name}_{view}": array for name, array in vars(reduction).items()}
            arrays[f"means_{view}"] = self.discriminant.means[view]
            arrays[f"weights_{view}"] = self.discriminant.weights[view]
        with ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr(DESCRIPTION, json.dumps(description, indent=1))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as file:
                    np.save(file, array, allow_pickle=False)
        write_atomically(Path(path).expanduser(), buffer.getvalue())


def choices(probabilities: Array, labels: Array) -> dict[str, Any]:
    """Each sample's `confidence` in its cluster, and the likeliest other one, if any."""
    own = labels[:, None] == np.arange(probabilities.shape[1])
    second = pd.Series(np.where(own, -1, probabilities).argmax(axis=1), dtype="Int64")
    return {
        "confidence": probabilities[own].round(3),
        "second_choice": second.where(second != labels),
    }
