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
from imcbench.data.views import Array, presence
from imcbench.files import write_atomically
from imcbench.loading.source import Source, ids_of

FORMAT = 3
DESCRIPTION = "model.json"
_NEW_GROUP = "like no cluster: in a group of new samples that all differ in the same way"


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
            that is like no cluster has only its `id` and a `reason`. Give new samples together: a
            group that the cohort lacks shows better in many samples than in one.
        """
        data, layout = self.reader.read(source, covariates, **options), self.reader.layout
        shallow = self.depths.too_low(data)
        views = [
            np.where(low[:, None], np.nan, view) if low.any() else view
            for low, view in zip(shallow.T, data.views, strict=True)
        ]
        judgement, own = self.judge(views), self.exceptions.clusters_of(views)
        if self.scales and not same_units:
            check_scales(self.scales, layout, views, judgement.unlike & (own < 0), self.judge)
        in_group, empty = self.judge.new_groups(views, judgement), ~presence(views).any(axis=1)
        labels = np.where(own >= 0, own, _clusters(judgement, in_group))
        unplaced = (labels < 0) | empty
        chances = judgement.probabilities * np.where(own >= 0, 1, 1 - in_group)[:, None]
        if likeness := self.judge.likeness:
            chances[~unplaced] *= likeness.belonging(judgement.strangeness[~unplaced])[:, None]
        table = pd.DataFrame({"id": ids_of(data), "cluster": pd.array(labels, "Int64")})
        table = table.assign(**choices(chances, labels.clip(0)))
        table.loc[unplaced, ["cluster", "confidence", "second_choice"]] = None
        reasons = np.full(len(table), "", object)
        for row in np.flatnonzero(unplaced):
            reasons[row] = f"like no cluster: unusual in {_named(layout, judgement.unusual[row])}"
        reasons[unplaced & ~judgement.unlike] = _NEW_GROUP
        reasons[empty] = [f"almost no signal in {_named(layout, low)}" for low in shallow[empty]]
        return table.assign(reason=reasons)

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
    judgement = judge(data.views)
    placed = _clusters(judgement, judge.new_groups(data.views, judgement))
    model = Model(
        reader=Reader.of(data, options),
        judge=judge,
        scales=[Scale.learn(without_lone(view, labels), labels) for view in data.views],
        depths=Depths.learn(data),
        exceptions=Exceptions.learn(data.views, labels, placed),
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


def _clusters(judgement: Judgement, in_group: Array) -> Array:
    """Each sample's likeliest cluster, or -1 if it is like none."""
    return np.where(judgement.unlike | (in_group == 1), -1, judgement.probabilities.argmax(axis=1))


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
