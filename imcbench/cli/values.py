"""Reads the values of `--param`."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from imcbench.errors import InputError, unknown

_WORDS = {"True": True, "False": False, "None": None}


def parse_params(assignments: Iterable[str] | None) -> dict[str, dict[str, Any]]:
    """`NAME.KEY=VALUE` texts as `{NAME: {KEY: VALUE}}`."""
    params: dict[str, dict[str, Any]] = {}
    for assignment in assignments or []:
        target, equals, text = assignment.partition("=")
        name, _, key = target.strip().rpartition(".")
        if not (name and key and equals):
            raise InputError(f"--param must be NAME.KEY=VALUE; got {assignment!r}.")
        params.setdefault(name, {})[key] = parse_value(text)
    return params


def params_of(names: list[str], assignments: list[str] | None) -> dict[str, dict[str, Any]]:
    """The parameters of each of these names, where no other name may have any."""
    params = parse_params(assignments)
    if strays := [name for name in params if name not in names]:
        raise unknown("name in --param:", strays[0], names)
    return {name: params.get(name, {}) for name in names}


def parse_value(text: str) -> Any:
    """JSON or a number; else a list, if there are commas; else the text."""
    text = text.strip()
    for read in json.loads, int, float:
        with suppress(ValueError):
            return read(text)
    if "," in text:
        return [parse_value(item) for item in text.strip("[]()").split(",") if item.strip()]
    return _WORDS.get(text, text)
