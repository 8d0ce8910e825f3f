"""Score labels that other code found on exported masks, and add them to a leaderboard."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    text = "a .mat, .npz or table with a column per seed, or a folder of them named like the masks"
    add("predictions", type=Path, metavar="LABELS", help=text)
    add("--masks", required=True, metavar="PATH", help="a file of `imcbench masks`, or its folder")
    add("--name", required=True, help="the method's name in the leaderboard")
    add("--against", metavar="NAME", help="a published leaderboard to rank it in")
    flags.add(parser, ["datasets", "seeds", "metrics", "preset", "clusters", "replace", "out"])


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.external import score_external

    score_external(args.predictions, args.name, flags.given(args), args.against)
    return 0
