"""Score labels that other code found on exported masks, and add them to a leaderboard."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "predictions",
        type=Path,
        metavar="LABELS",
        help="a .mat, .npz or table with a column per seed, or a folder of them named as the masks",
    )
    parser.add_argument(
        "--masks",
        required=True,
        metavar="PATH",
        help="the file from `imcbench masks`, or its folder",
    )
    parser.add_argument("--name", required=True, help="the method's name in the leaderboard")
    parser.add_argument("--against", metavar="NAME", help="a published leaderboard to rank it in")
    flags.add(parser, ["datasets", "seeds", "metrics", "preset", "clusters", "out"])


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.external import score_external

    score_external(args.predictions, args.name, flags.given(args), args.against)
    return 0
