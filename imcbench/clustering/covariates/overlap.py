"""Covariates that were clustered too. Their agreement with the clusters confirms nothing."""

import re

import numpy as np
import pandas as pd

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array

_MAX_SAMPLES = 300
_MIN_SAMPLES, _MIN_UNUSUAL = 20, 5  # with fewer, two columns can agree by chance
_MAX_LEVELS = 12
_SAME = 0.99  # the correlation of the ranks


def clustered_too(covariates: pd.DataFrame, data: MultiViewData) -> dict[str, str]:
    """By covariate, the view that has a feature of the same name or with the same ranks."""
    rows = np.random.default_rng(0).permutation(len(covariates))[:_MAX_SAMPLES]
    ordered = _ordered(covariates.iloc[rows])
    found: dict[str, str] = {}
    for name, view, features in zip(data.view_names, data.views, data.feature_names, strict=True):
        # A column of words becomes features such as sex=female.
        keys = {_key(feature.partition("=")[0]) for feature in features or ()} - {""}
        same = [covariate for covariate in covariates if _key(covariate) in keys]
        if (has := ~np.isnan(view[rows]).all(axis=1)).any():
            twins = _has_twin(ordered.iloc[np.flatnonzero(has)], pd.DataFrame(view[rows[has]]))
            same += list(ordered.columns[twins])
        found = dict.fromkeys(map(str, same), name) | found
    return found


def _key(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).casefold()


def _ordered(covariates: pd.DataFrame) -> pd.DataFrame:
    """Numbers as they are. Categories by their codes, and as a column of 0 and 1 each."""
    table = pd.DataFrame(index=covariates.index)
    if columns := [own for _, column in covariates.items() for own in _as_numbers(column)]:
        table = pd.concat(columns, axis=1)
    values = table.to_numpy(float)
    unusual = ((values != table.median().to_numpy()) & ~np.isnan(values)).sum(axis=0)
    return table.loc[:, unusual >= _MIN_UNUSUAL]


def _as_numbers(column: pd.Series) -> list[pd.Series]:
    if column.dtype != "category":
        return [column]
    codes, count = pd.Series(column.cat.codes, name=column.name), len(column.cat.categories)
    levels = [codes.eq(code) for code in range(count)] if 2 < count <= _MAX_LEVELS else []
    return [pd.Series(own, dtype=float).where(column.notna()) for own in (codes, *levels)]


@np.errstate(divide="ignore", invalid="ignore")
def _has_twin(covariates: pd.DataFrame, features: pd.DataFrame) -> Array:
    """Per covariate. Each pair is correlated on the samples that have both."""
    x, y = (table.rank().fillna(0).to_numpy(float) for table in (covariates, features))
    in_x, in_y = np.sign(x), np.sign(y)
    n, sum_x, sum_y = in_x.T @ in_y, x.T @ in_y, in_x.T @ y
    spread = (n * ((x**2).T @ in_y) - sum_x**2) * (n * (in_x.T @ y**2) - sum_y**2)
    correlation = (n * (x.T @ y) - sum_x * sum_y) / np.sqrt(spread)
    return ((abs(correlation) > _SAME) & (n >= _MIN_SAMPLES)).any(axis=1)
