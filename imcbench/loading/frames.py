"""Joins views that are given in Python: arrays by position, and DataFrames on their index."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.readers.ids import (
    check_unique,
    counts_rows,
    joined,
    sample_order,
    spread,
)
from imcbench.loading.readers.tables.roles import ID_COLUMN

_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")


def join(views: Mapping[Any, Any] | Sequence[Any]) -> MultiViewData:
    """A sample that a frame has no row for lacks that view."""
    if isinstance(views, Mapping):
        named = {str(name): view for name, view in views.items()}
    elif isinstance(views, list | tuple):
        named = {f"view{number}": view for number, view in enumerate(views, 1)}
    else:
        raise InputError("views must be a list or a dict of arrays, each samples × features.")
    frames = {name: view for name, view in named.items() if isinstance(view, pd.DataFrame)}
    frames = _spelt_alike(frames) if len(frames) == len(named) else frames
    ids = _ids(frames, len(named))
    for name, frame in frames.items():
        named[name] = _numbers(name, frame, ids)
    return MultiViewData(
        list(named.values()),
        ids=None if ids is None else ids.tolist(),
        view_names=list(named),
        feature_names=[feature_names(frames.get(name)) for name in named],
    )


def _spelt_alike(frames: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The frames with one spelling for each ID, if all have IDs and these differ."""
    keyed = {f"View {name!r}": _texts(frame.index).tolist() for name, frame in frames.items()}
    is_joined = len(set(map(tuple, keyed.values()))) > 1
    if not is_joined or any(counts_rows(frame.index) for frame in frames.values()):
        return frames
    for source, names in keyed.items():
        check_unique(names, source)
    advice = "Spell the IDs alike, or pair rows by reset_index(drop=True)."
    spelt = joined(keyed, advice=advice).values()
    return {name: frames[name].set_axis(ids) for name, ids in zip(frames, spelt, strict=True)}


def _ids(frames: dict[str, pd.DataFrame], n_views: int) -> pd.Index | None:
    """Every sample's ID, or None if no frame has an index of its own."""
    own = {name: _texts(f.index) for name, f in frames.items() if not counts_rows(f.index)}
    if not own:
        return None
    first = next(iter(own.values()))
    if len(own) < n_views:
        # Rows that were dropped or sorted keep the numbers of a default index.
        longest = max((len(f) for name, f in frames.items() if name not in own), default=0)
        numbers = _texts(pd.RangeIndex(longest))
        if len(frames) == n_views and all(index.isin(numbers).all() for index in own.values()):
            return numbers
    if all(index.equals(first) for index in own.values()):
        return first
    if len(own) < n_views:
        raise InputError(
            f"The indexes of {' and '.join(own)} differ, and another view has no IDs to join on. "
            "Give every view an index, or put all rows in one order."
        )
    return pd.Index(sample_order([index.tolist() for index in own.values()]))


def _numbers(name: str, frame: pd.DataFrame, ids: pd.Index | None) -> Array:
    """The frame's values, in the order of `ids` if its index is among them."""
    for place, (column, dtype) in enumerate(zip(frame.columns, frame.dtypes, strict=True)):
        if dtype.kind not in "biuf":  # pandas would make numbers of dates, and of text like 007
            is_feature = infer_dtype(frame.iloc[:, place].dropna().to_numpy()) in _NUMBERS
        else:
            named = dtype.kind in "iu" and ID_COLUMN.fullmatch(str(column))
            is_feature = not (named and counts_rows(frame.index) and frame.iloc[:, place].is_unique)
        if not is_feature:
            raise InputError(
                f"Column {column!r} of view {name!r} holds text, dates or IDs. If they are IDs, "
                f"use set_index({column!r}). Otherwise convert it to floats, or drop it."
            )
    values, index = frame.to_numpy(float, na_value=np.nan), _texts(frame.index)
    if ids is None or index.equals(ids) or not index.isin(ids).all():
        return values
    return spread(values, ids.get_indexer(index), len(ids))


def feature_names(frame: pd.DataFrame | None) -> list[str] | None:
    return None if frame is None or counts_rows(frame.columns) else _texts(frame.columns).tolist()


def _texts(index: pd.Index) -> pd.Index:
    return pd.Index([str(name) for name in index], dtype=object)
