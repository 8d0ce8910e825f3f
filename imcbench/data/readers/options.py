"""The readers' options. Each settles something that a file can leave open."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from imcbench.errors import InputError, unknown

# The value of `labels`, `id_column`, `indicator` or `header_row` that says there is none.
NONE = "none"

_SPELLINGS = {
    "samples_in": {"rows": "rows", "columns": "columns"},
    "decimal": {"point": ".", "comma": ",", ".": ".", ",": ","},
}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `read`; docs/file-formats.md explains each. Empty means infer."""

    views: Sequence[str] = ()
    na_values: Sequence[str] = ()
    categorical: Sequence[str] = ()
    drop: Sequence[str] = ()
    columns: Sequence[str] = ()
    variables: Sequence[str] = ()
    labels: str = ""
    id_column: str = ""
    indicator: str = ""
    samples_in: str = ""
    header_row: str = ""
    separator: str = ""
    decimal: str = ""
    encoding: str = ""
    zero_rows_missing: bool = False

    @classmethod
    def given(cls, **options: Any) -> Self:
        """Options from Python values, flags or `--param`, where a list may be one text."""
        defaults = {field.name: field.default for field in fields(cls)}
        clean: dict[str, Any] = {}
        for name, value in options.items():
            if name not in defaults:
                raise unknown("reading option", name, defaults)
            if isinstance(defaults[name], tuple):
                clean[name] = _texts(value)
            elif isinstance(defaults[name], str):
                # `--param` turns the word none into None.
                clean[name] = _spelt(name, NONE if value is None else str(value))
            elif isinstance(value, bool):
                clean[name] = value
            else:
                raise InputError(f"{name} must be true or false; got {value!r}.")
        return cls(**clean)

    def refuse(self, *names: str, because: str) -> None:
        """Stop if one of these options was given, rather than ignore it."""
        for name in names:
            if getattr(self, name):
                raise InputError(f"{_flag(name)} does not apply: {because}.")


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{view}={column}" for view, chosen in value.items() for column in _texts(chosen)]
    if isinstance(value, list | tuple):
        return [str(item).strip() for item in value]
    return [] if value is None else _texts(str(value).split(","))


def _spelt(name: str, text: str) -> str:
    if name in _SPELLINGS:
        if text not in _SPELLINGS[name]:
            raise unknown(f"value of {_flag(name)}:", text, _SPELLINGS[name])
        return _SPELLINGS[name][text]
    if name == "separator" and len(text := _SEPARATORS.get(text, text)) != 1:
        raise InputError(f"--separator must be one character, tab or space; got {text!r}.")
    if name == "header_row" and text != NONE and not (text.isdecimal() and int(text)):
        raise InputError(f"--header-row must be a row number from 1 up, or none; got {text!r}.")
    if name == "encoding":
        try:
            "".encode(codecs.lookup(text).name)
        except LookupError:
            raise InputError(f"Unknown --encoding {text!r}. Try cp1252 or utf-16.") from None
    return text


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
