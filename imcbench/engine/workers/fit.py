"""One fit of one method, timed and checked."""

import platform
import random
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from imcbench.data.views import Array
from imcbench.engine.job import Job, Result
from imcbench.errors import NotApplicable
from imcbench.targets import accepts


class BadLabels(ValueError):
    """A method returned something other than one label per sample."""


def fit(cls: Any, job: Job, views: list[Array]) -> Result:
    n_samples, params = len(views[0]), dict(job.params)
    snapshots = _Snapshots(job.keep)
    if {"snapshots", "embeddings"} & {*job.keep}:
        if not accepts(cls, "callback"):
            raise NotApplicable("takes no callback, so its training cannot be followed")
        params["callback"] = snapshots
    if "recovered" in job.keep and not hasattr(cls, "recover"):
        raise NotApplicable("has no recover(views)")
    _seed_globals(params["random_state"])
    estimator = cls(**params)
    started, cpu_started = time.perf_counter(), time.process_time()
    predicted = estimator.fit_predict(views)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    labels, arrays = check_labels(predicted, n_samples), snapshots.arrays
    if "recovered" in job.keep:
        arrays |= {f"recovered{v}": np.float32(x) for v, x in enumerate(estimator.recover(views))}
    for name, array in arrays.items():
        if array.shape[:1] != (n_samples,):
            raise ValueError(f"{name} needs a row for each of {n_samples} samples: {array.shape}")
    return Result(
        "ok",
        labels=labels,
        seconds=seconds,
        cpu_seconds=cpu_seconds,
        device=str(getattr(estimator, "device_", "cpu")),
        versions=_versions(),
        diagnostics=_numbers(getattr(estimator, "diagnostics_", {})),
        losses=snapshots.losses,
        arrays=arrays,
    )


class _Snapshots:
    """The callback that keeps what a method shows of its training."""

    def __init__(self, keep: tuple[str, ...]) -> None:
        self.keep = keep
        self.losses: list[dict[str, float]] = []
        self.arrays: dict[str, Any] = {}

    def __call__(self, step: int, losses: Any, embedding: Any, labels: Any) -> None:
        if labels is not None:
            self.arrays[f"labels{len(self.losses)}"] = check_labels(labels, len(labels))
        if embedding is not None and "embeddings" in self.keep:
            self.arrays[f"embedding{len(self.losses)}"] = np.array(embedding, np.float32)
        self.losses.append({**_numbers(losses), "step": int(step)})


def check_labels(predicted: Any, n_samples: int) -> Array:
    """The labels as integers from 0."""
    labels = np.asarray(predicted)
    if labels.shape not in [(n_samples,), (n_samples, 1)]:
        got = "None" if predicted is None else f"shape {labels.shape}"
        raise BadLabels(f"expected one label for each of {n_samples} samples; got {got}")
    if labels.dtype == object:
        labels = np.array([np.nan if label is None else label for label in labels.ravel()])
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise BadLabels(f"{(~np.isfinite(labels)).sum()} labels are NaN or infinite")
    if labels.dtype.kind == "f" and (labels % 1).any():
        raise BadLabels("labels must be whole numbers or words; got fractions")
    return np.unique(labels.ravel(), return_inverse=True)[1]


def _numbers(named: Any) -> dict[str, float]:
    """The single numbers among a method's notes. No other note may cost the run."""
    numbers = {}
    for name, value in named.items() if isinstance(named, dict) else []:
        with suppress(TypeError, ValueError):
            if np.ndim(value) == 0 and not isinstance(value, str):
                numbers[str(name)] = float(value)
    return numbers


def _seed_globals(seed: int) -> None:
    """So that code which ignores `random_state` does not depend on the worker's earlier runs."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@cache
def _versions() -> dict[str, str]:
    libraries = ["imcbench", "numpy", "scipy", "scikit-learn", "torch"]
    return {"python": platform.python_version(), **{name: version(name) for name in libraries}}
