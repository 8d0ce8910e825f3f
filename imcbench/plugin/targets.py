"""Turns a record's `target` into code, and checks parameters against that code."""

import importlib
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from imcbench.errors import InputError, unknown
from imcbench.plugin.programs import estimator_class, is_program
from imcbench.plugin.records import Params
from imcbench.plugin.user_files import import_file


def split(target: str) -> tuple[str, str]:
    """The module or file, and the attribute, of `module:name` or `file.py:name`."""
    where, _, attribute = target.rpartition(":")
    return where, attribute


def is_file(target: str) -> bool:
    """Whether the target is a user's own file, and no installed module."""
    where = split(target)[0]
    return where.endswith(".py") or is_program(where)


def resolve(target: str) -> Any:
    """Import what a target names."""
    where, attribute = split(target)
    if is_program(where):
        return estimator_class(Path(where))
    module = import_file(Path(where)) if where.endswith(".py") else importlib.import_module(where)
    if not hasattr(module, attribute):
        defined = [name for name, value in vars(module).items() if callable(value)]
        raise unknown(f"name in {where}:", attribute, defined)
    return getattr(module, attribute)


def accepts(code: Callable[..., Any], name: str) -> bool:
    """Whether the function or class has a parameter of that name."""
    return name in inspect.signature(code).parameters


def check_params(
    owner: str,
    code: Callable[..., Any],
    params: Params,
    reserved: Collection[str] = (),
    extra: Collection[str] = (),
) -> None:
    """Refuse parameters that `code` lacks, and values of another kind than its defaults.

    The harness sets the `reserved` ones itself, and serves the `extra` ones on the code's behalf.
    """
    parameters = inspect.signature(code).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for key, value in params.items():
        if key in reserved:
            raise InputError(f"{owner}.{key} is set by the harness and cannot be given.")
        if key in parameters:
            _check_kind(f"{owner}.{key}", value, parameters[key].default)
        elif not takes_any and key not in extra:
            raise unknown(f"parameter of {owner}:", key, {*parameters, *extra} - {*reserved})


def _check_kind(name: str, value: Any, default: Any) -> None:
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{name} must be true or false; got {value!r}.")
    elif isinstance(default, int | float) and not isinstance(value, int | float | None):
        raise InputError(f"{name} must be a number; got {value!r}.")
