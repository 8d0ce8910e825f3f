"""The container that every dataset loads into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from imcbench.data.views import Array, check_views, presence
from imcbench.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class MultiViewData:
    """Samples seen through several views.

    Attributes:
        views: one array per view, samples × features, with NaN where a value is missing.
        labels: the true class of each sample, as numbers or words.
        ids: a name for each sample.
        view_names: a name for each view; by default `view1`, `view2` and so on.
        feature_names: per view, a name for each column, or None.
        image_shapes: per view, the height and width if its rows are images, or None.
        notes: how the files were understood, for `imcbench inspect` to show.
        transforms: by view name, what its transform and its cut learnt, as plain data.
        sample_totals: for the same views, each sample's total before them; NaN without the view.
        value_kinds: by view name, "counts", "intensities" or "neither", where the file says so.
        gap_codes: by view name, the numbers that were found to stand for a missing value.
    """

    views: Sequence[Array]
    labels: Array | None = None
    ids: Sequence[str] | None = None
    view_names: Sequence[str] = ()
    feature_names: Sequence[Sequence[str] | None] = ()
    image_shapes: Sequence[tuple[int, int] | None] = ()
    notes: Sequence[str] = ()
    transforms: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    sample_totals: Mapping[str, Array] = field(default_factory=dict)
    value_kinds: Mapping[str, str] = field(default_factory=dict)
    gap_codes: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        views = check_views(self.views)
        numbered = [f"view{number}" for number in range(1, len(views) + 1)]
        complete: dict[str, Any] = {
            "views": views,
            "labels": None if self.labels is None else np.asarray(self.labels).ravel(),
            "view_names": list(self.view_names) or numbered,
            "feature_names": list(self.feature_names) or [None] * len(views),
            "image_shapes": list(self.image_shapes) or [None] * len(views),
        }
        for name, value in complete.items():
            object.__setattr__(self, name, value)
        self._check_lengths(self.n_samples, "samples", "labels", "ids")
        self._check_lengths(len(views), "views", "view_names", "feature_names", "image_shapes")

    def _check_lengths(self, expected: int, of: str, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None and len(value) != expected:
                raise InputError(f"There are {len(value)} {name} for {expected} {of}.")

    @property
    def n_samples(self) -> int:
        return len(self.views[0])

    @property
    def view_dims(self) -> list[int]:
        return [view.shape[1] for view in self.views]

    @property
    def n_classes(self) -> int | None:
        return None if self.labels is None else len(np.unique(self.labels))

    def select(self, names: str | Sequence[str]) -> Self:
        """Only the named views, in that order, and only the samples that have one of them."""
        chosen = []
        for name in names if isinstance(names, list | tuple) else [names]:
            if str(name) not in self.view_names:
                raise unknown("view", str(name), self.view_names)
            chosen.append(self.view_names.index(str(name)))
        if len(set(chosen)) < len(chosen):
            raise InputError(f"A view is named twice in {', '.join(map(str, names))}.")
        kept = np.flatnonzero(presence([self.views[v] for v in chosen]).any(axis=1))
        return self._part(chosen, kept)

    def _part(self, chosen: Sequence[int], kept: Array) -> Self:
        """The views and the samples at these places."""
        selected = [self.view_names[v] for v in chosen]
        return replace(
            self,
            views=[self.views[v][kept] for v in chosen],
            labels=None if self.labels is None else self.labels[kept],
            ids=None if self.ids is None else [self.ids[row] for row in kept.tolist()],
            view_names=selected,
            feature_names=[self.feature_names[v] for v in chosen],
            image_shapes=[self.image_shapes[v] for v in chosen],
            transforms={k: t for k, t in self.transforms.items() if k in selected},
            sample_totals={k: t[kept] for k, t in self.sample_totals.items() if k in selected},
            value_kinds={k: kind for k, kind in self.value_kinds.items() if k in selected},
            gap_codes={k: codes for k, codes in self.gap_codes.items() if k in selected},
        )
