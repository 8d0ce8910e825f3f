"""Joins views that are given in Python: arrays by position, and DataFrames on their index."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError


def join(views: Mapping[Any, Any] | Sequence[Any]) -> MultiViewData:
    """A sample that a frame has no row for lacks that view. Samples keep their first order."""
    if isinstance(views, Mapping):
        named = {str(name): view for name, view in views.items()}
    elif isinstance(views, list | tuple):
        named = {f"view{number}": view for number, view in enumerate(views, 1)}
    else:
        raise InputError("views must be a list or a dict of arrays, each samples × features.")
    frames = {name: view for name, view in named.items() if isinstance(view, pd.DataFrame)}
    ids = _ids(frames, len(named))
    for name, frame in frames.items():
        named[name] = _numbers(name, frame, ids)
    return MultiViewData(
        list(named.values()),
        ids=None if ids is None else ids.tolist(),
        view_names=list(named),
        feature_names=[feature_names(frames.get(name)) for name in named],
    )


def _ids(frames: dict[str, pd.DataFrame], n_views: int) -> pd.Index | None:
    """Every sample's ID, or None if no frame has an index of its own."""
    own = {name: _texts(f.index) for name, f in frames.items() if not _is_default(f.index)}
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
    for name, index in own.items():
        if index.has_duplicates:
            raise InputError(f"View {name!r} has the ID {index[index.duplicated()][0]!r} twice.")
        if not any(index.isin(other).any() for other in own.values() if other is not index):
            raise InputError(
                f"No ID of view {name!r}, such as {', '.join(index[:1])}, is in another view. "
                "To pair rows by position, use reset_index(drop=True)."
            )
    return first.append(list(own.values())[1:]).unique()


def _numbers(name: str, frame: pd.DataFrame, ids: pd.Index | None) -> Array:
    """The frame's values, in the order of `ids` if its index is among them."""
    try:
        values = frame.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        column = frame.select_dtypes(exclude=["number", "bool"]).columns[0]
        raise InputError(
            f"Column {column!r} of view {name!r} is not numeric. If it holds the IDs, use "
            f"set_index({column!r})."
        ) from error
    index = _texts(frame.index)
    if ids is None or index.equals(ids) or not index.isin(ids).all():
        return values
    return pd.DataFrame(values, index).reindex(ids).to_numpy()


def feature_names(frame: pd.DataFrame | None) -> list[str] | None:
    return None if frame is None or _is_default(frame.columns) else _texts(frame.columns).tolist()


def _is_default(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def _texts(index: pd.Index) -> pd.Index:
    return pd.Index([str(name) for name in index], dtype=object)
