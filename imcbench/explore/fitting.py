"""One method with its parameters, fitted again and again in this process."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
import psutil

from imcbench import registry
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, NotApplicable
from imcbench.methods import (
    check_method_params,
    find_method,
    gaps_in,
    prepare,
    preset_params,
    why_not,
)
from imcbench.records import Method, Params
from imcbench.targets import resolve


def choose_method(name: str | None) -> Method:
    return registry.default(Method) if name is None else find_method(name)


class Fitter:
    """Checks the parameters once, and makes a fresh estimator for each fit."""

    def __init__(self, method: Method, preset: str, params: Params) -> None:
        self.method = method
        self.params = {**preset_params(method, preset), **params}
        check_method_params(method, preset, params)
        self.code = resolve(method.target)

    @property
    def counts_clusters(self) -> bool:
        """A method says that it finds the number itself with a default of `n_clusters=None`."""
        parameter = inspect.signature(self.code).parameters.get("n_clusters")
        return parameter is not None and parameter.default is None

    def check(self, data: MultiViewData) -> None:
        memory = psutil.virtual_memory().total
        gaps = gaps_in(data.views)
        if reason := why_not(self.method, data.n_samples, data.view_dims, gaps, memory):
            raise NotApplicable(reason)

    def fit(self, views: Views, n_clusters: int | None, seed: int) -> tuple[Any, Array]:
        """The fitted estimator, and its clusters numbered from 0 by falling size."""
        model = self.code(n_clusters=n_clusters, random_state=seed, **self.params)
        labels = np.ravel(model.fit_predict(prepare(self.method, [v.copy() for v in views])))
        if (count := pd.notna(labels).sum()) != len(views[0]) or len(labels) != count:
            raise InputError(f"{self.method.name} gave {count} labels for {len(views[0])} samples.")
        return model, _by_size(labels)


def _by_size(labels: Array) -> Array:
    """Clusters of one size go by their first sample."""
    _, first, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort([first, -sizes]))[inverse]
