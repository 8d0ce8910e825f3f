"""Run a study, which writes a table and a figure."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the study; see `imcbench list studies`")
    flags.add(parser, [name for name in flags.FLAGS if name not in ("shard", "replace")])


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.studies import study

    return int(not study(args.name, flags.given(args)))
