"""Export the benchmark's exact masks as .npz and .mat, for code in other languages."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    names = ["suite", "datasets", "masking", "rates", "seeds", "clusters", "params", "reading"]
    flags.add(parser, names)
    parser.add_argument(
        "--out", default="masks", metavar="DIR", help="where to write (default: masks)"
    )


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.exporting import export_masks

    for path in export_masks(flags.given(args)):
        print(path)
    return 0
