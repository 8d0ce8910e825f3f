"""Run a study, which writes a table and a figure."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import grid


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="see `imcbench list studies`")
    grid.add_arguments(parser, grid.all_but("shard"))


def execute(args: Namespace) -> int:
    from imcbench.api.studies import study

    return int(not study(args.name, grid.options(args)))
