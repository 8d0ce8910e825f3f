"""Reads the TOML files of suites, programs and tunings, and checks the types of their values."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from imcbench.errors import InputError, unknown

_WORDS = {
    "bool_type": "true or false, without quotes",
    "dict_type": "a table, as in NAME.KEY = VALUE",
    "float_type": "a number, without quotes",
    "int_type": "a whole number, without quotes",
    "string_type": "text in quotes",
    **dict.fromkeys(["list_type", "sequence_str", "is_instance_of"], "a list in brackets"),
}


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the {what} {path}: {error}") from error


def check_types(table: Mapping[str, Any], types: Mapping[str, Any], where: object) -> None:
    """Refuse, by name, a key that `types` lacks and a value of another type."""
    from pydantic import ValidationError  # slow to import, and most runs read no TOML

    for key, value in table.items():
        if key not in types:
            raise unknown(f"key in {where}:", key, types)
        try:
            _adapter(types[key]).validate_python(value, strict=True)
        except ValidationError as error:
            # Of a union's types, the one that matched furthest says the most.
            fault = max(error.errors(), key=lambda fault: len(fault["loc"]))
            wanted = _WORDS.get(fault["type"]) or fault["msg"].removeprefix("Input should be ")
            name = key if fault["input"] is value else f"each item of {key}"
            raise InputError(
                f"In {where}, {name} must be {wanted}; got {fault['input']!r}."
            ) from None


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
