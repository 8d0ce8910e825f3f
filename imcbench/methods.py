"""Finds a method, and gives it the parameters and the input that its record asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from imcbench import registry
from imcbench.data.prepare import fill, scale
from imcbench.data.views import Array, Views, presence
from imcbench.errors import InputError, unknown
from imcbench.records import Method, Params
from imcbench.targets import accepts, check_params, resolve, split

PRESETS = ("fast", "paper")


def estimator(method: str, /, *, preset: str = "fast", **params: Any) -> Any:
    """A method's estimator with a preset's parameters, which `params` add to or override."""
    record = find_method(method)
    cls = resolve(record.target)
    check_params(record.name, cls, params)
    return cls(**{**preset_params(record, preset), **params})


def find_method(method: str) -> Method:
    """The record of that name, or one made for `module:Class` or `file.py:Class`."""
    if ":" not in method or method in registry.records(Method):
        return registry.find(Method, method)
    where, name = split(method)
    if where.endswith(".py") and not Path(where).is_file():
        raise InputError(f"There is no file {where!r}.")
    cls = import_method(method)
    if not hasattr(cls, "fit_predict"):
        raise InputError(f"{method} must be a class with a method fit_predict(views).")
    accelerated = accepts(cls, "device") and accepts(cls, "precision")
    return Method(name=name, target=method, accelerated=accelerated)


def preset_params(method: Method, preset: str) -> Params:
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    return method.presets.get(preset, {})


def check_method_params(method: Method, preset: str, given: Params) -> None:
    """Refuse parameters that the class lacks, or that its `validate()` refuses."""
    cls = import_method(method.target)
    check_params(method.name, cls, given, reserved=("n_clusters", "random_state", "callback"))
    try:
        cls(n_clusters=2, random_state=0, **{**preset_params(method, preset), **given}).validate()
    except InputError as error:
        raise InputError(f"{method.name}: {error}") from error
    except Exception:
        pass  # the class has no such check, or has a fault that its runs will report


def why_not(method: Method, n_samples: int, dims: Sequence[int], gaps: str, memory: float) -> str:
    """Why the method's record rules out data of this shape, or nothing if it does not."""
    if len(dims) < method.min_views:
        return f"needs at least {method.min_views} views; the data has {len(dims)}"
    if method.max_views is not None and len(dims) > method.max_views:
        return f"takes at most {method.max_views} views; the data has {len(dims)}"
    if method.memory and (need := method.memory(n_samples, dims)) > memory:
        return f"needs about {need / 2**30:.2f} GiB of memory; the limit is {memory / 2**30:.2f}"
    return method.hopeless(n_samples, dims, gaps != "none") if method.hopeless else ""


def prepare(method: Method, views: Views) -> list[Array]:
    """The views scaled and filled, as far as the record asks."""
    views = scale(views) if method.scaled else list(views)
    if method.gaps == "entries":
        return views
    return fill(views, keep_missing_views=method.gaps == "views")


def gaps_in(views: Views) -> str:
    """The finest kind of gap that the views have, in the words of `Method.gaps`."""
    gaps = np.column_stack([np.isnan(view).any(axis=1) for view in views])
    return "entries" if (gaps & presence(views)).any() else "views" if gaps.any() else "none"


def needs_filling(method: Method, gaps: str) -> bool:
    return gaps != "none" and method.gaps not in (gaps, "entries")


def import_method(target: str) -> Any:
    """The class. A fault in its module is the user's input."""
    try:
        return resolve(target)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {target}: {type(error).__name__}: {error}") from error
