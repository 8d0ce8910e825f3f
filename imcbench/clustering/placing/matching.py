"""Lays new samples out as the clustered ones were: the same views, with the same features."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, presence
from imcbench.errors import InputError
from imcbench.loading.readers.ids import check_unique
from imcbench.loading.source import ids_of


@dataclass(frozen=True)
class Layout:
    """The names and widths of the views that were clustered, and their features' names, if any."""

    view_names: list[str]
    view_dims: list[int]
    feature_names: list[list[str] | None]

    @classmethod
    def of(cls, data: MultiViewData) -> Self:
        features = [None if own is None else list(map(str, own)) for own in data.feature_names]
        return cls(list(data.view_names), data.view_dims, features)

    def feature(self, place: int, column: int) -> str:
        """A feature of a view, for a message."""
        names = self.feature_names[place]
        return f"feature {column + 1}" if names is None else repr(names[column])

    def places(self, data: MultiViewData) -> list[int]:
        """For each view of the data, which of these it is."""
        found = zip(data.view_names, data.feature_names, strict=True)
        places = [self._place(name, features) for name, features in found]
        for place in places:
            if places.count(place) > 1:
                raise InputError(f"Two of the new views match view {self.view_names[place]!r}.")
        return places

    def arrange(self, data: MultiViewData) -> list[Array]:
        """The data's views in this layout, with NaN for a view or a feature that it lacks."""
        views = [np.full((data.n_samples, width), np.nan) for width in self.view_dims]
        for place, view, names in zip(
            self.places(data), data.views, data.feature_names, strict=True
        ):
            views[place] = self._columns(place, view, names)
        if (empty := np.flatnonzero(~presence(views).any(axis=1))).size:
            name = ids_of(data)[empty[0]]
            raise InputError(f"Sample {name!r} has none of the features that were clustered.")
        return views

    def by_features(self, features: Sequence[str] | None, least: float = 0) -> int | None:
        """The one view of whose features these are the largest share, if it is over `least`."""
        shares = [
            len({*(features or ())} & {*(known or ())}) / width
            for known, width in zip(self.feature_names, self.view_dims, strict=True)
        ]
        best = max(shares)
        return shares.index(best) if best > least and shares.count(best) == 1 else None

    def _place(self, name: str, features: Sequence[str] | None) -> int:
        """By its name; else by its features' names; else, if it has no name, by its position."""
        numbered = [f"view{number}" for number in range(1, len(self.view_names) + 1)]
        if name in self.view_names and name not in numbered:
            return self.view_names.index(name)
        if (place := self.by_features(features)) is not None:
            if name not in numbered and self.view_names != numbered:
                warnings.warn(
                    f"{name!r} is taken as view {self.view_names[place]!r}, whose features it has.",
                    stacklevel=1,
                )
            return place
        if name in numbered:
            return numbered.index(name)
        raise InputError(
            f"{name!r} is none of the views that were clustered, by its name or by its features. "
            f"Name it after one of: {', '.join(self.view_names)}."
        )

    def _columns(self, place: int, view: Array, names: Sequence[str] | None) -> Array:
        name, known = self.view_names[place], self.feature_names[place]
        width = self.view_dims[place]
        if names is None or known is None or list(names) == known:
            if view.shape[1] != width:
                raise InputError(
                    f"View {name!r} had {width:,} features when it was clustered; got "
                    f"{view.shape[1]:,}, and no names to match them by."
                )
            return view
        check_unique(names, f"View {name!r}", "feature")
        _check_categories(name, view, names, known)
        index = pd.Index(names)
        columns = index.get_indexer(pd.Index(known))
        arranged = np.where(columns >= 0, view[:, columns], np.nan)
        absent = []
        for column in np.flatnonzero(columns < 0):
            # A category's level, such as grade=high, has no column if no new sample has it.
            category, equals, _ = known[column].partition("=")
            if equals and (levels := np.flatnonzero(index.str.startswith(f"{category}="))).size:
                arranged[:, column] = 0 * view[:, levels[0]]
            else:
                absent.append(known[column])
        if len(absent) == width:
            raise InputError(
                f"View {name!r} has none of the features that were clustered, such as {known[0]!r}."
            )
        lack = f"View {name!r} lacks {len(absent):,} of the {width:,} features that were clustered"
        if 2 * len(absent) >= width:
            raise InputError(
                f"{lack}, such as {absent[0]!r}. It needs more than half of them. Name the "
                "features as they were named, or leave the view out."
            )
        if absent:
            warnings.warn(f"{lack}, such as {absent[0]!r}. They count as missing.", stacklevel=1)
        return arranged


def _check_categories(name: str, view: Array, names: Sequence[str], known: list[str]) -> None:
    """Refuse an answer, such as grade=High, that no clustered sample gave."""
    levels: dict[str, list[str]] = {}
    for category, _, level in (feature.partition("=") for feature in known):
        if level:
            levels.setdefault(category, []).append(level)
    for column in np.flatnonzero(~pd.Index(names).isin(known)).tolist():
        category, _, level = names[column].partition("=")
        if level and category in levels and set(view[:, column][view[:, column] > 0]) == {1}:
            raise InputError(
                f"{category!r} of view {name!r} has the answer {level!r}, which no clustered "
                f"sample gave. Write one of {', '.join(levels[category][:30])}, or add it to "
                "--na-values to count it as missing."
            )
