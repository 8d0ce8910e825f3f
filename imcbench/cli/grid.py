"""The flags that describe a grid and how to run it. Several commands share them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from typing import Any

from imcbench.cli import reading
from imcbench.cli.values import parse_params

_FLAGS = {
    "suite": ("NAME|FILE.toml", "defaults for the other flags; see `imcbench list suites`"),
    "methods": ("A,B", "names, all, module:Class or file.py:Class"),
    "datasets": ("A,B", "names, or paths of files or folders"),
    "masking": ("NAME", "how data is hidden; see `imcbench list maskings`"),
    "rates": ("0,0.5", "missing rates, as fractions"),
    "seeds": ("N", "seeds 0 to N-1 (default: 5), or a list such as 0,3 or 100-104"),
    "masks": ("FILE", "take the masks from a .mat or .npz file, one fold per seed"),
    "mask_variable": ("NAME", "the variable that holds them, if there are several"),
    "metrics": ("A,B", "the scores in the tables; see `imcbench list metrics`"),
    "preset": ("fast|paper", "the methods' budget (default: fast)"),
    "clusters": ("K", "the number of clusters (default: that of the classes)"),
    "jobs": ("N", "runs at a time, one thread each (default: all cores)"),
    "timeout": ("SECONDS", "the longest that one fit may take"),
    "memory": ("SIZE", "the most memory that one fit may take, such as 4G"),
    "device": ("auto|cpu|cuda", "where neural methods run (default: auto)"),
    "precision": ("auto|float32|bfloat16", "what they train in (default: auto)"),
    "shard": ("I/N", "run only the I-th of N parts of the grid"),
    "scheduler": ("tcp://HOST:PORT", "run on this Dask cluster"),
    "out": ("DIR", "the folder to write to (default: leaderboards/local)"),
}
_LISTS = ("methods", "datasets", "rates", "metrics")


def add_flags(parser: ArgumentParser, names: Collection[str]) -> None:
    for name in names:
        metavar, text = _FLAGS[name]
        action = "append" if name in _LISTS else "store"
        parser.add_argument(
            f"--{name.replace('_', '-')}", metavar=metavar, help=text, action=action
        )


def add_arguments(parser: ArgumentParser, names: Collection[str] = tuple(_FLAGS)) -> None:
    """The named flags, with `--param` and the flags for reading files."""
    add_flags(parser, names)
    parser.add_argument(
        "--param",
        action="append",
        metavar="NAME.KEY=VALUE",
        help="a parameter of a method, dataset or masking; may be repeated",
    )
    reading.add_arguments(parser)


def all_but(*names: str) -> list[str]:
    return [name for name in _FLAGS if name not in names]


def flags(args: Namespace) -> dict[str, Any]:
    given = {name: value for name in _FLAGS if (value := getattr(args, name, None)) is not None}
    return given | {name: ",".join(given[name]) for name in _LISTS if name in given}


def options(args: Namespace) -> dict[str, Any]:
    """All that was given, as keyword arguments of `imcbench.run`."""
    nested = {"params": parse_params(args.param), "reading": reading.options(args)}
    return flags(args) | {name: value for name, value in nested.items() if value}
