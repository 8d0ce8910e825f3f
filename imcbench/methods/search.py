"""Search spaces: the settings that tuning tries, and what a setting means for a method's class.

A setting is a method's parameters with three additions. `front` is served by the harness. A
parameter of the search space may be a multiple of the number of clusters, such as `"2K"`. And any
parameter may slide with that number, as in `"200..1000 for K in 20..100"`.
"""

import hashlib
import inspect
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from numbers import Integral
from typing import Any

from imcbench.errors import InputError
from imcbench.plugin.records import Method, Params
from imcbench.plugin.targets import accepts, resolve

FRONTS = ("none", "pca")
ASSUMED_CLUSTERS = 10  # stands for K where the number of clusters is withheld
_MULTIPLE = re.compile(r"(\d+\.?\d*)?K")
_NUMBER = r"(\d+(?:\.\d+)?(?:e-?\d+)?)"
_SLIDING = re.compile(rf"{_NUMBER}\.\.{_NUMBER} for K in (\d+)\.\.(\d+)")


def class_arguments(
    method: Method, setting: Params, n_clusters: int | None, cls: Any = None
) -> tuple[dict[str, Any], int]:
    """The setting as the class takes it, and how many components its front keeps: 0 without one."""
    arguments = dict(setting)
    if not (isinstance(n_clusters, Integral) and n_clusters):  # the class refuses a bad one
        n_clusters = ASSUMED_CLUSTERS
    for name, text in setting.items():
        if not isinstance(text, str):
            continue
        if name in (method.search or {}) and (multiple := _MULTIPLE.fullmatch(text)):
            arguments[name] = max(1, round(float(multiple[1] or 1) * n_clusters))
        elif sliding := _SLIDING.fullmatch(text):
            arguments[name] = _slid(sliding, n_clusters, f"{method.name}.{name}")
    if "front" not in arguments or _has_own_front(method, cls):
        return arguments, 0
    if (front := arguments.pop("front")) not in FRONTS:
        raise InputError(f"{method.name}.front must be {' or '.join(FRONTS)}; got {front!r}.")
    return arguments, 0 if front == "none" else 2 * n_clusters + 6


def _slid(sliding: re.Match[str], n_clusters: int, parameter: str) -> float:
    """The first value up to few clusters, the last from many, and a power law between them."""
    first, last, few, many = map(float, sliding.groups())
    if not (first and last and 0 < few < many):
        raise InputError(
            f"{parameter} needs numbers above 0, and the smaller K first; got {sliding[0]!r}."
        )
    share = math.log(min(max(n_clusters, few), many) / few, many / few)
    value = first * (last / first) ** share
    is_whole = sliding[1].isdigit() and sliding[2].isdigit()
    return round(value) if is_whole else float(f"{value:.6g}")  # the same on every machine


def _has_own_front(method: Method, cls: Any) -> bool:
    """A shipped front that was not searched is the harness's. That saves importing the class."""
    if method.tuning and "front" in {*method.presets.get("tuned", ())} - {*(method.search or ())}:
        return False
    return accepts(cls or resolve(method.target), "front")


def checked_space(method: Method) -> dict[str, list[Any]]:
    """The method's search space as lists, if it has the form of one."""
    space = method.search
    if not isinstance(space, Mapping):
        raise InputError(f"Write the search space of {method.name} as {{parameter: [values]}}.")
    for name, values in space.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise InputError(
                f"In the search space of {method.name}, give {name} a list of values; "
                f"got {values!r}."
            )
    return {name: list({repr(v): v for v in values}.values()) for name, values in space.items()}


def space_hash(method: Method) -> str:
    """The same for the same values to try, in any order of the parameters."""
    space = {} if method.search is None else checked_space(method)
    return hashlib.sha256(json.dumps(space, sort_keys=True, default=str).encode()).hexdigest()[:16]


def trial_settings(method: Method, base: Params, n_trials: int) -> list[dict[str, Any]]:
    """Distinct settings on top of `base`, with each front in turn. A small space gives fewer.

    The first two are the method's default, without and with the front. The others are drawn by
    hashes of the parameters' names, so they are the same on every machine and in every version.
    """
    cls, space = resolve(method.target), checked_space(method)
    fronts: list[Params] = [{"front": front} for front in FRONTS]
    if accepts(cls, "front"):
        fronts = [{}]
    else:
        space.pop("front", None)
    parameters = inspect.signature(cls).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()} | dict(base)
    default = {name: defaults.get(name) for name in space}
    drawn = [_draws(space, default, str(front)) for front in fronts]
    settings = []
    for turn in zip(*drawn, strict=True):
        settings += [{**front, **setting} for front, setting in zip(fronts, turn, strict=True)]
        if len(settings) >= n_trials:
            break
    return settings[:n_trials]


def _draws(space: dict[str, list[Any]], default: Params, stream: str) -> Iterator[Params]:
    """No change, and then every other point of the space once, in a fixed random order."""
    yield {}
    seen: list[Params] = []
    for draw in count():
        if len(seen) == math.prod(map(len, space.values())):
            return
        places = {name: _hashed(stream, draw, name) % len(space[name]) for name in space}
        if places not in seen:
            seen.append(places)
            if (setting := {name: space[name][at] for name, at in places.items()}) != default:
                yield setting


def _hashed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8])
