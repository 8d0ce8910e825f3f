"""`imcbench.estimator`: any method as a scikit-learn estimator."""

import warnings
from contextlib import AbstractContextManager
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin

from imcbench.data.views import Views, check_views
from imcbench.errors import Notice
from imcbench.methods.finding import find_method, preset_params
from imcbench.methods.prepared_method import PreparedMethod
from imcbench.methods.search import class_arguments
from imcbench.methods.tuned_front import has_front_by_default, why_no_front
from imcbench.plugin import registry
from imcbench.plugin.records import Method
from imcbench.plugin.targets import check_params, resolve


class Estimator(PreparedMethod, ClusterMixin, BaseEstimator):
    """`PreparedMethod`, with the base classes that scikit-learn's tools look for."""

    _may_drop_front = False

    def fit(
        self, views: Views, y: None = None, *, meter: AbstractContextManager[Any] | None = None
    ) -> Self:
        """Cluster the samples into `labels_`. `y` is ignored, and `meter` times the method."""
        if self._may_drop_front:
            # The registered record has the limits, which the estimator's own copy lacks.
            record = registry.records(Method).get(self._method.name, self._method)
            if reason := why_no_front(record, check_views(views)):
                warnings.warn(f'{reason} preset="tuned" keeps it.', Notice, stacklevel=2)
            super().set_params(front="none" if reason else "pca")
        return super().fit(views, meter=meter)

    def set_params(self, **params: Any) -> Self:
        """Change parameters for the next fit."""
        self.__dict__.update(_may_drop_front=self._may_drop_front and "front" not in params)
        return super().set_params(**params)

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()
        copy.__dict__.update(_may_drop_front=self._may_drop_front)
        return copy

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self)}


def estimator(method: str, /, *, preset: str | None = None, **params: Any) -> Estimator:
    """A method as a scikit-learn estimator, which prepares the views as a benchmark does.

    `fit` learns the preparation: the PCA step if the setting has `front="pca"`, then scaling, then
    filling, as far as the method's record asks. Where the method has `predict`, `transform` or
    `recover`, they repeat it on new samples. The method's attributes, such as `embedding_`, pass
    through, and `unwrapped` is the method itself. The estimator can be cloned and pickled.

    Args:
        method: a name, `module:Class`, `file.py:Class` or `program.toml`.
        preset: `tuned`, `fast` or `paper`. The default is `tuned`, but without its PCA step where
            that would harm the method: on under 500 samples, or by filling gaps that it takes.
        params: `n_clusters`, `random_state`, and others that add to the preset's or override them.

    Example:
        >>> model = estimator("mean-kmeans", preset="fast", n_clusters=2, random_state=0)
        >>> first, second, third = model.fit_predict([[[0.0], [0.1], [9.0]]])
        >>> bool(first == second != third)
        True
    """
    record = find_method(method)
    cls = resolve(record.target)
    check_params(record.name, cls, class_arguments(record, params, None, cls)[0])
    model = Estimator(record, cls, {**preset_params(record, preset or "tuned"), **params})
    model.__dict__.update(_may_drop_front=has_front_by_default(record, preset, params))
    return model
