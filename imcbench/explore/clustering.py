"""Clusters data that has no labels, and tests how far the clusters can be trusted."""

import inspect
from numbers import Integral
from typing import Any

import numpy as np

from imcbench import registry
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, NotApplicable
from imcbench.explore import trust
from imcbench.explore.counting import best_count
from imcbench.explore.result import Clustering
from imcbench.explore.source import Source, as_data
from imcbench.methods import estimator, find_method, prepare
from imcbench.records import Method, Params
from imcbench.targets import check_params, resolve

AUTO = "auto"


def cluster(
    source: Source,
    /,
    n_clusters: int | str = AUTO,
    *,
    method: str | None = None,
    preset: str = "fast",
    params: Params | None = None,
    seed: int = 0,
    subsamples: int = 10,
    **options: Any,
) -> Clustering:
    """Cluster a dataset, a file, a folder or a list of views. Labels in the data are not used.

    Args:
        n_clusters: a number, or `auto` for the method's own estimate or the best silhouette.
        method: a name, `module:Class` or `file.py:Class`; by default the one that says it is.
        params: the method's parameters.
        subsamples: how many to cluster afresh. With the copies that have shuffled columns, the
            method runs about 2.5 times that often.
        options: go to `load`.
    """
    record = registry.default(Method) if method is None else find_method(method)
    code, params = resolve(record.target), dict(params or {})
    check_params(record.name, code, params, ("n_clusters", "random_state"))
    _check_whole("seed", seed, 0, 2**32 - 1)
    _check_whole("subsamples", subsamples, 2, 10_000)
    data = as_data(source, **options)
    _check_data(record, data.n_samples, len(data.views))
    if n_clusters != AUTO:
        _check_whole("number of clusters", n_clusters, 2, trust.smallest_subsample(data.n_samples))

    def fit(views: Views, count: int | None, seed: int) -> tuple[Any, Array]:
        model = estimator(record, preset=preset, n_clusters=count, random_state=seed, **params)
        labels = np.asarray(model.fit_predict(prepare(record, [view.copy() for view in views])))
        if labels.shape != (len(views[0]),):
            raise InputError(
                f"{record.name} gave {labels.shape} labels for {len(views[0])} samples."
            )
        return model, _by_size(labels)

    rng = np.random.default_rng(seed)
    count, chosen_by = None, f"{record.name} itself"
    try:
        if n_clusters != AUTO:
            count, chosen_by = int(n_clusters), ""
        elif not _counts_clusters(code):
            count = best_count(lambda k: fit(data.views, k, seed)[1], data.views, rng)
            chosen_by = "the best silhouette"
        model, labels = fit(data.views, count, seed)
    except NotApplicable as error:
        raise _inapplicable(record, error) from error
    count = count or int(labels.max()) + 1

    def refit(views: Views, seed: int) -> Array:
        return fit(views, count, seed)[1]

    stability = trust.stability(refit, data.views, labels, subsamples, rng)
    shuffles = max(2, subsamples // 2)
    return Clustering(
        data=data,
        method=record,
        estimator=model,
        n_asked=count,
        chosen_by=chosen_by,
        labels=labels,
        stability=stability.per_sample,
        overall_stability=stability.overall,
        shuffled_stability=trust.shuffled_stabilities(refit, data.views, shuffles, rng),
        gap_correlation=trust.gap_correlations(data.views, labels),
    )


def _check_whole(name: str, value: Any, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(
            f"The {name} must be a whole number from {low} to {high:,}; got {value!r}."
        )


def _check_data(method: Method, n_samples: int, n_views: int) -> None:
    if n_samples < trust.PARTS:
        raise InputError(f"Clustering needs at least {trust.PARTS} samples; there are {n_samples}.")
    if n_views < method.min_views:
        raise _inapplicable(method, f"it needs {method.min_views} views, and there are {n_views}")
    if method.max_views and n_views > method.max_views:
        raise _inapplicable(method, f"it takes {method.max_views} views, and there are {n_views}")


def _inapplicable(method: Method, reason: object) -> InputError:
    return InputError(
        f"{method.name} cannot cluster this data: {reason}. Choose another with --method; "
        "`imcbench list methods` shows them."
    )


def _counts_clusters(code: type) -> bool:
    """A method says that it finds the number itself with a default of `n_clusters=None`."""
    parameter = inspect.signature(code).parameters.get("n_clusters")
    return parameter is not None and parameter.default is None


def _by_size(labels: Array) -> Array:
    """Clusters numbered from 0, by falling size and then by their first sample."""
    _, first, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort([first, -sizes]))[inverse]
