"""Export the benchmark's exact masks as .npz and .mat, for code in other languages."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import grid


def add_arguments(parser: ArgumentParser) -> None:
    grid.add_arguments(parser, ["suite", "datasets", "masking", "rates", "seeds", "clusters"])
    parser.add_argument("--out", default="masks", metavar="DIR", help="default: masks")


def execute(args: Namespace) -> int:
    from imcbench.api.exporting import export_masks

    for path in export_masks(grid.options(args)):
        print(path)
    return 0
