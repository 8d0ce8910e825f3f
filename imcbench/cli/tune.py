"""Try the same number of settings for each method, and keep the best as its preset `tuned`."""

from argparse import ArgumentParser, Namespace

from imcbench.benchmark.engine.options import FLAGS
from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    flags.add(parser, [name for name in FLAGS if name not in ("preset", "clusters")])
    parser.add_argument(
        "--trials", type=int, default=16, metavar="N", help="settings per method (default: 16)"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="show what is stored and what would run, and stop"
    )


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.tuning import tune

    runs = tune(trials=args.trials, dry_run=args.dry_run, **flags.given(args))
    return int(not args.dry_run and runs["status"].isin(["failed", "timeout"]).any())
