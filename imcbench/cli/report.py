"""Write a leaderboard from a folder's runs.csv, or merge several folders."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: the one folder given; a merge is only printed)",
    )


def execute(args: Namespace) -> int:
    from imcbench.api.reporting import report
    from imcbench.report.folder import PAGE
    from imcbench.report.leaderboard import summary
    from imcbench.report.runs_file import NAME

    folders = [path.parent if path.name == NAME else path for path in args.folders]
    out = args.out or (folders[0] if len(folders) == 1 else None)
    where = f"Leaderboard: {out / PAGE}" if out else "Nothing was written; --out DIR saves this."
    print(summary(report(folders, out)), where, sep="\n\n")
    return 0
