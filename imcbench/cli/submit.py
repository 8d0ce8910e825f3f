"""Check a method's finished runs, and write its submission to a published leaderboard."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the --out of `imcbench run --against`")
    add("--by", required=True, metavar="NAME", help="who ran it; the ranking shows this")
    add("--source", required=True, metavar="TEXT", help="the address and version of the code")
    add("--method", metavar="M", help="the method to submit (default: the one that ran in DIR)")
    add("--against", metavar="NAME", help="the leaderboard (default: the one that DIR ran against)")
    add("--preset", metavar="P", help="the preset, if the leaderboard and DIR both have several")
    add("--sample", type=int, default=10, metavar="N", help="how many to rerun (default: 10)")
    add(
        "--out",
        type=Path,
        default=Path("submission"),
        metavar="DIR",
        help="where to write, such as your clone of imcbench (default: submission)",
    )


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.submissions.submitting import Request, submit
    from imcbench.benchmark.results.runs_file import folder_of

    args.folder = folder_of(args.folder)
    files = submit(Request(**{name: vars(args)[name] for name in Request.__annotations__}))
    print("\nAdd these files in a pull request:", *files, sep="\n")
    return 0
