"""One method with its parameters, fitted again and again in this process."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import psutil

from imcbench.clustering.placing.numbering import RenumberedEstimator
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, Views
from imcbench.errors import InputError, NotApplicable
from imcbench.files import exists
from imcbench.methods.finding import (
    check_method_params,
    find_methods,
    import_method,
    preset_params,
    skip_reason,
)
from imcbench.methods.fitting import BadLabels, gaps_in
from imcbench.methods.search import class_arguments
from imcbench.methods.tuned_front import has_front_by_default, why_no_front
from imcbench.plugin import registry
from imcbench.plugin.records import Method, Params


def choose_methods(names: str | Sequence[str] | None) -> list[Method]:
    """The records of a list of names, or of names with commas between them."""
    if not names:
        return [registry.default(Method)]
    if isinstance(names, str):
        file, _, rest = names.rpartition(":")  # a file's path may have commas of its own
        names = [names] if exists(file) and "," not in rest else names.split(",")
    return list(find_methods([name.strip() for name in names]).values())


class Fitter:
    """Checks the parameters once, and makes a fresh estimator for each fit."""

    def __init__(self, method: Method, preset: str | None, params: Params) -> None:
        self.method = method
        self.params = {**preset_params(method, preset or "tuned"), **params}
        check_method_params(method, preset or "tuned", params)
        self.cls = import_method(method.target)
        self._may_drop_front = has_front_by_default(method, preset, params)

    def adapt(self, data: MultiViewData) -> list[str]:
        """Leave out a tuned PCA step on data unlike that of the tuning, and say so in sentences."""
        if not (self._may_drop_front and (reason := why_no_front(self.method, data.views))):
            return []
        self.params["front"] = "none"
        return [reason, "--preset tuned keeps that step."]

    def check(self, data: MultiViewData) -> None:
        memory = psutil.virtual_memory().total
        components = class_arguments(self.method, self.params, None, self.cls)[1]
        dims = [min(dim, components or dim) for dim in data.view_dims]
        if reason := skip_reason(self.method, data.n_samples, dims, gaps_in(data.views), memory):
            raise self.refusal(reason)

    def refusal(self, reason: str | NotApplicable) -> InputError:
        return InputError(
            f"{self.method.name} cannot cluster this data: {reason}. Choose another with "
            "--method; `imcbench list methods` shows them."
        )

    def fit(self, views: Views, n_clusters: int | None, seed: int) -> tuple[Any, Array]:
        """The fitted estimator, and its labels."""
        setting = {**self.params, "n_clusters": n_clusters, "random_state": seed}
        model = RenumberedEstimator(self.method, self.cls, setting)
        try:
            return model, model.fit_predict([view.copy() for view in views])
        except BadLabels as error:
            raise InputError(f"{self.method.name}: {error}.") from error


def by_size(labels: Array) -> Array:
    """Labels from 0, by falling size. Clusters of one size go by their first sample."""
    _, first, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort([first, -sizes]))[inverse]
