"""Run methods across datasets, missing rates and seeds, into a leaderboard."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    flags.add(parser)
    parser.add_argument(
        "--against",
        metavar="NAME|DIR",
        help="rank --methods against the runs of a published leaderboard, such as standard",
    )
    flags.add_dry_run(parser)


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.running import run

    runs = run(against=args.against, dry_run=args.dry_run, **flags.given(args))
    return int(not args.dry_run and runs["status"].isin(["failed", "timeout"]).any())
