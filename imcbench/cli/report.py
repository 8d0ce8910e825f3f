"""Write a leaderboard, a paper's tables or a site from the runs.csv of one or several folders."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from imcbench.cli import flags
from imcbench.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="DIR")
    add(
        "--out",
        dest="folder",
        type=Path,
        metavar="DIR",
        help="where to write (default: the one folder given; a merge is only printed)",
    )
    add(
        "--format",
        choices=["markdown", "html", "latex", "site"],
        help="markdown or html writes only that (default: both); latex adds leaderboard.tex, and "
        "site a folder",
    )
    add("--focus", metavar="METHOD", help="test this method against the rest (default: the leader)")
    add("--methods", action="append", metavar="A,B", help="only these, with their variants")
    add("--datasets", action="append", metavar="A,B", help="only these")
    add("--rates", action="append", metavar="0,0.5", help="only these")


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.reporting import report
    from imcbench.benchmark.results.runs_file import folder_of

    folders = list(map(folder_of, args.folders))
    out = args.folder or (folders[0] if len(folders) == 1 else None)
    if args.format and not out:
        raise InputError(f"--format {args.format} needs --out DIR when folders are merged.")
    report(folders, out, args.format, args.focus, flags.given(args))
    return 0
