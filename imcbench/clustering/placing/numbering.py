"""Makes a fitted estimator number its clusters as the result does."""

from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from imcbench.clustering.placing.new_samples import Reader
from imcbench.data.views import Array


def renumbered(estimator: Any, own: Array, labels: Array, reader: Reader) -> Any:
    """A copy whose `predict` and `labels_` use the numbers of `labels` in place of its `own`.

    The original is kept as it is, since its `predict` may rely on its `labels_`.
    """
    if not (hasattr(estimator, "predict") and hasattr(estimator, "__dict__")):
        return estimator
    numbers = pd.crosstab(own, labels).idxmax(axis=1)
    shown = copy(estimator)
    vars(shown)["labels_"] = numbers[own].to_numpy()
    vars(shown)["predict"] = partial(_predict, shown, shown.labels_, estimator, numbers, reader)
    return shown


def _predict(
    shown: Any, labels: Array, original: Any, numbers: pd.Series, reader: Reader, views: Any
) -> Array:
    if shown.labels_ is not labels:  # it was fitted again
        return type(shown).predict(shown, views)
    if isinstance(views, dict) or any(isinstance(view, pd.DataFrame) for view in views):
        views = reader.read(views).views
    # -1 is for a cluster that had no samples.
    return numbers.reindex(np.ravel(original.predict(views)), fill_value=-1).to_numpy()
