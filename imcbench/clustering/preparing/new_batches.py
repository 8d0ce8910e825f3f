"""Takes the batches' offsets off new samples, as they were taken off the clustered ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from imcbench.data.views import Array, Views
from imcbench.errors import InputError

MIN_NEW_BATCH = 10  # samples, from which a new batch's offset is measured
_TURNS = 10


@dataclass(frozen=True, eq=False)
class Offsets:
    """What `cluster` learnt of the batches, for the features of all corrected views side by side.

    Attributes:
        covariate, names: of the batches.
        places: of the corrected views, among all.
        offsets: batches × features.
        means: groups × features, without offsets.
        weights: per feature, 1 / its variance within groups and batches.
    """

    covariate: str
    names: list[str]
    places: list[int]
    offsets: Array
    means: Array
    weights: Array

    @classmethod
    def stored_in(
        cls, transforms: Mapping[str, Any], view_names: Sequence[str], view_dims: Sequence[int]
    ) -> Self | None:
        """None if no view was corrected."""
        stored = [transforms.get(name, {}).get("batches") for name in view_names]
        if not (places := [place for place, own in enumerate(stored) if own]):
            return None
        try:
            parts, width = [stored[place] for place in places], sum(view_dims[p] for p in places)
            keys = "offsets", "means", "variances"
            offsets, means, variances = (np.hstack([own[key] for own in parts]) for key in keys)
            names, weights = list(parts[0]["names"]), np.ma.divide(1, variances).filled(0)
            arrays = offsets.reshape(len(names), width), means.reshape(-1, width)
            return cls(parts[0]["covariate"], names, places, *arrays, weights.reshape(width))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The model's batch offsets are damaged ({error}).") from error

    def describe(self, named: bool) -> str:
        """How the new samples are corrected, if their batches are `named` and if not."""
        if named:
            return (
                f"Batches in {self.covariate!r}: known ones had their stored offsets taken off, "
                "and new ones the offsets that their own samples show."
            )
        return (
            f"Batches in {self.covariate!r}: each sample had the offset of the known batch that "
            "it fits best taken off. For a new batch, name the batches with --covariates."
        )

    def taken_off(self, views: Views, batches: pd.Series | None) -> list[Array]:
        """The views less each sample's offset. One of no named batch gets the best known one's."""
        values = np.hstack([views[place] for place in self.places])
        misfits = [self._misfits(values - offset).min(axis=1) for offset in self.offsets]
        offsets = self.offsets[np.argmin(misfits, axis=0)]
        for name in [] if batches is None else batches.dropna().unique():
            rows = np.flatnonzero(batches == name)
            if name in self.names:
                offsets[rows] = self.offsets[self.names.index(name)]
            elif len(rows) >= MIN_NEW_BATCH:
                offsets[rows] = self._measured(values[rows])
            else:
                raise InputError(
                    f"Batch {name!r} is new, and has {len(rows)} of the {MIN_NEW_BATCH} samples "
                    f"that measure an offset. Add samples, or leave its {self.covariate!r} empty "
                    f"to take the best fit among {', '.join(self.names)}."
                )
        results = list(views)
        ends = np.cumsum([views[place].shape[1] for place in self.places])
        for place, own in zip(self.places, np.hsplit(offsets, ends[:-1]), strict=True):
            results[place] = views[place] - own
        return results

    def _measured(self, values: Array) -> Array:
        """A new batch's offset, estimated in turns with its samples' groups.

        The batch may hold any mix of the groups, so each group gives a start. If it holds only
        one, all starts fit alike, and the shortest offset wins.
        """
        counts = (~np.isnan(values)).sum(axis=0).clip(1)

        def offset_from(means: Array) -> Array:
            return np.nansum(values - means, axis=0) / counts

        def misfit(offset: Array) -> float:
            return float(
                self._misfits(values - offset).min(axis=1).sum() + offset**2 @ self.weights
            )

        tries = [0 * self.weights, *map(offset_from, [self.means.mean(axis=0), *self.means])]
        for _ in range(_TURNS):
            groups = [self._misfits(values - offset).argmin(axis=1) for offset in tries]
            tries = [offset_from(self.means[own]) for own in groups]
        return min(tries, key=misfit) * self.offsets.any(axis=0)

    def _misfits(self, values: Array) -> Array:
        """Samples × groups: squared distances in standard deviations, over the observed values."""
        known = ~np.isnan(values)
        values, weighted = np.where(known, values, 0), self.means * self.weights
        own = values**2 @ self.weights
        return own[:, None] - 2 * values @ weighted.T + known @ (self.means * weighted).T


def batch_names(column: pd.Series) -> pd.Series:
    """As text, in which the number 1.0 is 1."""
    texts = (f"{x:.15g}" if isinstance(x, float) else str(x) for x in column)
    return pd.Series(texts, dtype=object).where(column.notna().to_numpy())
