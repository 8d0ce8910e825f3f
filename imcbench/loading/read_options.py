"""The options of the file readers, from which the command line makes its flags.

They stand outside `readers`, so that `--help` does not wait for pandas and scipy.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from imcbench.errors import InputError, unknown

# The value of `labels`, `id_column`, `indicator` or `header_row` that says there is none.
NONE = "none"
TABLES, ARRAYS, ANNOTATED = "tables", ".mat and .npz files", "AnnData and MuData"

_EMPTY = "", [""]
_DIRECTIONS = {"rows": "rows", "columns": "columns"}
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _option(metavar: str, text: str, default: Any = "", **more: Any) -> Any:
    """`more` may give the `formats` that take the option, and its `choices` by spelling."""
    return field(default=default, metadata={"metavar": metavar, "help": text, **more})


_for_tables = partial(_option, formats=[TABLES])
_for_arrays = partial(_option, formats=[ARRAYS])


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keyword arguments of `read`. What is left empty is inferred from the file."""

    views: Sequence[str] = _option("A,B", "use only these views", ())
    layout: Sequence[str] = _for_tables("[VIEW=]NAME", "a known layout, or none", ())
    na_values: Sequence[str] = _option("CODE,…", "more codes for a missing value, such as 88", ())
    keep: Sequence[str] = _option("NAME,…", "take as data a column, row or code, such as -999", ())
    categorical: Sequence[str] = _for_tables("COLUMN,…", "columns of categories, such as 'q*'", ())
    drop: Sequence[str] = _for_tables("COLUMN,…", "columns to leave out, such as remarks", ())
    columns: Sequence[str] = _for_tables("VIEW=COLUMN,…", "a view of a wide table; repeatable", ())
    long: Sequence[str] = _for_tables("SAMPLE,FEATURE,VALUE[,VIEW]", "a long table's columns", ())
    variables: Sequence[str] = _for_arrays("A,B", "the .mat or .npz variables with the views", ())
    labels: str = _option("NAME", "the true classes: a variable, table, [TABLE:]COLUMN or none")
    skip_unlabelled: bool = _option(
        "", "leave out the samples that have no label", False, formats=[TABLES, ANNOTATED]
    )
    id_column: str = _for_tables("NAME", "the column that names the samples, or none")
    id_pattern: str = _option(
        "REGEX", "match IDs by this part, such as '^.{12}'", formats=[TABLES, ANNOTATED]
    )
    layer: Sequence[str] = _option(
        "[VIEW=]NAME", "a layer in place of X, or another quantity", (), formats=[ANNOTATED, TABLES]
    )
    indicator: str = _for_arrays("NAME", "the variable that is 1 where a view is observed, or none")
    samples_in: str = _option("rows|columns", "which way the samples run", choices=_DIRECTIONS)
    header_row: str = _for_tables("N", "the row of column names, counted from 1, or none")
    separator: str = _for_tables("CHAR", "what separates columns: one character, tab or space")
    decimal: str = _for_tables("point|comma", "the decimal mark", choices=_MARKS)
    encoding: str = _for_tables("NAME", "the encoding of text files (default: UTF-8)")
    zero_rows_missing: bool = _option("", "take an all-zero row as a missing view", False)
    transform: Sequence[str] = _option(
        "[VIEW=]STEP,…", "auto, none, counts, intensities, log, cpm, clr or tfidf; repeatable", ()
    )
    top_features: Sequence[str] = _option("[VIEW=]N", "keep the N most variable features", ())
    # The options that come from a model. They may name what new files lack.
    inherited: Sequence[str] = ()
    # From a model too: each view's feature names, or else its width. They settle doubts.
    known: Mapping[str, Sequence[str] | int] = field(default_factory=dict)
    # The file of covariates, which is no view even if it lies among them.
    covariates_file: Path | None = None

    @classmethod
    def parse(cls, **given: Any) -> Self:
        """Checked options from Python values, flags or `--param`. A list may be one text."""
        known = {option.name: option for option in OPTIONS}
        own = {f.name: given.pop(f.name) for f in fields(cls) if not f.metadata and f.name in given}
        if misspelt := [name for name in given if name not in known]:
            raise unknown("reading option", misspelt[0], known)
        given = {k: v for k, v in given.items() if not (isinstance(v, str | list) and v in _EMPTY)}
        return cls(**own, **{k: _parse(known[k], v) for k, v in given.items()})

    @cached_property
    def known_features(self) -> set[str]:
        return {name for view in self.known.values() if not isinstance(view, int) for name in view}

    def keeps(self, name: str) -> bool:
        """Whether `keep` names it, as it is or by a pattern, or a model has such a feature."""
        is_named = any(name == pattern or fnmatchcase(name, pattern) for pattern in self.keep)
        return is_named or name in self.known_features

    def is_covariates(self, file: Path) -> bool:
        return self.covariates_file is not None and file.samefile(self.covariates_file)

    def check_format(self, name: str) -> None:
        """Refuse an option that belongs to another file format, rather than ignore it."""
        for option in OPTIONS:
            formats, key = option.metadata.get("formats", [name]), option.name
            if getattr(self, key) and key not in self.inherited and name not in formats:
                raise InputError(f"{flag(key)} does not apply to {name}, only to {formats[0]}.")


OPTIONS = [option for option in fields(ReadOptions) if option.metadata]


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _parse(option: Field[Any], value: Any) -> Any:
    if option.name == "long" and value and not 3 <= len({*(v := _texts(value))}) == len(v) <= 4:
        raise InputError(f"--long takes the columns SAMPLE,FEATURE,VALUE[,VIEW]; got {value!r}.")
    if isinstance(option.default, tuple):
        return _texts(value)
    if isinstance(option.default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{option.name} must be true or false; got {value!r}.")
        return value
    text = NONE if value is None else str(value)  # `--param` turns the word none into None
    if choices := option.metadata.get("choices"):
        if text not in choices:
            raise unknown(f"value of {flag(option.name)}:", text, choices)
        return choices[text]
    if option.name == "separator" and len(text := _SEPARATORS.get(text, text)) != 1:
        raise InputError(f"--separator must be one character, tab or space; got {text!r}.")
    if option.name == "header_row" and text != NONE and not (text.isdecimal() and int(text)):
        raise InputError(f"--header-row must be a row number from 1 up, or none; got {text!r}.")
    if option.name == "id_pattern":
        try:
            re.compile(text)
        except re.error as error:
            raise InputError(f"--id-pattern {text!r} is no regular expression: {error}.") from None
    if option.name == "encoding":
        try:
            "".encode(text)
        except LookupError:
            raise InputError(f"Unknown --encoding {text!r}. Try cp1252 or utf-16.") from None
    return text


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{view}={column}" for view, chosen in value.items() for column in _texts(chosen)]
    if isinstance(value, list | tuple):
        return [str(item).strip() for item in value]
    return [] if value is None else _texts(str(value).split(","))
