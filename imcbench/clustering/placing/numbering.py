"""A fitted estimator that numbers its clusters as the result does."""

from typing import Any

import numpy as np
import pandas as pd

from imcbench.clustering.placing.new_samples import Reader
from imcbench.data.views import Array
from imcbench.methods.estimator import Estimator


class RenumberedEstimator(Estimator):
    """After `renumber`, and until the next fit, it also takes new samples as frames or a dict."""

    def renumber(self, labels: Array, reader: Reader) -> None:
        """Make `labels_` and `predict` use the numbers of `labels`."""
        numbers = pd.crosstab(self.labels_, labels).idxmax(axis=1)
        renumbered = numbers.reindex(self.labels_).to_numpy()
        self.__dict__.update(labels_=renumbered, _result=(numbers, reader))

    def fit(self, *args: Any, **kwargs: Any) -> Any:
        self.__dict__.pop("_result", None)
        return super().fit(*args, **kwargs)

    def _call(self, name: str, /, views: Any, *args: Any, **kwargs: Any) -> Any:
        numbers, reader = self.__dict__.get("_result", (None, None))
        if reader and (isinstance(views, dict) or any(isinstance(v, pd.DataFrame) for v in views)):
            views = reader.read(views).views
        answer = super()._call(name, views, *args, **kwargs)
        if numbers is None or name != "predict":
            return answer
        return numbers.reindex(np.ravel(answer), fill_value=-1).to_numpy()  # -1 had no samples
