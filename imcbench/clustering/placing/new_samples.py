"""Reads new samples as the clustered ones were read."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from imcbench.clustering.covariates.reading import read_covariates
from imcbench.clustering.placing.matching import Layout
from imcbench.clustering.preparing.new_batches import Offsets, batch_names
from imcbench.data.container import MultiViewData
from imcbench.errors import InputError
from imcbench.loading.annotated import is_annotated
from imcbench.loading.datasets import is_path
from imcbench.loading.frames import feature_names
from imcbench.loading.read_options import OPTIONS, ReadOptions, flag
from imcbench.loading.readers.tables.folder import table_names
from imcbench.loading.source import Source, as_data, ids_of
from imcbench.loading.transforms import apply_fitted

_NOT_REPEATED = ("views", "labels", "transform", "top_features")


@dataclass(frozen=True)
class Reader:
    """How the clustered data was read.

    Attributes:
        options: its reading options, which are the defaults for new files.
        transforms: what its views' transforms learnt.
    """

    layout: Layout
    options: dict[str, Any]
    transforms: dict[str, Any]

    @classmethod
    def of(cls, data: MultiViewData, options: Mapping[str, Any]) -> Self:
        names = [o.name for o in OPTIONS if o.name in options and o.name not in _NOT_REPEATED]
        parsed = ReadOptions.parse(**{name: options[name] for name in names})
        repeated = {name: value for name in names if (value := getattr(parsed, name))}
        codes = [f"{view}={code}" for view, own in data.gap_codes.items() for code in own]
        repeated |= {"na_values": [*parsed.na_values, *codes]} if codes else {}
        return cls(Layout.of(data), repeated, dict(data.transforms))

    @property
    def offsets(self) -> Offsets | None:
        """The batches' offsets, if any were taken off the clustered data."""
        return Offsets.stored_in(self.transforms, self.layout.view_names, self.layout.view_dims)

    def read(
        self, source: Source, covariates: str | Path | pd.DataFrame | None = None, **options: Any
    ) -> MultiViewData:
        """The samples, prepared as the clustered ones were, and with their views and features."""
        offsets, batches = self.offsets, None
        if offsets is None and covariates is not None:
            raise InputError("This model takes off no batch offsets, so it needs no --covariates.")
        data = self._transformed(source, options)
        if offsets is None:
            return data
        if covariates is not None:
            table = read_covariates(covariates, ids_of(data), **self.options | options).table
            if offsets.covariate not in table:
                raise InputError(f"The covariates lack {offsets.covariate!r}, the model's batch.")
            batches = batch_names(table[offsets.covariate])
        return replace(data, views=offsets.taken_off(data.views, batches))

    def _transformed(self, source: Source, options: dict[str, Any]) -> MultiViewData:
        if "transform" in options or "top_features" in options:
            raise InputError("The model repeats its own --transform and --top-features. Give none.")
        if is_annotated(source) or is_path(source):
            return self._arranged(self._read_files(source, options))
        if isinstance(source, list | tuple):
            source = self._numbered(source)
        if isinstance(source, Mapping):
            source = {name: view for name, view in source.items() if view is not None}
        return self._arranged(as_data(source, **options))

    def _read_files(self, source: Any, given: dict[str, Any]) -> MultiViewData:
        inherited = [name for name in self.options if name not in given]
        own = self.layout
        views = zip(own.view_names, own.feature_names, own.view_dims, strict=True)
        model = {"inherited": inherited, "known": {name: f or width for name, f, width in views}}
        try:
            options = self._choose_views(source, self.options | given | model)
            return as_data(source, fitted_transforms=self.transforms, **options)
        except InputError as error:
            values = {flag(n): v for n in inherited if not isinstance(v := self.options[n], bool)}
            if not values:
                raise
            texts = {n: v if isinstance(v, str) else ",".join(v) for n, v in values.items()}
            used = " ".join(f"{name} {text!r}" for name, text in texts.items())
            raise InputError(
                f"{error} The model reads as its own data was read, with {used}. To override an "
                "option, give it another value, or '' to leave it out."
            ) from error

    def _choose_views(self, source: Any, options: dict[str, Any]) -> dict[str, Any]:
        """Of a folder that has some of the clustered views, only those are read."""
        reading = ReadOptions.parse(**options)
        if reading.views or reading.columns or is_annotated(source):
            return options
        path = Path(source).expanduser()
        names = table_names(path, reading) if path.is_dir() else []
        wanted = [name for name in names if name in self.layout.view_names]
        if lacking := {*self.layout.view_names} - {*wanted}:
            renamed = [name for name in names if name not in wanted and len(names) > 1]
            wanted += [name for name in renamed if self._view_in(source, name, options) in lacking]
        others = [name for name in names if name not in wanted]
        if not others or not wanted:
            return options
        warnings.warn(f"Not clustered, and so left out: {', '.join(others)}.", stacklevel=1)
        return options | {"views": [name for name in names if name in wanted]}

    def _view_in(self, source: Any, table: str, options: dict[str, Any]) -> str | None:
        """The view whose features a table of another name has. It may hold anything."""
        with warnings.catch_warnings(action="ignore"), suppress(InputError):
            features = as_data(source, **options | {"views": [table]}).feature_names[0]
            place = self.layout.by_features(features, least=0.5)
            return None if place is None else self.layout.view_names[place]
        return None

    def _arranged(self, data: MultiViewData) -> MultiViewData:
        names = [self.layout.view_names[place] for place in self.layout.places(data)]
        data = apply_fitted(replace(data, view_names=names), self.transforms)
        return MultiViewData(
            self.layout.arrange(data),
            ids=data.ids,
            view_names=self.layout.view_names,
            sample_totals=data.sample_totals,
        )

    def _numbered(self, views: Sequence[Any]) -> dict[str, Any]:
        """Only frames, whose features have names, may be fewer than the clustered views."""
        names = self.layout.view_names
        by_position = not all(isinstance(v, pd.DataFrame) and feature_names(v) for v in views)
        if len(views) > len(names) or (by_position and len(views) < len(names)):
            raise InputError(
                f"The clusters were found in {len(names)} views ({', '.join(names)}); got "
                f"{len(views)}. Give a missing view as None, or name the views in a dict."
            )
        return {f"view{number}": view for number, view in enumerate(views, 1)}
