"""The one way to fit a method: prepare the views as its record asks, fit, and check the labels."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from imcbench.data.front import principal_components
from imcbench.data.prepare import fill, scale
from imcbench.data.views import Array, Views, presence
from imcbench.methods.finding import find_method, preset_params
from imcbench.methods.search import class_arguments
from imcbench.plugin.records import Method
from imcbench.plugin.targets import check_params, resolve


class BadLabels(ValueError):
    """A method returned something other than one label per sample."""


def estimator(method: str, /, *, preset: str = "fast", **params: Any) -> Any:
    """A method's estimator. Its `fit_predict` scales and fills the views as a benchmark does.

    Args:
        method: a name, `module:Class` or `file.py:Class`.
        params: `n_clusters`, `random_state`, and others that add to the preset's or override them.

    Example:
        >>> model = estimator("mean-kmeans", n_clusters=2, random_state=0)
        >>> first, second, third = model.fit_predict([np.array([[0.0], [0.1], [9.0]])])
        >>> bool(first == second != third)
        True
    """
    record = find_method(method)
    cls = resolve(record.target)
    setting = {**preset_params(record, preset), **params}
    arguments, components = class_arguments(record, setting, params.get("n_clusters"))
    check_params(record.name, cls, {name: arguments[name] for name in arguments if name in params})
    model = cls(**arguments)
    if components or record.scaled or record.gaps != "entries":
        prepared = partial(fit, picklable(record), model.fit_predict, components=components)
        vars(model)["fit_predict"] = prepared
    return model


def fit(
    method: Method,
    fit_predict: Callable[..., Any],
    views: Views,
    meter: AbstractContextManager[Any] | None = None,
    components: int = 0,
) -> Array:
    """The method's labels.

    Args:
        meter: entered for the fit alone, after the views are prepared.
        components: how many the front keeps of each view, or 0 for no front.
    """
    views = principal_components(views, components) if components else views
    n_samples, prepared = len(views[0]), prepare(method, views)
    with meter or nullcontext():
        predicted = fit_predict(prepared)
    return check_labels(predicted, n_samples)


def prepare(method: Method, views: Views) -> list[Array]:
    """The views scaled and filled, as far as the record asks."""
    views = scale(views) if method.scaled else list(views)
    if method.gaps == "entries":
        return views
    return fill(views, keep_missing_views=method.gaps == "views")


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


def recovered_views(method: Method, model: Any, views: Views) -> list[Array] | None:
    """The views with a fitted method's values in their gaps, in the data's own units.

    None if it has no such values, if the harness filled the gaps for it, or if it got counts
    under TF-IDF, which cannot be undone.
    """
    recovered = getattr(model, "completed_", None)
    if needs_filling(method, gaps_in(views)) or not (recovered or hasattr(model, "recover")):
        return None
    prepared = prepare(method, views)
    arrays = [np.asarray(view, float) for view in recovered or model.recover(prepared)]
    if not method.scaled:
        return arrays
    restored = np.hstack(list(map(_unscale, prepared, prepared, views)))
    can_be_undone = np.allclose(restored, np.hstack(views), equal_nan=True)
    return list(map(_unscale, arrays, prepared, views)) if can_be_undone else None


def gaps_in(views: Views) -> str:
    """The finest kind of gap that the views have, in the words of `Method.gaps`."""
    gaps = np.column_stack([np.isnan(view).any(axis=1) for view in views])
    return "entries" if (gaps & presence(views)).any() else "views" if gaps.any() else "none"


def needs_filling(method: Method, gaps: str) -> bool:
    return gaps != "none" and method.gaps not in (gaps, "entries")


def picklable(method: Method) -> Method:
    """What a fit needs of a record, without its functions."""
    return Method(name=method.name, target=method.target, gaps=method.gaps, scaled=method.scaled)


def _unscale(values: Array, scaled: Array, original: Array) -> Array:
    """Map each column back along the line that takes `scaled` to `original`."""
    slope = np.nanstd(original, axis=0) / np.nanstd(scaled, axis=0).clip(1e-12)
    return values * slope + np.nanmean(original, axis=0)
