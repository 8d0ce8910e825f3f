"""Try the same number of settings for each method, and keep the best as its preset `tuned`."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    flags.add(parser, [n for n in flags.FLAGS if n not in ("preset", "clusters", "replace")])
    parser.add_argument(
        "--trials",
        type=int,
        default=16,
        metavar="N",
        help="settings to try per method (default: 16)",
    )
    flags.add_dry_run(parser)


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.tuning.command import tune

    runs = tune(trials=args.trials, dry_run=args.dry_run, **flags.given(args))
    return int(not args.dry_run and runs["status"].isin(["failed", "timeout"]).any())
