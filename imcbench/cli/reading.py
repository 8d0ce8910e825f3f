"""The flags that say how to read a file or folder. Several commands share them."""

import re
from argparse import ArgumentParser, Namespace
from typing import Any

from imcbench.loading.read_options import OPTIONS, flag


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading a file or folder").add_argument
    for option in OPTIONS:
        metavar, text = option.metadata["metavar"], option.metadata["help"]
        if isinstance(option.default, bool):
            add(flag(option.name), action="store_true", help=text)
        elif isinstance(option.default, tuple):
            add(flag(option.name), action="extend", type=_split, metavar=metavar, help=text)
        else:
            add(flag(option.name), metavar=metavar, help=text)
    # Before Python 3.14, argparse takes "-99" for a value but "-99,-98" for a flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def options(args: Namespace) -> dict[str, Any]:
    """The flags that were given, as keyword arguments of `imcbench.load`."""
    return {o.name: value for o in OPTIONS if (value := getattr(args, o.name)) not in (None, False)}


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]
