"""The flags that say how to read a file or folder. Several commands share them."""

import re
from argparse import ArgumentParser, Namespace
from typing import Any

_LISTS = {
    "views": ("A,B", "use only these views"),
    "na_values": ("CODE,…", "more codes for a missing value, such as -99"),
    "categorical": ("COLUMN,…", "columns of answers or categories; patterns such as 'q*' work"),
    "drop": ("COLUMN,…", "columns to leave out, such as remarks"),
    "columns": ("VIEW=COLUMN,…", "assign columns of one wide table to a view; repeat per view"),
    "variables": ("A,B", "the variables of a .mat or .npz file that hold the views"),
}
_VALUES = {
    "labels": ("NAME", "the variable, table or column of true classes, or none"),
    "id_column": ("NAME", "the column that names the samples, or none"),
    "indicator": ("NAME", "the variable that is 1 where a view is observed, or none"),
    "samples_in": ("rows|columns", "which way the samples run"),
    "header_row": ("N", "the row of column names, counted from 1, or none"),
    "separator": ("CHAR", "what separates columns: one character, tab or space"),
    "decimal": ("point|comma", "the decimal mark"),
    "encoding": ("NAME", "the encoding of text files (default: UTF-8)"),
}


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading a file or folder")
    for flags, action in (_LISTS, "append"), (_VALUES, "store"):
        for name, (metavar, text) in flags.items():
            group.add_argument(
                f"--{name.replace('_', '-')}", action=action, metavar=metavar, help=text
            )
    group.add_argument(
        "--zero-rows-missing", action="store_true", help="take an all-zero row as a missing view"
    )
    # Before Python 3.14, argparse takes "-99" for a value but "-99,-98" for a flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def options(args: Namespace) -> dict[str, Any]:
    """The flags that were given, as keyword arguments of `imcbench.load`."""
    given = {name: getattr(args, name) for name in [*_LISTS, *_VALUES, "zero_rows_missing"]}
    for name in _LISTS:
        given[name] = [item.strip() for text in given[name] or [] for item in text.split(",")]
    return {name: value for name, value in given.items() if value}
