"""Scores predictions. This is the only place where labels meet a method's output."""

import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from imcbench import registry
from imcbench.data.views import Array
from imcbench.engine.hashes import digest
from imcbench.records import Metric
from imcbench.targets import resolve


class Scorer:
    """Computes the default metrics and the ones asked for. Tables show those in `shown`."""

    def __init__(self, asked: Sequence[str]) -> None:
        defaults = [metric for metric in registry.records(Metric).values() if metric.default]
        self.shown = [registry.find(Metric, name) for name in asked] or defaults
        self.metrics = list(dict.fromkeys([*self.shown, *defaults]))
        self._functions: dict[str, Callable[[Array, Array], float]] = {
            metric.name: resolve(metric.target) for metric in self.metrics
        }
        self._labels = {name: f"{name}@{_version(f)}" for name, f in self._functions.items()}

    def score(
        self, true: Array, predicted: Array, known: dict[str, float] | None = None
    ) -> dict[str, float]:
        """The scores by name. `known` remembers them until the metric's file is edited."""
        known = {} if known is None else known
        for name, label in self._labels.items():
            if label not in known:
                known[label] = self._apply(name, true, predicted)
        return {name: known[label] for name, label in self._labels.items()}

    def _apply(self, name: str, true: Array, predicted: Array) -> float:
        try:
            return float(self._functions[name](true.copy(), predicted.copy()))
        except Exception as error:
            warnings.warn(f"Metric {name!r} failed, so it is left empty: {error!r}", stacklevel=1)
            return math.nan


def _version(function: Callable[..., float]) -> str:
    file = getattr(inspect.getmodule(function), "__file__", None)
    code = Path(file).read_bytes() if file else b""
    return digest([getattr(function, "__qualname__", "").encode(), code])[:8]
