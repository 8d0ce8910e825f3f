"""What a fit takes and gives: the gaps in its views, and its labels."""

from typing import Any

import numpy as np

from imcbench.data.views import Array, Views, presence
from imcbench.plugin.records import Method


class BadLabels(ValueError):
    """A method returned something other than one label per sample."""


def check_labels(predicted: Any, n_samples: int) -> Array:
    """The labels as a flat array, which must hold a whole number or a word per sample."""
    labels = np.asarray(predicted)
    if labels.shape not in [(n_samples,), (n_samples, 1)]:
        got = "None" if predicted is None else f"shape {labels.shape}"
        raise BadLabels(f"expected one label for each of {n_samples} samples; got {got}")
    if labels.dtype == object:
        labels = np.array([np.nan if label is None else label for label in labels.ravel()])
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise BadLabels(f"{(~np.isfinite(labels)).sum()} labels are NaN or infinite")
    if labels.dtype.kind == "f" and (labels % 1).any():
        raise BadLabels("labels must be whole numbers or words; got fractions")
    return labels.ravel()


def numbered(labels: Array) -> Array:
    """The labels as integers from 0, in sorted order."""
    return np.unique(labels, return_inverse=True)[1]


def gaps_in(views: Views) -> str:
    """The finest kind of gap that the views have, in the words of `Method.gaps`."""
    gaps = np.column_stack([np.isnan(view).any(axis=1) for view in views])
    return "entries" if (gaps & presence(views)).any() else "views" if gaps.any() else "none"


def needs_filling(method: Method, gaps: str) -> bool:
    return gaps != "none" and method.gaps not in (gaps, "entries")


def picklable(method: Method) -> Method:
    """What a fit needs of a record, without its functions."""
    needed = "name", "target", "gaps", "scaled", "accelerated"
    return Method(**{field: getattr(method, field) for field in needed})
