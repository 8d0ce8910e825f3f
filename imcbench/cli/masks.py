"""Export the benchmark's exact masks as .npz and .mat, for code in other languages."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    names = ["suite", "datasets", "masking", "rates", "seeds", "clusters", "params", "reading"]
    flags.add(parser, names)
    text = "write the views once with nothing hidden, and not once under each mask"
    parser.add_argument("--unmasked", action="store_true", help=text)
    parser.add_argument(
        "--out", default="masks", metavar="DIR", help="where to write (default: masks)"
    )


def execute(args: Namespace) -> int:
    from imcbench.benchmark.commands.exporting import export_masks

    for path in export_masks(flags.given(args), args.unmasked):
        print(path)
    return 0
