"""Finds a method or a variant of it, and checks its parameters and its data against its record."""

import inspect
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from imcbench.errors import InputError, unknown
from imcbench.files import exists
from imcbench.methods.search import class_arguments
from imcbench.methods.tunings import with_tuning
from imcbench.plugin import registry
from imcbench.plugin.programs import is_program, read_program
from imcbench.plugin.records import Method, Params
from imcbench.plugin.targets import accepts, check_params, resolve, split

PRESETS = ("fast", "tuned", "paper")


def split_variant(name: str) -> tuple[str, str]:
    """A name or target, and what marks it as a variant: `completer` and `@small`."""
    labels = re.search(r"(@[\w.+-]+)*$", name)
    if "@" not in name or name in registry.records(Method) or labels is None:
        return name, ""
    return name[: labels.start()], labels[0]


def find_method(method: str) -> Method:
    """The record of a name, `module:Class`, `file.py:Class` or `program.toml`.

    A variant is its renamed copy.
    """
    base, label = split_variant(method)
    if is_program(base):
        program = vars(read_program(Path(base)))
        shared = {f.name: program[f.name] for f in fields(Method) if f.name in program}
        name = program["name"]
        return Method(**{**shared, "name": name + label, "target": f"{base}:{name}"})
    if ":" not in base or base in registry.records(Method):
        record = registry.find(Method, base)
        return replace(record, name=record.name + label)
    where, name = split(base)
    if where.endswith(".py") and not exists(where):
        raise InputError(f"There is no file {where!r}.")
    cls = import_method(base)
    if not hasattr(cls, "fit_predict"):
        raise InputError(f"{base} must be a class with a method fit_predict(views).")
    accelerated = accepts(cls, "device") and accepts(cls, "precision")
    search = getattr(cls, "search", None)
    search = None if callable(search) else search  # a class may have a method of that name
    tuned_on = getattr(cls, "tuned_on", ())
    if not (isinstance(tuned_on, list | tuple | set) and all(isinstance(n, str) for n in tuned_on)):
        raise InputError(f'{name}.tuned_on must list datasets, as in ["wine"]; got {tuned_on!r}.')
    record = Method(name=name + label, target=base, accelerated=accelerated, search=search)
    return replace(record, tuned_on=tuple(tuned_on))


def find_methods(specs: Sequence[str]) -> dict[str, Method]:
    """Records by what the user wrote. Classes that share a name go by their whole target."""
    registered = list(registry.records(Method))
    expanded = [name for spec in specs for name in (registered if spec == "all" else [spec])]
    methods = {spec: find_method(spec) for spec in expanded}
    bases = {split_variant(spec)[0]: split_variant(m.name)[0] for spec, m in methods.items()}
    taken = Counter([*registered, *(name for spec, name in bases.items() if spec != name)])
    return {
        spec: method if taken[split_variant(method.name)[0]] == 1 else replace(method, name=spec)
        for spec, method in methods.items()
    }


def preset_params(method: Method, preset: str) -> Params:
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    if preset != "tuned":
        return method.presets.get(preset, {})
    method = with_tuning(method, {})
    return {**method.presets.get("fast", {}), **method.presets.get("tuned", {})}


def counts_clusters(cls: Any) -> bool:
    """A method says that it finds the number itself with a default of `n_clusters=None`."""
    parameter = inspect.signature(cls).parameters.get("n_clusters")
    return parameter is not None and parameter.default is None


def check_method_params(method: Method, preset: str, given: Params) -> None:
    """Refuse parameters that the class lacks, or for which its `validate()` raises ValueError."""
    try:
        cls = import_method(method.target)
    except InputError:
        if given:
            raise
        return  # its own runs will report this, and other methods go on
    withholds_count = given.get("n_clusters", 0) is None and counts_clusters(cls)
    reserved = ["random_state", "callback", *["n_clusters"] * (not withholds_count)]
    check_params(method.name, cls, class_arguments(method, given, 2)[0], reserved)
    setting = class_arguments(method, {**preset_params(method, preset), **given}, 2)[0]
    if preset == "tuned":  # the class may have changed since
        check_params(f"{method.name}, as tuned", cls, setting)
    params = {"n_clusters": 2, "random_state": 0, **setting}
    try:
        if hasattr(cls, "validate"):
            cls(**params).validate()
    except ValueError as error:
        raise InputError(f"{method.name}: {error}") from error
    except Exception as error:
        warnings.warn(f"{method.name}: validate() crashed with {error!r}", stacklevel=1)


def skip_reason(
    method: Method, n_samples: int, dims: Sequence[int], gaps: str, memory: float
) -> str:
    """Why the method's record rules out data of this shape, or nothing if it does not."""
    if reason := wrong_view_count(method, len(dims)):
        return reason
    if method.memory and (need := method.memory(n_samples, dims)) > memory:
        return f"needs about {need / 2**30:.2f} GiB of memory; the limit is {memory / 2**30:.2f}"
    return method.hopeless(n_samples, dims, gaps != "none") if method.hopeless else ""


def wrong_view_count(method: Method, n_views: int) -> str:
    if n_views < method.min_views:
        return f"needs at least {method.min_views} views; the data has {n_views}"
    if method.max_views is not None and n_views > method.max_views:
        return f"takes at most {method.max_views} views; the data has {n_views}"
    return ""


def import_method(target: str) -> Any:
    """The class. An error while its module is imported is reported as bad input."""
    try:
        return resolve(target)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {target}: {type(error).__name__}: {error}") from error
