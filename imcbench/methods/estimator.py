"""`imcbench.estimator`: any method as a scikit-learn estimator."""

from typing import Any

from sklearn.base import BaseEstimator, ClusterMixin

from imcbench.methods.finding import find_method, preset_params
from imcbench.methods.prepared_method import PreparedMethod
from imcbench.methods.search import class_arguments
from imcbench.plugin.targets import check_params, resolve


class Estimator(PreparedMethod, ClusterMixin, BaseEstimator):
    """`PreparedMethod`, with the base classes that scikit-learn's tools look for."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self)}


def estimator(method: str, /, *, preset: str = "tuned", **params: Any) -> Estimator:
    """A method as a scikit-learn estimator, which prepares the views as a benchmark does.

    `fit` learns the preparation: the PCA step if the setting has `front="pca"`, then scaling, then
    filling, as far as the method's record asks. Where the method has `predict`, `transform` or
    `recover`, they repeat it on new samples. The method's attributes, such as `embedding_`, pass
    through, and `unwrapped` is the method itself. The estimator can be cloned and pickled.

    Args:
        method: a name, `module:Class`, `file.py:Class` or `program.toml`.
        preset: `tuned`, `fast` or `paper`. A method that ships no tuning is under `tuned` as under
            `fast`.
        params: `n_clusters`, `random_state`, and others that add to the preset's or override them.

    Example:
        >>> model = estimator("mean-kmeans", n_clusters=2, random_state=0)
        >>> first, second, third = model.fit_predict([[[0.0], [0.1], [9.0]]])
        >>> bool(first == second != third)
        True
    """
    record = find_method(method)
    cls = resolve(record.target)
    check_params(record.name, cls, class_arguments(record, params, None, cls)[0])
    return Estimator(record, cls, {**preset_params(record, preset), **params})
