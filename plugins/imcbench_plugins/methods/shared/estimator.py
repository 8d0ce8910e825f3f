"""The base class of the built-in methods, and their parameter checks."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Self

from sklearn.base import BaseEstimator

from imcbench import Array, InputError, NotApplicable, Views, check_views


@dataclass(eq=False, repr=False, kw_only=True)
class Clusterer(BaseEstimator, ABC):
    """A scikit-learn style estimator. Subclasses are dataclasses that declare `n_clusters`."""

    random_state: int | None = None

    def fit(self, views: Views) -> Self:
        """Cluster the samples into `labels_`. Views are samples × features, NaN where missing."""
        self.validate()
        views = check_views(views)
        n_clusters = self.get_params()["n_clusters"]
        if n_clusters is not None and n_clusters > len(views[0]):
            raise NotApplicable(f"{n_clusters} clusters cannot be made of {len(views[0])} samples")
        self.labels_ = self._cluster(views)
        return self

    def fit_predict(self, views: Views) -> Array:
        """Fit, and return one label per sample."""
        return self.fit(views).labels_

    @abstractmethod
    def validate(self) -> None:
        """Raise `InputError` for a bad parameter. The harness calls this before any run starts."""

    @abstractmethod
    def _cluster(self, views: list[Array]) -> Array:
        """Learn from checked views, without changing them, and return the labels."""

    def _require_counts(self, *names: str, least: int = 1) -> None:
        for name in names:
            value = getattr(self, name)
            whole = isinstance(value, Integral) and int(value) >= least
            self._require(name, whole, f"a whole number from {least} up")

    def _require_positive(self, *names: str, or_zero: bool = False) -> None:
        for name in names:
            value = getattr(self, name)
            finite = isinstance(value, Real) and 0 <= float(value) < float("inf")
            self._require(
                name, finite and (or_zero or value), "0 or more" if or_zero else "above 0"
            )

    def _require_choice(self, name: str, choices: Collection[str]) -> None:
        self._require(name, getattr(self, name) in list(choices), f"one of {', '.join(choices)}")

    def _require(self, name: str, holds: bool, allowed: str) -> None:
        if not holds:
            value = getattr(self, name)
            raise InputError(f"{name} of {type(self).__name__} must be {allowed}; got {value!r}.")
