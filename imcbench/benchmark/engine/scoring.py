"""Scores results. This is the only place where labels meet a method's output."""

import inspect
import math
import traceback
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from imcbench.benchmark.engine.cases import Case
from imcbench.benchmark.engine.hashes import digest
from imcbench.benchmark.engine.job import Result
from imcbench.benchmark.engine.method_code import code_hash
from imcbench.benchmark.results.schema import (
    COLUMNS,
    MetricColumn,
    Outcome,
    RunRecord,
    parse_hashes,
    parse_metrics,
)
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
from imcbench.plugin import registry
from imcbench.plugin.records import Metric
from imcbench.plugin.targets import resolve

# What a metric may need, from the true classes, the case and the result.
_INPUTS: dict[str, Callable[[Array, Case, Result], Any]] = {
    "true": lambda true, case, result: true,
    "predicted": lambda true, case, result: result.labels,
    "views": lambda true, case, result: case.views(),
    "mask": lambda true, case, result: case.mask().hidden,
    "embedding": lambda true, case, result: result.arrays.get("embedding"),
    "recovered": lambda true, case, result: result.recovered or None,
}


class Scorer:
    """Computes the default metrics and the ones asked for.

    Attributes:
        shown: the names of those that tables show.
        column: what the column `metrics` says of them all.
        outputs: what they need of a method beyond its labels.
    """

    def __init__(self, asked: Sequence[str]) -> None:
        defaults = [name for name, metric in registry.records(Metric).items() if metric.default]
        self.shown = list(asked) or defaults
        self._metrics = {name: registry.find(Metric, name) for name in [*self.shown, *defaults]}
        needs = {need for metric in self._metrics.values() for need in metric.needs}
        if strays := needs - _INPUTS.keys():
            raise unknown("need of a metric:", min(strays), _INPUTS)
        if taken := self._metrics.keys() & COLUMNS.keys():
            raise InputError(
                f"A metric cannot be called {min(taken)!r}, like a column of runs.csv."
            )
        self.outputs = tuple(sorted(needs & {"embedding", "recovered"}))
        self.column = ",".join(
            str(MetricColumn(name, m.higher_is_better, name in self.shown, m.percent, m.ranked))
            for name, m in self._metrics.items()
        )
        self._functions = {name: resolve(m.target) for name, m in self._metrics.items()}
        self._versions = {name: f"{name}@{_version(f)}" for name, f in self._functions.items()}
        self._crashed: set[str] = set()

    def score(self, true: Array, case: Case, result: Result) -> Outcome:
        """A finished outcome with the scores by name, and why any is absent.

        `result.scores` remembers each until the metric's code is edited.
        """
        problems, failed = [], []
        for name, version in self._versions.items():
            if not math.isnan(result.scores.get(version, math.nan)):
                continue
            inputs = {need: _INPUTS[need](true, case, result) for need in self._metrics[name].needs}
            if lacking := [need for need, value in inputs.items() if value is None]:
                problems.append(f"metric {name} needs `{lacking[0]}`, which the method lacks")
                continue
            try:
                score = float(self._functions[name](*deepcopy([*inputs.values()])))
                if fault := self._metrics[name].impossible(score):
                    raise ValueError(f"its score {fault}")
                result.scores[version] = score
            except Exception as error:
                problems.append(f"metric {name} failed: {type(error).__name__}: {error}"[:300])
                failed.append(name)
                if name not in self._crashed:
                    warnings.warn(f"Metric {name} failed.\n{traceback.format_exc()}", stacklevel=1)
                self._crashed.add(name)
        known = {name: result.scores.get(v, math.nan) for name, v in self._versions.items()}
        return Outcome(
            status="ok",
            scores={name: score for name, score in known.items() if not math.isnan(score)},
            message="; ".join(problems),
            failed_metrics=",".join(failed),
            metric_hashes=",".join(v for v in self._versions.values() if v in result.scores),
            clusters_found=None if result.labels is None else int(result.labels.max()) + 1,
        )

    def has_scored(self, record: RunRecord) -> bool:
        """Whether a row has what each metric gives now. Without the store, it cannot be mended."""
        scored = parse_metrics([record.metrics]).keys() - record.failed_metrics.split(",")
        hashes = parse_hashes(record.metric_hashes)
        is_current = all(hashes.get(name, v) == v for name, v in self._versions.items())
        return is_current and scored >= self._metrics.keys()


def _version(function: Callable[..., float]) -> str:
    file = getattr(inspect.getmodule(function), "__file__", None)
    code = code_hash(Path(file).read_bytes()).encode() if file else b""
    return digest([getattr(function, "__qualname__", "").encode(), code])[:8]
