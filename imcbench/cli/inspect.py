"""Show what a file, folder or dataset holds, and the pattern of its gaps."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from imcbench.cli import reading


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, a folder of tables or a dataset")
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")
    reading.add_arguments(parser)


def execute(args: Namespace) -> int:
    from imcbench.loading.inspection import inspect

    inspection = inspect(args.path, **reading.options(args))
    print(json.dumps(asdict(inspection), indent=2) if args.json else inspection)
    return 0
