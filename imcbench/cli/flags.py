"""The flags that describe a grid and how to run it, made from `Options`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from typing import Any

from imcbench.benchmark.engine.options import FLAGS
from imcbench.cli import reading
from imcbench.cli.values import parse_params

_LISTS = ("methods", "datasets", "rates", "metrics")  # these flags may be repeated


def add(parser: ArgumentParser, names: Collection[str] = FLAGS) -> None:
    for name in names:
        flag = "--param" if name == "params" else f"--{name.replace('_', '-')}"
        metavar, text = FLAGS[name]["metavar"], FLAGS[name]["help"]
        if name == "reading":
            reading.add_arguments(parser)
        elif metavar:
            action = "append" if name in (*_LISTS, "params") else "store"
            parser.add_argument(flag, action=action, metavar=metavar, help=text)
        else:
            parser.add_argument(flag, action="store_const", const=True, help=text)


def add_dry_run(parser: ArgumentParser) -> None:
    text = "show what is stored and what would run, and stop"
    parser.add_argument("--dry-run", action="store_true", help=text)


def given(args: Namespace) -> dict[str, Any]:
    """The flags that were given, as keyword arguments of `imcbench.run`."""
    values = {name: value for name in FLAGS if (value := getattr(args, name, None)) is not None}
    values |= {name: ",".join(values[name]) for name in _LISTS if name in values}
    if "param" in args:
        nested = {"params": parse_params(args.param), "reading": reading.options(args)}
        values |= {name: value for name, value in nested.items() if value}
    return values
