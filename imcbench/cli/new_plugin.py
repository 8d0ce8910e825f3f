"""Write a package with one working method, to make your own from."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the method's name, such as my-method")
    parser.add_argument("--out", type=Path, metavar="DIR", help="its folder (default: ./NAME)")


def execute(args: Namespace) -> int:
    from imcbench.methods.authors.scaffold import write_plugin

    folder = args.out or Path(args.name)
    write_plugin(args.name, folder)
    print(
        f"Wrote {folder}. Next:",
        f"cd {shlex.quote(str(folder))}",
        'pip install -e ".[test]"',
        "pytest",
        f"imcbench run --methods {args.name} --against quick",
        sep="\n  ",
    )
    return 0
