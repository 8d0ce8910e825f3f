"""All that a clustering is given, read and checked before any fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from imcbench.clustering.covariates.findings import Covariates
from imcbench.clustering.covariates.reading import read_covariates, without_covariates
from imcbench.clustering.preparing.views import read_prepared
from imcbench.data.container import MultiViewData
from imcbench.errors import InputError
from imcbench.loading.source import Source, ids_of


@dataclass(frozen=True)
class Inputs:
    """The transformed data, its covariates if any, and the options with which both were read."""

    data: MultiViewData
    covariates: Covariates | None
    options: dict[str, Any]

    @classmethod
    def read(
        cls,
        source: Source,
        covariates: str | Path | pd.DataFrame | None,
        survival: str | Sequence[str] | None,
        options: dict[str, Any],
    ) -> Self:
        if covariates is None:
            if survival is not None:
                raise InputError("--survival names two covariates, so it needs --covariates.")
            return cls(read_prepared(source, options), None, options)
        data = read_prepared(source, without_covariates(source, covariates, options))
        return cls(data, read_covariates(covariates, ids_of(data), survival, **options), options)

    def adjusted(self, names: str | Sequence[str] | None) -> Self:
        """With the covariates named for which the hazard ratios are adjusted."""
        if not names:
            return self
        if self.covariates is None:
            raise InputError("--adjust names covariates, so it needs --covariates and --survival.")
        return replace(self, covariates=self.covariates.adjusted(names))
