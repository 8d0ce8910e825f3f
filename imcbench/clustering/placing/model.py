"""Places new samples in clusters that were found before."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from imcbench.clustering.placing.depths import Depths
from imcbench.clustering.placing.exceptions import Exceptions
from imcbench.clustering.placing.judge import Judge, Judgement, without_lone
from imcbench.clustering.placing.matching import Layout
from imcbench.clustering.placing.new_samples import Reader
from imcbench.clustering.placing.scales import Scale, check_scales
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, Views, presence
from imcbench.files import write_atomically
from imcbench.loading.source import Source, ids_of

FORMAT = 2
DESCRIPTION = "model.json"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """All that is needed to place new samples. It holds no method, no ID and no sample's values.

    Attributes:
        reader: the clustered views and features, with their reading options and transforms.
        judge: the classifiers on each view's principal components, and their calibration.
        scales: each view's usual values. Empty if the model is from before version 0.3.
        depths: the totals under which a sample has almost no reads.
        exceptions: short checksums of the clustered samples that `judge` would move.
    """

    reader: Reader
    judge: Judge
    scales: list[Scale]
    depths: Depths
    exceptions: Exceptions

    def predict(
        self,
        source: Source,
        /,
        *,
        same_units: bool = False,
        covariates: str | Path | pd.DataFrame | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Place new samples in the clusters. Any views may be missing.

        Args:
            source: as for `cluster`. Views and features are matched by name where they have
                names. In a list, None stands for a missing view. The clustered data's transforms
                are repeated, so give the values as they were before them.
            same_units: True takes values that seem to be on another scale, instead of refusing.
            covariates: a table that names each sample's batch, if the model takes off batch
                offsets. Without it, each sample gets those of the known batch that it fits best.
            options: for reading files, in place of those with which the clustered data was read.

        Returns:
            A row per sample: `id`, `cluster`, `confidence`, `second_choice` and `reason`. A sample
            that is like no cluster has only its `id` and a `reason`.
        """
        data, layout = self.reader.read(source, covariates, **options), self.reader.layout
        shallow = self.depths.too_low(data)
        views = [
            np.where(low[:, None], np.nan, view) if low.any() else view
            for low, view in zip(shallow.T, data.views, strict=True)
        ]
        judgement, own = self.judge(views), self.exceptions.clusters_of(views)
        labels, empty = (
            np.where(own >= 0, own, _clusters(judgement)),
            presence(views).sum(axis=1) == 0,
        )
        if self.scales and not same_units:
            check_scales(self.scales, layout, views, labels < 0, self._unlike)
        unplaced, chances = (labels < 0) | empty, judgement.probabilities
        if self.judge.likeness:
            belonging = self.judge.likeness.belonging(judgement.strangeness[~unplaced])
            chances[~unplaced] *= belonging[:, None]
        table = pd.DataFrame({"id": ids_of(data), "cluster": pd.array(labels, "Int64")})
        table = table.assign(**choices(chances, labels.clip(0)))
        table.loc[unplaced, ["cluster", "confidence", "second_choice"]] = None
        reasons = np.full(len(table), "", object)
        for row in np.flatnonzero(unplaced):
            reasons[row] = (
                f"almost no signal in {_named(layout, shallow[row])}"
                if empty[row]
                else f"like no cluster: unusual in {_named(layout, judgement.unusual[row])}"
            )
        return table.assign(reason=reasons)

    def _unlike(self, views: Views) -> Array:
        return self.judge(views).unlike

    def save(self, path: str | Path) -> None:
        """Write a zip archive of JSON and NumPy arrays, for `imcbench assign` and `load_model`."""
        parts = {
            "calibration": self.judge.calibration,
            "likeness": self.judge.likeness,
            "depths": self.depths,
            "exceptions": self.exceptions,
            **{f"classifier{view}": own for view, own in enumerate(self.judge.classifiers)},
            **{f"scale{view}": own for view, own in enumerate(self.scales)},
        }
        description = {"format": FORMAT, **asdict(self.reader)}
        with ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr(DESCRIPTION, json.dumps(description, indent=1))
            for name, array in arrays_of(parts).items():
                with archive.open(f"{name}.npy", "w") as file:
                    np.save(file, array, allow_pickle=False)
        write_atomically(Path(path).expanduser(), buffer.getvalue())


def learn_model(
    data: MultiViewData, options: Mapping[str, Any], labels: Array
) -> tuple[Model, Judgement]:
    """The model, and how it judges each sample if it has not learnt from that one."""
    judge, held_out = Judge.learn(data.views, labels)
    model = Model(
        reader=Reader.of(data, options),
        judge=judge,
        scales=[Scale.learn(without_lone(view, labels), labels) for view in data.views],
        depths=Depths.learn(data),
        exceptions=Exceptions.learn(data.views, labels, _clusters(judge(data.views))),
    )
    return model, held_out


def choices(probabilities: Array, labels: Array) -> dict[str, Any]:
    """Each sample's `confidence` in its cluster, and the likeliest other one, if any."""
    own = labels[:, None] == np.arange(probabilities.shape[1])
    second = pd.Series(np.where(own, -1, probabilities).argmax(axis=1), dtype="Int64")
    return {
        "confidence": probabilities[own].round(3),
        "second_choice": second.where(second != labels),
    }


def _clusters(judgement: Judgement) -> Array:
    """Each sample's likeliest cluster, or -1 if it is like none."""
    return np.where(judgement.unlike, -1, judgement.probabilities.argmax(axis=1))


def _named(layout: Layout, views: Array) -> str:
    return ", ".join(compress(layout.view_names, views)) or "its views taken together"


def arrays_of(parts: Mapping[str, Any], folder: str = "") -> dict[str, Array]:
    """The arrays in some records, each named by the path of attributes that leads to it."""
    arrays = {}
    for name, part in parts.items():
        if isinstance(part, np.ndarray):
            arrays[folder + name] = part
        elif part is not None:
            arrays |= arrays_of(vars(part), f"{folder}{name}/")
    return arrays
